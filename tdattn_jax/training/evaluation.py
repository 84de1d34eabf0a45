"""Running whole tracks through a network, side by side, and measuring each labelled frame once."""

import itertools
from collections.abc import Iterable, Iterator

import pandas as pd

from tdattn_jax.backbones.sentences import Sentences
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.data.clip import Clip
from tdattn_jax.inference.runner import Runner
from tdattn_jax.problem import Problem, Scorer, Track
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.threads import prefetch
from tdattn_jax.training.devices import Devices

_CHUNK = 8
_Item = tuple[Clip, int, Arrays]


class Evaluator:
    def __init__(
        self, problem: Problem, sentences: Sentences, devices: Devices, lanes: int | None = None
    ) -> None:
        self._runner = Runner(problem, sentences, devices.parallel_lanes)
        self._devices, self._chunk = devices, min(_CHUNK, 2 * problem.config.data.clip_length)
        self._lanes = len(devices.local) * (lanes or (1 if devices.platform == "cpu" else 8))

    def measure(
        self, variables: Tree, tracks: Iterable[tuple[Clip, Track]], scorer: Scorer
    ) -> pd.DataFrame:
        """A row for each labelled frame, indexed by clip name. Each host brings its tracks."""
        rows, state, variables = [], None, self._devices.replicate(variables)
        for chunks in prefetch(self._chunks(iter(tracks)), 2):
            lanes = [[(place, example) for _, place, example in chunk] for chunk in chunks]
            outputs, state = self._runner(variables, lanes, self._chunk, state)
            pairs = zip(itertools.chain(*chunks), itertools.chain(*outputs), strict=True)
            for (clip, _, example), answer in pairs:
                if example["labelled"]:
                    place = {"_clip": clip.name, "_frame": int(example["frame"])}
                    rows.append(place | scorer.measure(clip, example, answer))
        if not (rows := list(itertools.chain(*self._devices.gather(rows)))):
            raise UserError(
                "These clips have no frame with this problem's labels. Name another --split, or "
                "other --data."
            )
        return pd.DataFrame(rows).sort_values(["_clip", "_frame"], kind="stable").set_index("_clip")

    def _chunks(self, tracks: Iterator[tuple[Clip, Track]]) -> Iterator[list[list[_Item]]]:
        """Each lane takes the next track as soon as it ends one, so only the very end is padded."""

        def lane() -> Iterator[_Item]:
            for clip, track in tracks:
                yield from ((clip, place, example) for place, example in enumerate(track))

        lanes = [lane() for _ in range(self._lanes)]
        while any(chunks := [list(itertools.islice(items, self._chunk)) for items in lanes]):
            yield chunks
