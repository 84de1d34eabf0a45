"""An evaluation's HTML page, with its best and worst examples predicted again and drawn."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.reports.evaluation import Example, write_report
from tdattn_jax.runs.logs import read_log
from tdattn_jax.runs.run import Run
from tdattn_jax.workflows.evaluate import Evaluation

_EXAMPLES = 4
_EXAMPLE_WITHIN = 40
"""Examples come from a clip's first labelled frames, which are quick to reach."""


def write_page(
    evaluation: Evaluation, report: Mapping[str, Any], runs: Sequence[Run], path: Path, title: str
) -> None:
    """`report` is what `eval --json` prints. Saved maps have no `runs`, and so no examples."""
    logs = [read_log(run.path) for run in runs]
    examples = _examples(evaluation) if runs else {}
    write_report(path, title, report, evaluation.headline, logs, examples)


def _examples(evaluation: Evaluation) -> dict[str, list[Example]]:
    name = evaluation.headline
    scores = evaluation.scores[name].dropna().rename_axis(["clip", "frame"])
    by_clip = scores.reset_index("frame", name="score")[["score", "frame"]].groupby(level=0)
    ranked = list(by_clip["score"].mean().sort_values(kind="stable").index)
    count = min(_EXAMPLES, len(ranked) // 2) or 1

    def example(clip_name: str, best: bool) -> Example:
        clip, model = evaluation.models[clip_name]
        rows = by_clip.get_group(clip_name).sort_values("frame")[:_EXAMPLE_WITHIN]
        score, frame = rows.sort_values("score", kind="stable").iloc[-1 if best else 0]
        end, recalls = max(frame, rows["frame"].iloc[:12].max()), list[Any]()
        for scene, result in itertools.takewhile(
            lambda pair: pair[1].frame <= end, model.watch(clip)
        ):
            recalls.append(getattr(result, "recall", None))
            if result.frame <= frame or len(recalls) == 1:
                overlay, shown = model.output.draw(scene, result), result.frame
        labels = model.output.draw_labels(clip, [shown])
        recall = None if recalls[0] is None else np.stack(recalls)
        caption = (
            f"{clip.name}, frame {shown}: {name} {score:.2f}. Predicted above, observed below."
        )
        return Example(caption, overlay, labels[0] if labels else None, recall)

    return {
        "The best examples": [example(clip, best=True) for clip in ranked[::-1][:count]],
        "The worst examples": [example(clip, best=False) for clip in ranked[:count]],
    }
