"""TensorFlow and TFDS, imported silently, offline, and with accelerators left to JAX."""

import logging
import os

from tdattn_jax.system.errors import UserError

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TFDS_DISABLE_GCS", "1")

try:
    import tensorflow as tf
    import tensorflow_datasets as tfds
except ModuleNotFoundError as error:
    raise UserError(
        f"Training needs {error.name}. Install tdattn-jax again with the extra [train], as in "
        "pip install '.[train]'."
    ) from None

logging.getLogger("absl").setLevel(logging.ERROR)
tf.config.set_visible_devices([], "GPU")
tfds.core.utils.gcs_utils._is_gcs_disabled = True

__all__ = ["tf", "tfds"]
