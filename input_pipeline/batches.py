"""Records to NumPy: augmented batches for training, and whole sequences for validation."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tdattn_jax.backbones.sentences import Sentences
from tdattn_jax.core.types import Arrays, Kind
from tdattn_jax.data.clip import Clip
from tdattn_jax.input_pipeline.augmentation import MOVED, augment, draw_view
from tdattn_jax.input_pipeline.features import Features
from tdattn_jax.input_pipeline.quiet import tf
from tdattn_jax.input_pipeline.records import StoredSequence
from tdattn_jax.input_pipeline.windows import Windows
from tdattn_jax.problem import Examples, Problem


def windows_of(problem: Problem, sequences: Sequence[StoredSequence]) -> Windows:
    labelled = [sequence.index["labelled"] for sequence in sequences]
    config = problem.config
    return Windows(labelled, config.data.clip_length, config.train.seed, problem.packs_pictures)


def training_batches(
    problem: Problem,
    sequences: Sequence[StoredSequence],
    sentences: Sentences,
    steps: range,
    slots: range,
) -> Iterator[Arrays]:
    """A batch of arrays [clip, frame, ...] for each step. `slots` are this host's part of it."""
    problem, config = problem.on_records(), problem.config
    features = Features(problem.fields)
    windows = windows_of(problem, sequences)
    clips, length = config.train.batch_size, config.data.clip_length
    # Whole cells of the coarsest map are whole cells of every other.
    turns = problem.wraps and min(f.shape[1] for f in problem.fields.values() if len(f.shape) == 3)
    kinds = {name: field.kind for name, field in features.fields.items() if field.kind in MOVED}
    failures: list[Exception] = []

    def read() -> Iterator[tuple[Any, ...]]:
        try:
            for step in steps:
                records, views, masks = [], [], []
                for window in (windows[step * clips + slot] for slot in slots):
                    for sequence, frames in window.parts:
                        records += sequences[sequence].read(frames)
                    views += [draw_view(config.augment, turns, window.rng)] * length
                    masks += zip(window.valid_mask, window.reset_mask, strict=True)
                yield np.array(records, object), np.array(views), np.array(masks)
        except Exception as error:  # TensorFlow would bury it in an error of its own.
            failures.append(error)

    def decode(record: Any, view: Any, masks: Any) -> Arrays:
        about = {"view": view, "valid_mask": masks[0], "reset_mask": masks[1]}
        return features.tfds.deserialize_example(record) | about

    def move(view: np.ndarray, *values: np.ndarray) -> list[np.ndarray]:
        pairs = zip(values, kinds.values(), strict=True)
        return [augment(value, kind, view, problem.wraps) for value, kind in pairs]

    def augmented(window: Arrays) -> Arrays:
        view, values = window.pop("view")[0], [window[name] for name in kinds]
        if not values:
            return window
        moved = tf.numpy_function(move, [view, *values], [x.dtype for x in values], stateful=False)
        return window | dict(zip(kinds, moved, strict=True))

    signature = (
        tf.TensorSpec([None], tf.string),
        tf.TensorSpec([None, 7], tf.float32),
        tf.TensorSpec([None, 2], tf.bool),
    )
    dataset = (
        tf.data.Dataset.from_generator(read, output_signature=signature)
        .unbatch()
        .map(tf.autograph.experimental.do_not_convert(decode), tf.data.AUTOTUNE, True)
        .batch(length)
        .map(tf.autograph.experimental.do_not_convert(augmented), tf.data.AUTOTUNE, True)
        .batch(len(slots))
        .prefetch(2)
    )
    texts = [name for name, field in features.fields.items() if field.kind is Kind.TEXT]
    known = {text for sequence in sequences for text in problem.texts(sequence.clip)}
    for batch in dataset.as_numpy_iterator():
        for name in texts:  # A text that the network never reads needs no vector.
            read_texts = [t if t in known else "" for t in map(bytes.decode, batch[name].flat)]
            batch[name] = sentences(np.array(read_texts, object).reshape(batch[name].shape))
        yield batch
    if failures:
        raise failures[0]


class SequenceReader:
    """Whole sequences, as `Problem.sequences` gave them."""

    def __init__(self, features: Features, sequences: Sequence[StoredSequence]) -> None:
        self._features, self._sequences = features, sequences

    def __iter__(self) -> Iterator[tuple[Clip, Examples]]:
        return ((sequence.clip, self._examples(sequence)) for sequence in self._sequences)

    def _examples(self, sequence: StoredSequence) -> Examples:
        for frame in range(len(sequence.index)):
            decoded = self._decode(tf.constant(sequence.read([frame])[0]))
            yield {
                name: value.numpy().decode() if value.dtype == tf.string else value.numpy()
                for name, value in decoded.items()
            }

    @functools.cached_property
    def _decode(self) -> Callable[[Any], Arrays]:
        return tf.function(self._features.tfds.deserialize_example, autograph=False)
