"""TFRecords and tf.data batching. The only package that imports TensorFlow."""
