"""The errors that users are meant to see."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A mistake that the user can fix. The message names the file, the row or key, and the cure."""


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
