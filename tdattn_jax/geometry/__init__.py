"""Boxes, the sphere, skeletons and matching."""
