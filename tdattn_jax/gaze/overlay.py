"""Pictures of predicted and of observed gaze."""

from collections.abc import Sequence

import numpy as np

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import ALL, CORRECT, INCORRECT
from tdattn_jax.gaze.observed import observed
from tdattn_jax.gaze.results import GazeResult
from tdattn_jax.gaze.scoring import comparison_shape
from tdattn_jax.media.drawing import WHITE, Canvas, mosaic
from tdattn_jax.media.frames import pick_frames
from tdattn_jax.scene.scene import Scene

COLOURS = {CORRECT: (20, 110, 255), INCORRECT: (255, 90, 0), ALL: WHITE}


def draw_result(scene: Scene, result: GazeResult) -> np.ndarray:
    """The three maps and the groups' difference, two by two; or everyone's map alone."""
    split = CORRECT in result.maps
    frame = Canvas(scene.frame.rgb, (640, 640 if split else 1280)).pixels
    panels = {name: Canvas(frame) for name in result.maps}
    for name, values in result.pictures.items():
        panels[name].heat(values)
    if split:
        gap = result.maps[CORRECT] - result.maps[INCORRECT]
        # Scaled by the maps and not by itself, so that a slight difference looks slight.
        gap = gap / max(abs(gap).max(), result.maps[ALL].max() / 2)
        panels["correct (blue) − incorrect (orange)"] = both = Canvas(frame)
        both.heat(gap, COLOURS[CORRECT])
        both.heat(-gap, COLOURS[INCORRECT])
    for name, canvas in panels.items():
        canvas.caption(name, bottom=True)
    next(iter(panels.values())).caption(scene.text)
    return mosaic([canvas.pixels for canvas in panels.values()], 2)


def draw_labels(clip: Clip, frames: Sequence[int] = ()) -> list[np.ndarray]:
    if not (gaze := observed(clip, GazeData())):
        return []
    shown = set(clip.tables["maps"]["frame"]) if "maps" in clip.tables else range(clip.info.frames)
    shape, pictures = comparison_shape(clip), []
    for frame in pick_frames(clip.media, clip.fps, frames or shown):
        canvas, targets = Canvas(frame.rgb, (640, 640)), gaze.at(frame.index, frame.time_s, shape)
        if targets:
            canvas.heat(targets[ALL].density)
        for name in [name for name in targets if name != ALL] or targets:
            for cell in spread(np.argwhere(targets[name].fixations), 150):
                canvas.dot(((cell + 0.5) / shape)[::-1], COLOURS[name])
        canvas.caption(clip.text)
        canvas.caption(f"{clip.name}, frame {frame.index}; blue: right, orange: wrong", bottom=True)
        pictures.append(canvas.pixels)
    return pictures
