"""The run's curves: `metrics.jsonl` and TensorBoard events."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tdattn_jax.system.files import write_text


def read_log(run: Path) -> list[dict[str, Any]]:
    """Without a last line that a killed process left unfinished."""
    path = run / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


class Log:
    """Opening it forgets what came after `step`, which a resumed run is about to repeat."""

    def __init__(self, run: Path, step: int) -> None:
        # SummaryWriter would write in a thread, where a full disk's error reaches nobody.
        from tensorboardX.event_file_writer import EventsWriter

        kept = [json.dumps(line) + "\n" for line in read_log(run) if line["step"] <= step]
        write_text(run / "metrics.jsonl", "".join(kept))
        self._file = (run / "metrics.jsonl").open("a")
        (folder := run.absolute() / "tensorboard").mkdir(exist_ok=True)
        self._board = EventsWriter(str(folder / "events"))
        self._event(step + 1, session_log={"status": "START"})

    def write(self, step: int, values: Mapping[str, float | None]) -> None:
        print(json.dumps({"step": step, **values}), file=self._file, flush=True)
        scalars = [{"tag": n, "simple_value": v} for n, v in values.items() if v is not None]
        self._event(step, summary={"value": scalars})

    def close(self) -> None:
        self._file.close()
        self._board.close()

    def _event(self, step: int, **content: Any) -> None:
        from tensorboardX.proto.event_pb2 import Event

        self._board.write_event(Event(wall_time=time.time(), step=step, **content))
        self._board.flush()
