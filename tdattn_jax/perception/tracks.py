"""One object through a video, and how well a new detection fits it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes
from tdattn_jax.media.frames import Frame
from tdattn_jax.perception.appearance import Appearance, Picture, UnitBox, shared_colours
from tdattn_jax.perception.vocabulary import BODY, OBJECT
from tdattn_jax.scene.candidates import Candidate

_TURNED, _COVERED = 0.7, 0.58
"""The share of its colours that an object keeps when it turns, and under a hand."""
_ADAPTATION = 0.4
"""How far one sure detection moves what a track usually is."""
_OLD_VOTES = 0.6
"""What a label's votes keep at each detection, so that a track that has slid onto another thing
soon takes that thing's name."""


@dataclass(eq=False)
class Track:
    """A detection is a track that has been seen once."""

    box: UnitBox
    score: float
    embedding: Float[np.ndarray, "d"]
    appearance: Appearance
    """As it looked when it was last detected."""
    votes: dict[str, float]
    time_s: float
    """Of its last detection."""
    id: str = ""
    """Given when it is first reported."""
    misses: int = 0
    """Key frames in a row without a detection."""
    visible: bool = True
    lost: bool = False
    """It is no longer followed: only a detection can bring it back."""
    kind: str = field(init=False)
    """`person`, `face`, `hand` or `object`. It never changes."""

    usual_side: float = field(init=False)
    """It and the embedding change slowly, so that small steps never lead to another thing."""

    def __post_init__(self) -> None:
        self.usual_side = float(boxes.side(self.box))
        self.kind = kind_of(self.label)

    @classmethod
    def of(cls, found: Candidate, rgb: Picture, frame: Frame, is_named: bool) -> "Track":
        """A name that the user gave has two votes, against one for a word of ours."""
        assert found.embedding is not None
        box, votes = np.array(found.box) / frame.scale, {found.label: 1.0 + is_named}
        return cls(box, found.score, found.embedding, Appearance(rgb, box), votes, frame.time_s)

    @property
    def label(self) -> str:
        """The commonest word of late, if it came up in half as many detections as no word did."""
        return max(self.votes, key=lambda word: self.votes[word] / (2 if word == OBJECT else 1))

    def as_candidate(self, scale: np.ndarray) -> Candidate:
        box = boxes.as_box(self.box * scale)
        return Candidate(box, self.label, self.score, self.id, self.embedding)

    def follow(self, rgb: Picture, expected: UnitBox, in_hand: bool) -> None:
        """Moves to where the object is now. If it is not there, the track hides where it was."""
        now = Appearance(rgb, expected)
        if (found := self.appearance.find(rgb, expected, now)) is not None:
            self.box, self.visible = found, True
            return
        bends = in_hand or self.kind != OBJECT
        kept = shared_colours([self.appearance], [now]).item() >= (_COVERED if bends else _TURNED)
        self.visible = self.visible and kept and not now.is_bare_beside(self.appearance)
        self.box = expected if self.visible else self.box

    def lose(self) -> None:
        self.visible, self.lost = False, True

    def update(self, found: "Track") -> None:
        rate = _ADAPTATION * min(1, odds(found.score) / odds(self.score))
        self.usual_side += rate * (found.usual_side - self.usual_side)
        mean = self.embedding + rate * (found.embedding - self.embedding)
        self.embedding = mean / np.linalg.norm(mean)
        self.score = (self.score + found.score) / 2 if self.kind == OBJECT else found.score
        self.box, self.appearance, self.time_s = found.box, found.appearance, found.time_s
        self.misses, self.visible, self.lost = 0, True, False
        words = dict.fromkeys((*self.votes, *found.votes))
        self.votes = {w: _OLD_VOTES * self.votes.get(w, 0) + found.votes.get(w, 0) for w in words}


def odds(score: boxes.AnyArray) -> boxes.AnyArray:
    return score / (1.001 - score)


def kind_of(label: str) -> str:
    return BODY.get(label, OBJECT)


def boxes_in(tracks: Sequence[Track]) -> Float[np.ndarray, "n 4"]:
    return np.reshape([track.box for track in tracks], (-1, 4))


def affinities(tracks: Sequence[Track], found: Sequence[Track]) -> Float[np.ndarray, "n m"]:
    """0 for a pair that cannot be one object; else about 0.5 to 3."""
    if not (tracks and found):
        return np.zeros((len(tracks), len(found)))
    before, now = boxes_in(tracks), boxes_in(found)
    overlap = boxes.iou(before, now)
    sides = np.array([[track.usual_side] for track in tracks]), boxes.side(now)
    sizes = np.minimum(*sides) / np.maximum(*sides)
    moved = np.linalg.norm(boxes.centre(before)[:, None] - boxes.centre(now), axis=-1)
    moved /= np.maximum(*sides)

    meaning = np.array([t.embedding for t in tracks]) @ np.array([f.embedding for f in found]).T
    colours = shared_colours([t.appearance for t in tracks], [f.appearance for f in found])
    scores = np.array([[t.score] for t in tracks]), np.array([f.score for f in found])
    same_kind = np.equal.outer([t.kind for t in tracks], [f.kind for f in found])
    visible = np.array([[track.visible] for track in tracks])

    # A box that hardly moved is the same thing. Any other must also be of its size and kind.
    alike = (sizes > 0.6) & (meaning > 0.7) & (odds(scores[1]) > odds(scores[0]) / 8)
    stayed = ((overlap > 0.65) | (alike & (overlap > 0.3))) & (
        colours > np.where(visible, 0.35, 0.6)
    )
    jumped = alike & (colours > 0.6) & (moved < np.where(visible, 1.5, 6))
    stayed |= (overlap > 0.4) & np.array([[track.kind != OBJECT] for track in tracks])
    affinity = overlap + sizes * np.exp(-moved) / 2 + (colours + meaning) / 2
    return affinity * np.minimum(*scores) / np.maximum(*scores) * same_kind * (stayed | jumped)
