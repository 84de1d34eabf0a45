"""Self-contained HTML pages, and the figures in them. Users' text is never read as markup."""

import base64
import functools
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.text import Text
from PIL import Image

from tdattn_jax.media.fonts import font_runs
from tdattn_jax.system.files import write_text

_STYLE: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def number(value: float | None) -> str:
    return "–" if value is None else f"{value:z.3f}"


def interval(pair: tuple[float, float] | None) -> str:
    return " to ".join(map(number, pair or ()))


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Draw and save it inside the block. Sizes are in inches."""
    with matplotlib.rc_context(_STYLE):
        yield _AnyScriptFigure((width, height), layout="constrained")


class _AnyScriptFigure(Figure):
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Each text is first given the fonts that its characters need."""
        used: set[Path] = set()
        for text in self.findobj(Text):
            if not text.get_text().isascii():
                fonts = dict.fromkeys(font for font, _ in font_runs(text.get_text()))
                text.set_fontfamily([_family(font) for font in fonts])
                used.update(fonts)
        # Only TrueType outlines can be embedded in a PDF as Type 42.
        truetype = all(font.suffix.lower() == ".ttf" for font in used)
        with matplotlib.rc_context({} if truetype else {"pdf.fonttype": 3}):
            super().savefig(*args, **kwargs)


@functools.cache
def _family(font: Path) -> str:
    """Makes a font known to Matplotlib, under a name that the host program would not ask for."""
    name = f"tdattn {len(fontManager.ttflist)}"
    fontManager.ttflist.append(FontEntry(fname=str(font), name=name, weight=400, size="scalable"))
    return name


def inline(picture: Figure | np.ndarray) -> str:
    """A figure or RGB pixels as a data address."""
    file, kind = io.BytesIO(), "png" if isinstance(picture, Figure) else "jpeg"
    if isinstance(picture, Figure):
        picture.savefig(file, dpi=110)
    else:
        Image.fromarray(picture).save(file, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def write_page(path: Path, template: str, **values: Any) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    pages.filters |= {"number": number, "interval": interval}
    write_text(path, pages.get_template(template).render(**values))
