"""TensorFlow and TFDS, imported offline and with accelerators left to JAX."""

from tdattn_jax.system.errors import UserError

try:
    import tensorflow as tf
    import tensorflow_datasets as tfds
except ModuleNotFoundError as error:
    raise UserError(
        f"Training needs {error.name}. Install tdattn-jax again with the extra [train], as in "
        "pip install '.[train]'."
    ) from None

tf.config.set_visible_devices([], "GPU")
tfds.core.utils.gcs_utils._is_gcs_disabled = True

__all__ = ["tf", "tfds"]
