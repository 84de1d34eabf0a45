"""Taking weights from one set of variables into another."""

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from tdattn_jax.core.types import Tree
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger


def merged(variables: Tree, others: Tree) -> Tree:
    return unflatten_dict(flatten_dict(variables) | flatten_dict(others))


def transferred(initial: Tree, source: Tree, name: str) -> Tree:
    """`initial`, with every layer that `source` has in the same shape."""
    own, theirs = flatten_dict(initial), flatten_dict(source)
    misfits = {path[:-1] for path, x in own.items() if np.shape(theirs.get(path)) != x.shape}
    # A parameter of the network itself, such as the position prior, is a layer of its own.
    taken = {
        path: theirs[path]
        for path, x in own.items()
        if path in theirs
        and theirs[path].shape == x.shape
        and (len(path) == 2 or path[:-1] not in misfits)
    }
    if len(taken) < 0.7 * len(own):
        raise UserError(
            f"--init {name} is another kind of network: only {len(taken)} of {len(own)} tensors "
            "fit. Name a run of the same preset."
        )
    anew = sorted({"/".join(path[1:-1] or path[1:]) for path in own.keys() - taken.keys()})
    logger.info(
        f"Starting from {name}"
        + f"; these layers differ and start anew: {', '.join(anew)}" * bool(anew)
    )
    return unflatten_dict(own | taken)
