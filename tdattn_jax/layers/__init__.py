"""Flax layers that both problems share."""
