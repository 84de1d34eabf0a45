"""Between arrays of clips and arrays of their frames."""

from einops import rearrange
from jaxtyping import Array, Shaped


def flat(x: Shaped[Array, "b t ..."]) -> Shaped[Array, "b*t ..."]:
    return rearrange(x, "b t ... -> (b t) ...")


def by_clip(x: Shaped[Array, "b*t ..."], clips: int) -> Shaped[Array, "b t ..."]:
    return rearrange(x, "(b t) ... -> b t ...", b=clips)
