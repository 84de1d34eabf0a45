"""Seeded synthetic data folders."""
