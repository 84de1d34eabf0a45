"""The tracker on drawn frames, with a detector that is told where things are."""

import threading

import cv2
import numpy as np

from tdattn_jax.geometry import boxes
from tdattn_jax.media.frames import Frame
from tdattn_jax.perception.key_frames import KeyFrames
from tdattn_jax.perception.tracking import ObjectTracker
from tdattn_jax.scene.candidates import Candidate, boxes_of
from tdattn_jax.scene.people import Hand, Person

RED, BLUE, SKIN = (200, 40, 40), (40, 60, 210), (225, 170, 140)


def texture(seed, colour, size=(240, 320)):
    noise = cv2.blur(np.random.default_rng(seed).normal(0, 90, (*size, 1)), (5, 5))
    return (noise[..., None] + colour).clip(0, 255).astype(np.uint8)


def picture(*things):
    """Each is a colour, a left edge and an angle."""
    rgb = texture(0, (128, 128, 128))
    for colour, left, angle in things:
        turn = cv2.getRotationMatrix2D((30, 30), angle, 1)
        patch = texture(sum(colour), colour, (60, 60))
        rgb[80:140, left : left + 60] = cv2.warpAffine(
            patch, turn, (60, 60), borderMode=cv2.BORDER_REFLECT
        )
    return rgb


def at(left, kind=0):
    return Candidate((left, 80, left + 60, 140), "box", 0.97, embedding=np.eye(4)[kind])


class Video:
    def __init__(self, every_s=0.5, background=False, gate=None):
        self.frames, self.shown, self.detections = 0, [], 0

        def detect(rgb, names, view):
            if view == "crop":
                return []
            shown, self.detections = self.shown, self.detections + 1
            return shown if gate is None or gate.wait() else []

        self.tracker = ObjectTracker(detect, every_s, 0.3, background)

    def step(self, rgb, shown, hand=None):
        self.shown, self.frames = shown, self.frames + 1
        frame = Frame(self.frames, self.frames / 10, lambda: rgb)
        self.tracker.advance(frame, ())
        people = [Person("1", hand, hands=(Hand("left", hand),))] if hand else []
        return self.tracker.candidates(frame, people, 30)


def overlap(found, left):
    return boxes.iou(boxes_of(found), boxes_of([at(left)])).max(initial=0)


def test_the_flow_carries_a_box_between_key_frames():
    video = Video(every_s=3)
    for left in range(20, 120, 4):
        found = video.step(picture((RED, left, 0)), [at(left)])
        assert ([each.id for each in found], overlap(found, left) > 0.85) == (["#1"], True)
    assert video.detections <= 3


def test_a_held_object_keeps_its_id_while_it_turns_and_the_detector_misses_it():
    video = Video()
    for step in range(14):
        left, missed = 40 + 3 * step, 2 <= step < 10
        hand = (left - 25, 90, left + 15, 130)
        found = video.step(picture((RED, left, 12 * step)), [] if missed else [at(left)], hand)
        assert ([each.id for each in found], overlap(found, left) > 0.6) == (["#1"], True)
    assert video.detections >= 5


def test_an_object_that_a_hand_covers_returns_under_its_id():
    video, covered = Video(), picture((SKIN, 40, 0))
    video.step(picture((RED, 40, 0)), [at(40)])
    hidden = [video.step(covered, [], (30, 70, 110, 150)) for _ in range(20)]
    back = [video.step(picture((RED, 40, 0)), [at(40)]) for _ in range(4)]
    assert (any(hidden), [each.id for each in back[-1]]) == (False, ["#1"])


def test_a_track_that_loses_its_object_does_not_slide_onto_another():
    video = Video()
    first = video.step(picture((RED, 40, 0), (BLUE, 110, 0)), [at(40), at(110, kind=1)])
    blue = next(each.id for each in first if each.box[0] > 100)
    for left in range(110, 30, -10):  # The red one is gone, and the blue one takes its place.
        found = video.step(picture((BLUE, left, 0)), [at(left, kind=1)])
        assert [each.id for each in found] == [blue]


def test_a_late_detection_holds_up_no_frame_and_catches_up():
    gate = threading.Event()
    video = Video(every_s=9, background=True, gate=gate)
    assert not any(video.step(picture((RED, 20 + 3 * n, 0)), [at(20)]) for n in range(7))
    gate.set()
    video.tracker._pending.found.result()
    assert overlap(video.step(picture((RED, 41, 0)), []), 41) > 0.85


def test_key_frames_follow_change_and_keep_to_their_budget():
    def count(pictures):
        schedule = KeyFrames(0.5)
        return sum(
            (schedule.advance(rgb, n / 10), schedule.take())[1] for n, rgb in enumerate(pictures)
        )

    still, moving = [picture()] * 600, [picture((RED, 20 * n, 0)) for n in range(12)] * 50
    assert (count(still), 115 <= count(moving) <= 128) == (30, True)
