"""Self-contained HTML pages, and the figures in them. Users' text is never read as markup."""

import atexit
import base64
import functools
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.text import Text
from PIL import Image

from tdattn_jax.media.fonts import font_runs
from tdattn_jax.system.files import write_text

PAPER_DPI = 200
_FONT = "DejaVuSans.ttf"
_COMMON_CHARACTERS = {*range(0x20, 0x7F), *range(0xA0, 0x100), *map(ord, "\nσ−–‘’“”€")}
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


def save_figure(figure: Figure, stem: Path) -> None:
    """As PNG and as PDF. Call it inside the block of `new_figure`."""
    stem.parent.mkdir(exist_ok=True)
    figure.savefig(f"{stem}.png", dpi=PAPER_DPI, pil_kwargs={"compress_level": 1})
    figure.set_layout_engine(None)
    with (
        matplotlib.rc_context(_choose_fonts(figure) | {"image.composite_image": False}),
        PdfPages(f"{stem}.pdf", metadata={"CreationDate": None}) as pages,
    ):
        _compress_quickly(pages._ensure_file())
        figure.savefig(pages, format="pdf")


def _compress_quickly(pdf: Any) -> None:
    """Matplotlib has no setting for how hard a PDF's pictures are compressed, which would take a
    third of a study's whole analysis. This changes only the one file that is being written."""
    write_png = pdf._writePng

    def write_quickly(picture: Image.Image) -> Any:
        picture.encoderinfo = {"compress_level": 1}
        return write_png(picture)

    pdf._writePng = write_quickly


def use_small_font(figure: Figure) -> None:
    """For one of many PDFs: embedding the whole default font would take most of its time."""
    for text in figure.findobj(Text):
        if {*map(ord, text.get_text())} <= _COMMON_CHARACTERS:
            text.get_fontproperties().set_file(Path(_small_font().name) / _FONT)


@functools.cache
def _small_font() -> tempfile.TemporaryDirectory[str]:
    """A folder with the common characters of Matplotlib's own font. It lasts as long as we do."""
    from fontTools import subset

    options = subset.Options(layout_features=[], hinting=False, name_IDs=["*"], notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    folder, cutter = tempfile.TemporaryDirectory(), subset.Subsetter(options)
    with subset.load_font(Path(matplotlib.get_data_path(), "fonts", "ttf", _FONT), options) as font:
        cutter.populate(unicodes=_COMMON_CHARACTERS)
        cutter.subset(font)
        font.save(Path(folder.name) / _FONT)
    atexit.register(folder.cleanup)
    return folder


class _AnyScriptFigure(Figure):
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context(_choose_fonts(self)):
            super().savefig(*args, **kwargs)


def _choose_fonts(figure: Figure) -> Any:
    """Gives each text the fonts that its characters need. Returns the settings to save it with."""
    used: set[Path] = set()
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            fonts = dict.fromkeys(font for font, _ in font_runs(text.get_text()))
            text.set_fontfamily([_family(font) for font in fonts])
            used.update(fonts)
    # Only TrueType outlines can be embedded in a PDF as Type 42.
    return {} if all(font.suffix.lower() == ".ttf" for font in used) else {"pdf.fonttype": 3}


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
