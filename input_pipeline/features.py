"""A problem's fields as TFDS features."""

import io
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from tdattn_jax.core.types import Arrays, Field, Kind
from tdattn_jax.input_pipeline.quiet import tfds

_JPEG_QUALITY = 95


class Features:
    def __init__(self, fields: Mapping[str, Field]) -> None:
        self.fields = fields
        self.tfds = tfds.features.FeaturesDict({n: _feature(f) for n, f in fields.items()})

    def serialise(self, example: Arrays) -> bytes:
        values = {name: _storable(example[name], field) for name, field in self.fields.items()}
        return self.tfds.serialize_example(values)


def _feature(field: Field) -> Any:
    if field.kind is Kind.TEXT:
        return tfds.features.Text()
    if field.kind is Kind.PICTURE:
        return tfds.features.Image(shape=field.shape, encoding_format="jpeg")
    encoding = tfds.features.Encoding.ZLIB if field.shape else tfds.features.Encoding.NONE
    if field.kind is Kind.FEATURES:  # Inflating them would take a third of a step's time.
        encoding = tfds.features.Encoding.BYTES
    return tfds.features.Tensor(shape=field.shape, dtype=np.dtype(field.dtype), encoding=encoding)


def _storable(value: Any, field: Field) -> Any:
    if field.kind is Kind.TEXT:
        return value
    if field.kind is Kind.PICTURE:
        bgr = cv2.cvtColor(value, cv2.COLOR_RGB2BGR)
        return io.BytesIO(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1])
    return np.asarray(value, field.dtype)
