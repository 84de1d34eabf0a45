"""Whether gaze in a screen's coordinates can be taken for the stimulus's own."""

import numpy as np
import pandas as pd

from tdattn_jax.data.importers.account import Account
from tdattn_jax.media.frames import MediaInfo
from tdattn_jax.system.errors import UserError

_SCREENS = {
    (640, 480), (800, 600), (1024, 768), (1152, 864), (1280, 720), (1280, 800), (1280, 960),
    (1280, 1024), (1366, 768), (1400, 1050), (1440, 900), (1600, 900), (1600, 1200), (1680, 1050),
    (1920, 1080), (1920, 1200), (2560, 1440), (2560, 1600), (3440, 1440), (3840, 2160),
}  # fmt: skip
_SMALLEST = min(_SCREENS)
_MOST_OUTSIDE = 0.25
_WIDE = 16 / 9
_STRAY_SHARE = 0.1
"""So much gaze may fall beside a picture."""
_ENOUGH_FOR_A_CENTRE, _ENOUGH_FOR_EDGES = 10, 50
_OFF_CENTRE = np.array([0.08, 0.15])
"""How far, as shares of the picture, a study's mean gaze may lie from the middle, beyond chance."""


def require_filled_screen(
    unplaced: pd.DataFrame, infos: dict[str, MediaInfo], in_shares: bool, account: Account
) -> None:
    """For rows that come with neither the screen's size nor the stimulus's place on it."""
    sizes = unplaced["stimulus"].map(lambda name: (infos[name].width, infos[name].height))
    distinct = set(sizes)
    if in_shares:  # Only the shape matters.
        shapes = {round(width / height, 2) for width, height in distinct}
        filled = len(shapes) == 1 and shapes <= {round(w / h, 2) for w, h in _SCREENS}
        filled = filled and not _may_be_pillarboxed(unplaced["x"], max(shapes))
    else:
        # Gaze that stays within so small a picture cannot be in the middle of any screen.
        small = all(width < _SMALLEST[0] or height < _SMALLEST[1] for width, height in distinct)
        shares = unplaced[["x", "y"]].to_numpy() / np.array(sizes.tolist())
        inside = ((shares >= 0) & (shares <= 1)).all(1).mean() >= 1 - _MOST_OUTSIDE
        one_screen = len(distinct) == 1 and distinct <= _SCREENS
        filled = inside and (small or (one_screen and _is_centred(shares)))

    width, height = sizes.iloc[0]
    if not filled:
        raise UserError(
            "These are a screen's coordinates, and nothing shows that the stimuli, such as "
            f"'{unplaced['stimulus'].iloc[0]}' ({width}×{height}), filled that screen. Give its "
            'size, as in --set "screen=[1920,1080]", and --set place=fit, centre or stretch. If '
            "the coordinates are already the stimulus's, give --set on_screen=false."
        )
    account.note(
        "The source does not state the screen. Gaze and stimuli fit their having filled it; if "
        "they did not, import again with --set screen and --set place."
    )


def _may_be_pillarboxed(x: pd.Series, shape: float) -> bool:
    """Whether gaze avoids the strips that a wide screen has beside a narrower picture."""
    half_width = shape / _WIDE / 2
    beside = (abs(x - 0.5) > half_width).mean()
    return shape < round(_WIDE, 2) and len(x) >= _ENOUGH_FOR_EDGES and beside < _STRAY_SHARE


def _is_centred(shares: np.ndarray) -> bool:
    if len(shares) < _ENOUGH_FOR_A_CENTRE:
        return True
    chance = 2 * shares.std(0) / np.sqrt(len(shares))
    return bool((abs(shares.mean(0) - 0.5) <= _OFF_CENTRE + chance).all())
