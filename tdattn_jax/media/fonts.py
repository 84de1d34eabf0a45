"""Finding fonts that between them have every character of a text."""

import functools
import importlib.util
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tdattn_jax.system.logs import logger

_PACKAGED = (
    ("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf"),  # Latin, Greek, Cyrillic, Arabic, Hebrew
    ("noto_cjk_sans_jp_regular", "*.otf"),  # Chinese, Japanese and Korean
    ("fontpkg_noto_sans_devanagari", "files/*.ttf"),
    ("fontpkg_noto_sans_thai", "files/*.ttf"),
)
_REGULAR = 400
"""The weight of a font that is neither light nor bold."""


def font_runs(text: str) -> list[tuple[Path, str]]:
    """The text in pieces, each with a font that has all of it, wherever there is one.

    A piece goes on for as long as its font can, so that its letters are shaped together.
    """
    runs: list[tuple[Path, str]] = []
    for character in text:
        if runs and ord(character) in _characters(runs[-1][0]):
            runs[-1] = runs[-1][0], runs[-1][1] + character
        else:
            runs.append((_font_with(character), character))
    return runs


@functools.cache
def _font_with(character: str) -> Path:
    invisible = unicodedata.category(character)[0] in "CZ"
    for font in _fonts():
        if invisible or ord(character) in _characters(font):
            return font
    _report_missing(unicodedata.name(character, "unnamed").split()[0].title())
    return next(_fonts())


@functools.cache
def _report_missing(script: str) -> None:
    logger.warning(
        f"No installed font has the {script} characters of a text. Install Noto's fonts."
    )


def _fonts() -> Iterator[Path]:
    """Those that come with our dependencies, and then the system's."""
    for package, pattern in _PACKAGED:
        if (found := importlib.util.find_spec(package)) and found.origin:
            yield from Path(found.origin).parent.glob(pattern)
    yield from _system_fonts()


@functools.cache
def _system_fonts() -> list[Path]:
    """Plain sans-serif ones first."""
    from matplotlib import font_manager, get_data_path

    # Matplotlib's other fonts are for mathematics, or have a placeholder for every character.
    fonts = [f for f in font_manager.fontManager.ttflist if not f.fname.startswith(get_data_path())]
    fonts.sort(
        key=lambda f: (f.style != "normal", f.weight != _REGULAR, "Sans" not in f.name, f.fname)
    )
    paths = (Path(font.fname) for font in fonts if "lastresort" not in font.name.lower())
    return [path for path in dict.fromkeys(paths) if path.is_file()]


@functools.cache
def _characters(font: Path) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    return frozenset(FT2Font(str(font)).get_charmap())
