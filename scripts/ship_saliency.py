"""Copies a gaze run into the package as `saliency`, without its frozen trunk."""

import sys
from pathlib import Path

from flax.traverse_util import flatten_dict
from safetensors.numpy import save_file

from tdattn_jax.backbones.imagenet import is_frozen
from tdattn_jax.runs.data_card import DataCard
from tdattn_jax.runs.run import BUILT_IN, SHIPPED_WEIGHTS, Run

NOTICE = (
    "'saliency' models free viewing of photos and ignores the question. "
    "It was trained on OSIE (Xu et al., 2014)."
)

run, target = Run.open(Path(sys.argv[1])), BUILT_IN / "saliency"
card = run.card.model_copy(update={"data": DataCard(splits=run.card.data.splits), "notice": NOTICE})
Run(target, run.config, card).save()
(target / "run.json").write_text(card.model_dump_json() + "\n")
tensors = flatten_dict(run.best().variables).items()
save_file(
    {"/".join(p): x for p, x in tensors if not is_frozen(p, run.config.model)},
    target / SHIPPED_WEIGHTS,
)
(target / SHIPPED_WEIGHTS).chmod(0o644)
print(target)
