"""Synthetic 360° clips with questions, and the gaze of simulated viewers.

Each thing that a question can name has a faded look-alike. Right answerers find the thing. Wrong
ones follow its look-alike, or wander and arrive late.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tdattn_jax.synthetic.props import KINDS, Prop
from tdattn_jax.synthetic.room import texture
from tdattn_jax.synthetic.writing import FPS, Drawing, DrawnClip

HEIGHT, WIDTH, FRAMES = 256, 512, 12
QUESTIONS = ("Where is the {}?", "Which way does the {} move?", "Is there a {} nearby?")
_FIXATION_MS = 200
_PEOPLE = {True: 9, False: 6}


class Panorama:
    def __init__(self, rng: np.random.Generator) -> None:
        half = texture(rng, HEIGHT, WIDTH // 2)
        self._backdrop = np.roll(np.hstack([half, half[:, ::-1]]), rng.integers(WIDTH), 1)
        ground = self._backdrop[rng.integers(165, 190) :]
        ground[:] = ground * rng.uniform(0.55, 0.85, 3)
        kinds = rng.choice(KINDS[:6], 3, replace=False)
        self.things = [Prop.random(str(kind), 16, rng) for kind in kinds]
        self.look_alikes = [Prop.random(thing.kind, 16, rng) for thing in self.things]
        for prop in self.look_alikes:
            prop.colour = 0.3 * prop.colour + 0.7 * rng.uniform(40, 80)
        self._props = self.things + self.look_alikes
        longitudes = (rng.permutation(6) + rng.random() + rng.uniform(-0.15, 0.15, 6)) * WIDTH / 6
        for prop, x in zip(self._props, longitudes, strict=True):
            prop.centre = np.array([x, rng.uniform(85, 175)])
        self._starts = {id(prop): prop.centre for prop in self._props}
        self._speeds = {id(prop): rng.uniform(-1, 1, 2) * (14, 8) for prop in self._props}

    def place(self, prop: Prop, time_s: float) -> np.ndarray:
        return (self._starts[id(prop)] + time_s * self._speeds[id(prop)]) % (WIDTH, HEIGHT)

    def draw(self, time_s: float) -> np.ndarray:
        canvas = self._backdrop.copy()
        for prop in self._props:
            for turn in (-WIDTH, 0, WIDTH):  # What leaves by one edge enters by the other.
                prop.centre = self.place(prop, time_s) + np.array([turn, 0])
                prop.draw(canvas)
        return canvas


def _viewer(
    scene: Panorama, asked: int, correct: bool, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    misled = not correct and rng.random() < 0.75
    goal = (scene.look_alikes if misled else scene.things)[asked]
    arrival_ms = rng.uniform(-300, 150) if correct or misled else rng.uniform(700, 1100)
    for start_ms in range(0, 1000 * FRAMES // FPS, _FIXATION_MS):
        if start_ms >= arrival_ms:
            point = scene.place(goal, (start_ms + _FIXATION_MS / 2) / 1000) + rng.normal(0, 4, 2)
        else:
            point = np.array([rng.uniform(0, WIDTH), rng.normal(0.53, 0.08) * HEIGHT])
        x, y = (point % (WIDTH, HEIGHT)).round(1)
        yield {"x": x, "y": y, "start_ms": start_ms, "duration_ms": _FIXATION_MS - 20}


def draw_video(rng: np.random.Generator) -> Drawing:
    """Two questions about each video."""
    scene, clips = Panorama(rng), []
    answers = [correct for correct, count in _PEOPLE.items() for _ in range(count)]
    for asked, thing in enumerate(scene.things[:2]):
        fixations = [
            {"participant": f"p{number:02d}", **fixation, "correct": int(correct)}
            for number, correct in enumerate(rng.permutation(answers))
            for fixation in _viewer(scene, asked, correct, rng)
        ]
        question = str(rng.choice(QUESTIONS)).format(thing.kind).replace(" a a", " an a")
        columns = {"text": question, "projection": "equirectangular", "target": thing.kind}
        clips.append(DrawnClip(columns, {"fixations": fixations}))
    return Drawing([scene.draw(frame / FPS) for frame in range(FRAMES)], clips)
