"""From frames to scenes. Records, evaluation, prediction, drafts and streams all come this way."""

from collections.abc import Iterator

import numpy as np

from tdattn_jax.configs.objects import Perception
from tdattn_jax.data.clip import Clip
from tdattn_jax.geometry import boxes
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception import people as people_of
from tdattn_jax.perception.detection import detect
from tdattn_jax.perception.flow import FlowEstimator
from tdattn_jax.perception.holding import with_held_objects
from tdattn_jax.perception.identities import Identities
from tdattn_jax.perception.key_frame_detection import View
from tdattn_jax.perception.regions import RegionTracker
from tdattn_jax.perception.sources import Given, Sources
from tdattn_jax.perception.text_reader import WordTracker
from tdattn_jax.perception.tracking import ObjectTracker
from tdattn_jax.perception.vocabulary import noun_phrases
from tdattn_jax.scene.candidates import MAX_CANDIDATES, Candidate, Candidates
from tdattn_jax.scene.people import FIRST_PERSON, Person
from tdattn_jax.scene.scene import Needs, Scene

_CROP_SIZE = (448, 448)


def scenes(clip: Clip, needs: Needs) -> Iterator[Scene]:
    sources, perceive = Sources(clip), Perceiver(needs, background=bool(clip.live))
    for frame in clip.frames(needs.fps, sources.preferred_frames):
        yield perceive(frame, clip.text, sources.at(frame.index))
        for index, time_s in enumerate(needs.picture_times_s[1:] if clip.is_picture else (), 1):
            yield perceive(Frame(index, time_s, frame.load), clip.text, sources.at(frame.index))


class Perceiver:
    """Give it one video's frames in order. In the `background`, none waits for the detector."""

    def __init__(self, needs: Needs, background: bool = False) -> None:
        self._needs, self._flow = needs, FlowEstimator(needs.wraps) if needs.flow else None
        self._actors = needs.perception and _PeopleAndObjects(needs, needs.perception, background)
        self._words = WordTracker(needs.text_reader) if needs.text_reader else None
        self._regions = needs.regions and RegionTracker(needs.regions, needs.wraps, background)
        self._text: tuple[str, float] | None = None

    def __call__(self, frame: Frame, text: str, given: Given) -> Scene:
        if self._text is None or self._text[0] != text:
            self._text = text, frame.time_s
        image = resize(frame.rgb, *self._needs.size)
        flow = self._flow(image) if self._flow else None
        people, candidates = self._actors(frame, text, given) if self._actors else ((), ())
        words = self._words(frame) if self._words and given.words is None else given.words or ()
        regions = self._regions(frame, image, flow) if self._regions and flow is not None else None
        age_s = frame.time_s - self._text[1]
        return Scene(frame, text, age_s, image, flow, people, candidates, words, regions)


class _PeopleAndObjects:
    """Each helps to find the other: boxes show where people are, and hands what is held."""

    def __init__(self, needs: Needs, settings: Perception, background: bool) -> None:
        self._needs, self._settings = needs, settings
        self._objects = ObjectTracker(
            self._detect,
            settings.detect_every_s,
            needs.min_score,
            background,
        )
        self._people = people_of.PeopleTracker(settings.pose_model, settings.people)
        self._identities = Identities()

    def _detect(self, rgb: np.ndarray, names: tuple[str, ...], view: View) -> list[Candidate]:
        size = _CROP_SIZE if view == "crop" else self._settings.detector_size
        return detect(rgb, self._settings.detector, size, names, keep_shape=view == "fitted")

    def __call__(
        self, frame: Frame, text: str, given: Given
    ) -> tuple[tuple[Person, ...], Candidates]:
        names = tuple(
            dict.fromkeys((*self._settings.objects, *noun_phrases(text), *self._needs.labels))
        )
        detected = self._objects.advance(frame, names) if given.candidates is None else None

        if given.poses is None:
            people = self._people(frame, detected, given.people, given.candidates or ())
        else:
            people = [people_of.complete(person, frame) for person in _given_people(given)]

        if given.candidates is None:
            candidates = self._objects.candidates(frame, people, self._settings.candidates)
        else:
            candidates = self._identities(_usable(given.candidates, self._needs.min_score))
        people = people_of.with_own_candidates(people, candidates)
        return tuple(with_held_objects(person, candidates) for person in people), candidates


def _given_people(given: Given) -> list[Person]:
    """Without estimation nothing shows that the frame is empty, so someone is taken to be there."""
    poses = given.poses or {}
    if given.people is not None:
        return people_of.with_poses(given.people, poses)
    return [Person(name, pose=pose) for name, pose in poses.items()] or [Person(FIRST_PERSON)]


def _usable(candidates: Candidates, min_score: float) -> Candidates:
    """The confident ones, each box once, in an order that does not depend on the given one."""
    first: dict[boxes.Box, Candidate] = {}
    for each in sorted(candidates, key=lambda each: (-each.score, each.box, each.label)):
        if each.score >= min_score:
            first.setdefault(each.box, each)
    return tuple(first.values())[:MAX_CANDIDATES]
