"""Timings beside the published networks in PyTorch. Run `make bench`."""
