"""Pretrained networks in Flax, and their hub weights."""
