"""Changes that may not be in the tables yet. It lets a click be safe before a long write ends."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tdattn_jax.review.state import Change
from tdattn_jax.review.tables import Stamp


class Journal:
    """A line of JSON for each change, and for the tables' versions that it may be replayed on."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, clip: str, change: Change, stamps: Mapping[str, Stamp]) -> None:
        self._append({"clip": clip, "change": change.to_dict(), "stamps": stamps})

    def expect(self, table: str, stamp: Stamp) -> None:
        self._append({"stamps": {table: stamp}})

    def changes(self) -> list[tuple[str, Change]]:
        return [(e["clip"], Change.from_dict(e["change"])) for e in self._read() if "change" in e]

    def knows(self, table: str, stamp: Stamp) -> bool:
        return any(entry["stamps"].get(table) == stamp for entry in self._read())

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)

    def _append(self, entry: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(entry))  # The last line may have been cut short.
            file.flush()
            os.fsync(file.fileno())

    def _read(self) -> list[dict[str, Any]]:
        entries = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError):  # The page was never told that a cut line is saved.
                entries.append(json.loads(line))
        return entries
