"""Copies a run into the package, without its frozen trunk: `ship_run RUN NAME`."""

import sys
from pathlib import Path

from flax.traverse_util import flatten_dict
from safetensors.numpy import save_file

from tdattn_jax.backbones.imagenet import is_frozen
from tdattn_jax.configs.gaze import TEXT_READER, GazeConfig
from tdattn_jax.configs.loading import updated
from tdattn_jax.objects.ranker_choice import DEFAULT_SOMETHING
from tdattn_jax.runs.run import BUILT_IN, SHIPPED_WEIGHTS, DataCard, Run

NOTICES = {
    "gaze-charts": (
        "'gaze-charts' was trained on TaskVis (Polatsek et al., 2018). Its weights are for "
        "research only."
    ),
    "saliency": (
        "'saliency' models free viewing of photos and ignores the question. "
        "It was trained on OSIE (Xu et al., 2014)."
    ),
    "gaze-base": "The weights of 'gaze-base' are for research only, as some of their data are.",
    "objects-base": (
        "'objects-base' was trained on V-COCO, GazeFollow, OSIE and Stanford 40. Its weights are "
        "for research only."
    ),
}
THRESHOLDS = {"objects-base": {"nothing": DEFAULT_SOMETHING}}
"""Everyone attends to something in its validation clips, which so cannot set this one."""


def ship(run: Run, name: str) -> Path:
    """Only `seen` is kept of its data, so that no evaluation scores it on what it has learnt."""
    target, best = BUILT_IN / name, run.best()
    target.mkdir(exist_ok=True)
    thresholds = best.thresholds | THRESHOLDS.get(name, {})
    shipped = {"data": DataCard(), "start": None, "notice": NOTICES[name], "thresholds": thresholds}
    card = run.card.model_copy(update=shipped)
    config = run.config
    if isinstance(config, GazeConfig):  # A local copy of the text reader stays behind.
        config = updated(config, {"perception.text_reader": TEXT_READER})
    Run(target, config, card).save()
    (target / "run.json").write_text(card.model_dump_json() + "\n")

    tensors = flatten_dict(best.variables).items()
    trained = {"/".join(path): x for path, x in tensors if not is_frozen(path, run.config.model)}
    save_file(trained, target / SHIPPED_WEIGHTS)
    (target / SHIPPED_WEIGHTS).chmod(0o644)
    return target


if __name__ == "__main__":
    print(ship(Run.open(Path(sys.argv[1])), sys.argv[2]))
