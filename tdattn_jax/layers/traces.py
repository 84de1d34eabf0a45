"""Traced networks, kept on disk.

JAX keeps compiled programs, but traces a network again to find its program, and that is half of a
short prediction. Only a process that names a folder in `TDATTN_TRACE_CACHE` keeps traces, as the
`tdattn` command does: the key covers this package's source, but not a program that changes it.
"""

import contextlib
import functools
import gzip
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flax
import flax.linen as nn
import jax
import jax.numpy as jnp

from tdattn_jax.core.types import Tree
from tdattn_jax.system.files import atomic_file


def jit_with_disk_cache(function: Callable[..., Any], *settings: object) -> Any:
    """`function`, jitted, with `settings` as its first arguments.

    The cache key is `repr(settings)`, so it must cover all that affects tracing.
    """
    jitted = jax.jit(functools.partial(function, *settings))
    if not (folder := os.environ.get("TDATTN_TRACE_CACHE")):
        return jitted

    @jax.jit
    def program(*arguments: Tree) -> Tree:
        shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), arguments)
        key = function.__qualname__, settings, shapes, jax.default_backend(), jax.config.values
        path = Path(folder) / hashlib.sha256(_source() + repr(key).encode()).hexdigest()
        try:
            trace = jax.export.deserialize(bytearray(gzip.decompress(path.read_bytes())))
        except Exception:  # Missing, or damaged, which gzip's checksum shows.
            trace = jax.export.export(jitted)(*shapes)
            with contextlib.suppress(OSError), atomic_file(path) as temporary:
                temporary.write_bytes(gzip.compress(trace.serialize()))
        return trace.call(*arguments)

    return program


def variable_shapes(network: nn.Module, *example: Tree) -> Tree:
    def zeros(network: nn.Module, *example: Tree) -> Tree:
        shapes = jax.eval_shape(network.init, jax.random.key(0), *example)
        return jax.tree.map(jnp.zeros_like, shapes)

    return jax.eval_shape(jit_with_disk_cache(zeros, network), *example)


@functools.cache
def _source() -> bytes:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()
    return digest + f"{jax.__version__} {flax.__version__}".encode()
