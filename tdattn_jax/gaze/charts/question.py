"""What a question names, and what it asks about it. The rules are for English."""

import re
import unicodedata
from dataclasses import dataclass

_NUMBER = r"\d+(?:[.,]\d+)*"
_TOKEN = re.compile(rf"{_NUMBER}(?![^\W_])|[^\W_]+")
_FUNCTION_WORDS = re.compile(
    "a|about|after|all|amount|an|and|any|are|as|at|be|been|by|can|did|do|does|find|for|from|had|"
    "has|have|how|if|in|into|is|it|its|locate|look|many|me|much|not|number|of|on|or|out|per|s|"
    "show|tell|than|that|the|their|there|these|they|this|those|to|was|were|what|when|where|which|"
    "who|whose|why|will|with|would|you|your",
    re.IGNORECASE,
)
_MOST = (
    "most|max|maximum|maximal|peak|peaks|peaked|top|best|highest|largest|biggest|greatest|longest|"
    "oldest|tallest|heaviest|strongest|richest|fastest|hottest|warmest|latest|widest|deepest|leads"
)
_LEAST = (
    "least|min|minimum|minimal|bottom|worst|lowest|smallest|fewest|shortest|youngest|lightest|"
    "weakest|poorest|slowest|coldest|cheapest|earliest|narrowest"
)
_ABOVE = (
    "more|higher|greater|larger|bigger|longer|older|above|over|beyond|exceed|exceeds|exceeded|"
    "exceeding|at least|>|≥"
)
_BELOW = "less|lower|fewer|smaller|shorter|younger|cheaper|below|under|at most|up to|<|≤"
_FALLING = "drop|drops|dropped|fall|falls|fell|decline|declined|decrease|decreased|lose|lost"
_YEARS = (1500, 2100)


@dataclass(frozen=True)
class Question:
    terms: tuple[str, ...]
    """Its words of content, as `tokens` spells them."""
    names: frozenset[str]
    """Those of `terms` that have a capital letter or are years."""
    years: tuple[float, ...]
    amounts: tuple[float, ...]
    """Its other numbers."""
    bounds: tuple[float, float] | None
    """The range of the values that it asks for, as in "more than 40%"."""
    extreme: int
    """1 if it asks for the highest value, -1 for the lowest, and else 0."""
    asks_which: bool
    """Whether the answer is a label or a time, and not a value."""

    @classmethod
    def of(cls, text: str) -> "Question":
        plain = text.casefold()
        cues = re.compile(f"{_MOST}|{_LEAST}|{_ABOVE}|{_BELOW}")
        bounds = _bounds(plain)
        written = [word for word in _TOKEN.findall(text) if not _FUNCTION_WORDS.fullmatch(word)]
        numbers = [value for word in written if (value := number(word)) is not None]
        years = [value for value in numbers if is_year(value) and value not in (bounds or ())]

        words = [word for word in written if number(word) is None or number(word) in years]
        capitalised = [word for word in words if not word.islower() and not text.startswith(word)]
        terms = [word for word in words if not bounds or not cues.fullmatch(word.casefold())]
        return cls(
            terms=tuple(dict.fromkeys(tokens(" ".join(terms)))),
            names=frozenset(tokens(" ".join(capitalised))),
            years=tuple(years),
            amounts=tuple(value for value in numbers if value not in years),
            bounds=bounds,
            extreme=0 if bounds else _extreme(plain),
            asks_which=bool(re.search(r"\b(which|who|when|where|name|list|what year)\b", plain)),
        )


def tokens(text: str) -> list[str]:
    """Words of content and numbers, in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [token for token in _TOKEN.findall(plain) if not _FUNCTION_WORDS.fullmatch(token)]


def number(text: str) -> float | None:
    """The value of a text such as `12.5%`, `$1,200`, `−3` or `'95`, which holds nothing else."""
    found = re.fullmatch(
        rf"[^\w\-−–]{{0,2}}([\-−–]?)[$€£]?({_NUMBER})\s?(?:bn|[kmKMB]|\W{{0,2}})", text
    )
    if not found:
        return None
    digits = found[2]
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"[1-9]\d{0,2}((\.\d{3}){2,}|\.000|(\.\d{3})+,\d+)", digits):
        digits = digits.replace(".", "")
    digits = digits.replace(",", ".")
    return float(digits) * (-1 if found[1] else 1) if digits.count(".") <= 1 else None


def numbers_in(text: str) -> list[float]:
    """Without their signs, so that `5-10` is a range."""
    return [value for part in re.findall(_NUMBER, text) if (value := number(part)) is not None]


def is_year(value: float) -> bool:
    return _YEARS[0] <= value <= _YEARS[1] and value == round(value)


def _bounds(text: str) -> tuple[float, float] | None:
    if found := re.search(rf"between \W?{_NUMBER}\D{{1,20}}{_NUMBER}", text):
        values = numbers_in(found.group())
        if len(values) == 2 and not all(map(is_year, values)):
            return min(values), max(values)
    for words, side in ((_ABOVE, 1), (_BELOW, -1)):
        before = rf"(?<!\w)(?:{words})(?: \w+ than| than)? ?[^\w\s]?({_NUMBER})"
        after = rf"({_NUMBER})\S* (?:\w+ )?(?:or|and) (?:{words})\b"
        found = re.search(before, text) or re.search(after, text)
        if found and (value := number(found[1])) is not None:
            return (value, float("inf")) if side > 0 else (float("-inf"), value)
    return None


def _extreme(text: str) -> int:
    if re.search(rf"\b({_LEAST})\b", text):
        return -1
    if re.search(rf"\b({_MOST})\b", text):
        return -1 if re.search(rf"\b({_FALLING})\b", text) else 1
    return 0
