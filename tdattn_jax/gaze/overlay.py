"""Pictures of predicted and of observed gaze. Captions and keys stand below, and hide nothing."""

from collections.abc import Sequence

import numpy as np

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import ALL, CORRECT, INCORRECT
from tdattn_jax.gaze.observed import observed
from tdattn_jax.gaze.results import GazeResult
from tdattn_jax.gaze.scoring import comparison_shape
from tdattn_jax.media.drawing import WHITE, Canvas, caption_strip, mosaic
from tdattn_jax.media.frames import pick_frames
from tdattn_jax.media.heat import BLUE, DENSITY, DIFFERENCE, ORANGE, Scale, gap_between
from tdattn_jax.scene.scene import Scene

COLOURS = {CORRECT: BLUE, INCORRECT: ORANGE, ALL: WHITE}
_TITLES = {CORRECT: "Right answerers", INCORRECT: "Wrong answerers", ALL: "Everyone"}
_PANEL = (640, 640)


def draw_result(scene: Scene, result: GazeResult) -> np.ndarray:
    """Everyone's map. Where the groups are known to differ, theirs and the difference too."""
    if not result.groups_differ:
        painted = DENSITY.painted(Canvas(scene.frame.rgb).pixels, result.maps[ALL])
        return _with_key(painted, DENSITY, scene.text)

    frame = Canvas(scene.frame.rgb, _PANEL).pixels
    panels = [
        _with_key(DENSITY.painted(frame, values), DENSITY, _TITLES[name])
        for name, values in result.maps.items()
    ]
    gap = DIFFERENCE.painted(frame, gap_between(result.maps[CORRECT], result.maps[INCORRECT]))
    sheet = mosaic([*panels, _with_key(gap, DIFFERENCE, "Right (blue) − wrong (orange)")], 2)
    return np.vstack([sheet, caption_strip(scene.text, sheet.shape[1], _print_size(sheet))])


def draw_labels(clip: Clip, frames: Sequence[int] = ()) -> list[np.ndarray]:
    if not (gaze := observed(clip, GazeData())):
        return []
    shown = set(clip.tables["maps"]["frame"]) if "maps" in clip.tables else range(clip.info.frames)
    shape, pictures = comparison_shape(clip), []
    for frame in pick_frames(clip.media, clip.fps, frames or shown):
        canvas, targets = Canvas(frame.rgb, _PANEL), gaze.at(frame.index, frame.time_s, shape)
        if targets:
            canvas.pixels = DENSITY.painted(canvas.pixels, targets[ALL].density)
        groups = [name for name in targets if name != ALL]
        for name in groups or targets:
            for cell in spread(np.argwhere(targets[name].fixations), 150):
                canvas.dot(((cell + 0.5) / shape)[::-1], COLOURS[name])
        dots = "; blue dots: right, orange: wrong" if groups else ""
        captions = clip.text, f"{clip.name}, frame {frame.index}{dots}"
        pictures.append(_with_key(canvas.pixels, DENSITY, *captions))
    return pictures


def _with_key(pixels: np.ndarray, scale: Scale, *captions: str) -> np.ndarray:
    width, size = pixels.shape[1], _print_size(pixels)
    strips = [caption_strip(caption, width, size) for caption in captions]
    return np.vstack([pixels, *strips, scale.key(width, size)])


def _print_size(pixels: np.ndarray) -> int:
    return max(12, round(pixels.shape[1] / 60))
