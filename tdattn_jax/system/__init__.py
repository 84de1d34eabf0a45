"""Errors, logging, files and threads."""
