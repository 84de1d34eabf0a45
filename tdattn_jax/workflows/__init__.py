"""Whole jobs, assembled from the layers below."""
