"""The run's curves: `metrics.jsonl` and TensorBoard events."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tdattn_jax.core.files import write_text


def read_log(run: Path) -> list[dict[str, Any]]:
    """Without a last line that a killed process left unfinished."""
    path = run / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


class Log:
    """Opening it forgets what came after `step`, which a resumed run is about to repeat."""

    def __init__(self, run: Path, step: int) -> None:
        from tensorboardX import SummaryWriter

        kept = [json.dumps(line) + "\n" for line in read_log(run) if line["step"] <= step]
        write_text(run / "metrics.jsonl", "".join(kept))
        self._file = (run / "metrics.jsonl").open("a")
        self._board = SummaryWriter(str(run.absolute() / "tensorboard"), purge_step=step + 1)

    def write(self, step: int, values: Mapping[str, float | None]) -> None:
        print(json.dumps({"step": step, **values}), file=self._file, flush=True)
        for name, value in values.items():
            if value is not None:
                self._board.add_scalar(name, value, step)

    def close(self) -> None:
        self._file.close()
        self._board.close()
