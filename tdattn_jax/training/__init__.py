"""The training step, its loop and evaluation."""
