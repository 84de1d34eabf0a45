import threading
import time

import cv2
import numpy as np

import tdattn_jax
from tdattn_jax.inference.sources import media_clips, with_sources
from tdattn_jax.system.errors import Faults


def test_a_camera_is_opened_on_the_main_thread_and_read_on_another(monkeypatch):
    threads = {}

    class Camera:
        def __init__(self, index):
            threads["open"] = threading.current_thread()

        def read(self):
            threads["read"] = threading.current_thread()
            time.sleep(0.01)
            return True, np.zeros((48, 64, 3), np.uint8)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    model = tdattn_jax.load("rules")
    (clip,) = with_sources(
        media_clips("0", "", None, None, "flat"), Faults(), boxes="none", poses="none"
    )
    next(model.watch(clip))
    clip.live.stop.set()
    assert threads["open"] is threading.main_thread() is not threads["read"]
