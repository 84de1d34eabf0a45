"""Prints the problem of a preset or a TOML file, for the Makefile."""

import sys

from tdattn_jax.configs.loading import load_config
from tdattn_jax.system.errors import UserError

try:
    print(load_config(sys.argv[1]).problem)
except UserError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(2)
