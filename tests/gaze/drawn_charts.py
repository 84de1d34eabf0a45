"""Charts, tables and pages whose words and answers are known, because they are drawn here."""

from dataclasses import dataclass

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from tdattn_jax.scene.words import Word, split_line

WIDTH, HEIGHT = 900, 600
COUNTRIES = ["Norway", "Chile", "Japan", "Kenya", "Canada", "Ukraine", "Vietnam", "Peru"]
RATES = [31, 12, 47, 22, 18, 38, 6, 26]


@dataclass
class Drawn:
    rgb: np.ndarray
    words: tuple
    axes: object

    def at(self, x, y):
        """From the chart's own coordinates to pixels."""
        across, up = self.axes.transData.transform((x, y))
        return np.array([across, HEIGHT - up])

    def where(self, text):
        box = next(word.box for word in self.words if word.text == text)
        return np.reshape(box, (2, 2)).mean(0)


def _drawn(draw):
    def drawn():
        canvas = FigureCanvasAgg(figure := Figure((WIDTH / 100, HEIGHT / 100), dpi=100))
        draw(axes := figure.subplots())
        canvas.draw()
        words = []
        for text in figure.findobj(lambda each: isinstance(each, Text) and each.get_visible()):
            x1, y1, x2, y2 = text.get_window_extent().padded(2).extents
            if text.get_text() and min(x1, y1) > 0 and x2 < WIDTH and y2 < HEIGHT:
                words += split_line(Word((x1, HEIGHT - y2, x2, HEIGHT - y1), text.get_text()))
        return Drawn(np.array(canvas.buffer_rgba())[..., :3].copy(), tuple(words), axes)

    return drawn


@_drawn
def table(axes):
    axes.set(title="Labour markets of the world", xlim=(0, 4), ylim=(9, -1), xticks=[], yticks=[])
    rows = [("Country", "Wages", "Rate", "Hours")]
    rows += [
        (c, 900 - 13 * r, f"{r}.5", 60 - r % 17) for c, r in zip(COUNTRIES, RATES, strict=True)
    ]
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            axes.text(x + 0.2, y, cell, va="center", size=13)


@_drawn
def bars(axes):
    axes.barh(COUNTRIES, RATES, color="teal")
    axes.set(title="Smoking rate, %", xlim=(0, 50))


@_drawn
def columns(axes):
    axes.bar(COUNTRIES, RATES, color="firebrick")
    axes.set(title="Smoking rate, %", ylim=(0, 50))


@_drawn
def lines(axes):
    years = [1990, 1995, 2000, 2005, 2010, 2015, 2020]
    axes.plot(years, [20, 35, 70, 50, 45, 40, 30], label="Coal", lw=3)
    axes.plot(years, [5, 8, 12, 20, 30, 55, 48], label="Wind", lw=3)
    axes.set(title="Power by source", xlim=(1990, 2020), ylim=(0, 80))
    axes.legend(loc="upper left")


@_drawn
def page(axes):
    axes.set(xlim=(0, 4), ylim=(9, 0), xticks=[], yticks=[])
    axes.text(0.1, 0.7, "The Harbour Museum", size=22)
    parts = {
        "About": "The museum tells the story of the port and of the people who worked there.",
        "Tickets": "Adults pay twelve pounds. Children under ten come in for nothing.",
        "Opening hours": "We open at nine every day but Monday, and close at five.",
        "Parking": "There are forty spaces for cars behind the old customs house.",
    }
    for y, (heading, text) in enumerate(parts.items(), 1):
        axes.text(0.1, 2 * y, heading, size=14, weight="bold")
        axes.text(0.1, 2 * y + 0.6, text, size=11)
