"""Errors, array types, geometry and safe file writing."""
