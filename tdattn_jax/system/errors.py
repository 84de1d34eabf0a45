"""The errors that users are meant to see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


class UserError(Exception):
    """A mistake that the user can fix. The message names the file, the row or key, and the cure."""


@dataclass
class Faults:
    """Everything wrong with some inputs, so that one message can say it all."""

    messages: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What was left out, without being an error."""

    @contextmanager
    def collect(self, where: str = "") -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.messages.append(f"{where}{error}")

    def raise_any(self) -> None:
        shown, more = self.messages[:20], len(self.messages) - 20
        if shown:
            raise UserError("\n".join(shown + [f"… and {more} more."] * (more > 0)))


class Stopped(Exception):
    """A signal ended the work early, and what was done is saved."""

    STATUS = 75
    """EX_TEMPFAIL: the job is not finished, and can be run again."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The cure for a misspelt name: the nearest known one, or else all of them."""
    names = list(known)
    if close := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Use one of: {', '.join(names)}."
