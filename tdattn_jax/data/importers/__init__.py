"""Converters from public data sets to a data folder."""
