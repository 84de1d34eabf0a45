"""What an import did with the rows and columns of its source."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Account:
    kept: int = 0
    merged: int = 0
    """Rows that are part of a kept one, as a sample is of its fixation."""
    dropped: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    """How often each thing happened, by a phrase that follows the number."""
    notes: dict[str, None] = field(default_factory=dict)
    used: dict[str, None] = field(default_factory=dict)
    seen: dict[str, None] = field(default_factory=dict)

    def drop(self, reason: str, rows: int = 1) -> None:
        """`reason` follows the number, as in 'rows have no label and were dropped'."""
        self.dropped += rows
        self.counts[reason] += rows

    def note(self, sentence: str) -> None:
        """Said once, however often it is noted."""
        self.notes[sentence] = None

    def columns(self, present: Iterable[str], used: Iterable[str]) -> None:
        """The columns, keys or attributes that the source has, and those that were read."""
        self.seen |= (names := dict.fromkeys(present))
        self.used |= dict.fromkeys(name for name in used if name in names)

    def lines(self) -> list[str]:
        read = self.kept + self.merged + self.dropped
        merged = f", {self.merged} merged into those" * bool(self.merged)
        lines = [f"Rows: {read} read, {self.kept} kept{merged}, {self.dropped} dropped."]
        lines += [f"  {count} {what}." for what, count in (+self.counts).items()]
        if self.seen:
            unused = [name for name in self.seen if name not in self.used]
            lines.append(f"Columns used: {', '.join(self.used) or 'none'}.")
            lines.append(f"Columns not used: {', '.join(unused) or 'none'}.")
        return [*self.notes, *lines]
