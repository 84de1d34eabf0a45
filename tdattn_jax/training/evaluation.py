"""Running sequences through a network side by side, and measuring each labelled frame once."""

import itertools
from collections.abc import Iterable, Iterator

import pandas as pd

from tdattn_jax.backbones.sentences import Sentences
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.data.clip import Clip
from tdattn_jax.inference.runner import Runner
from tdattn_jax.problem import Examples, Problem, Scorer
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.threads import prefetch
from tdattn_jax.training.devices import Devices

_CHUNK = 8
_Item = tuple[Clip, int, Arrays]


def measure_frames(
    answers: Iterable[tuple[Clip, Arrays, Arrays]], scorer: Scorer, devices: Devices
) -> pd.DataFrame:
    """From examples with their outputs: a row for each labelled frame, indexed by clip name."""
    own = [
        {"_clip": clip.name, "_frame": int(example["frame"])}
        | scorer.measure(clip, example, outputs)
        for clip, example, outputs in answers
        if example["labelled"]
    ]
    if not (rows := list(itertools.chain(*devices.gather(own)))):
        raise UserError(
            "These clips have no frame with this problem's labels. Name another --split, or "
            "other --data."
        )
    return pd.DataFrame(rows).sort_values(["_clip", "_frame"], kind="stable").set_index("_clip")


class Evaluator:
    def __init__(
        self,
        problem: Problem,
        sentences: Sentences,
        devices: Devices,
        per_device: int | None = None,
    ) -> None:
        self._runner = Runner(problem, sentences, devices.parallel_forward)
        self._devices, self._chunk = devices, min(_CHUNK, 2 * problem.config.data.clip_length)
        self._batch_size = len(devices.local) * (
            per_device or (1 if devices.platform == "cpu" else 8)
        )

    def measure(
        self, variables: Tree, sequences: Iterable[tuple[Clip, Examples]], scorer: Scorer
    ) -> pd.DataFrame:
        """Each host brings its own sequences."""
        return measure_frames(self._answers(variables, iter(sequences)), scorer, self._devices)

    def _answers(
        self, variables: Tree, sequences: Iterator[tuple[Clip, Examples]]
    ) -> Iterator[tuple[Clip, Arrays, Arrays]]:
        state, variables = None, self._devices.replicate(variables)
        for chunks in prefetch(self._chunks(sequences), 2):
            rows = [[(place, example) for _, place, example in chunk] for chunk in chunks]
            outputs, state = self._runner(variables, rows, self._chunk, state)
            pairs = zip(itertools.chain(*chunks), itertools.chain(*outputs), strict=True)
            yield from ((clip, example, answer) for (clip, _, example), answer in pairs)

    def _chunks(self, sequences: Iterator[tuple[Clip, Examples]]) -> Iterator[list[list[_Item]]]:
        """Each row of the batch takes up the next sequence at once, so only the end is padded."""

        def row() -> Iterator[_Item]:
            for clip, sequence in sequences:
                yield from ((clip, place, example) for place, example in enumerate(sequence))

        rows = [row() for _ in range(self._batch_size)]
        while any(chunks := [list(itertools.islice(items, self._chunk)) for items in rows]):
            yield chunks
