"""Cue maps that relate a question to the words, axes, legends and marks of a chart or page."""
