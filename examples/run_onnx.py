"""Runs an exported model on a video, with neither JAX nor tdattn-jax.

    pip install onnxruntime opencv-python-headless
    tdattn export runs/objects model.onnx --text "make tea"
    python examples/run_onnx.py model.onnx video.mp4 "make tea"

Pose, flow and detection are not in the file. This script leaves the pose, the flow and a gaze
model's cue maps at zero, which costs accuracy, and prints the peak of the first map.
"""

import itertools
import json
import os
import sys

import cv2
import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reads this as it is imported.
import onnxruntime

session, video = onnxruntime.InferenceSession(sys.argv[1]), cv2.VideoCapture(sys.argv[2])
about = {
    key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()
}
types = {"tensor(uint8)": np.uint8, "tensor(int8)": np.int8, "tensor(float)": np.float32}
types["tensor(float16)"] = np.float16
zeros = {item.name: np.zeros(item.shape, types[item.type]) for item in session.get_inputs()}
empty_state = {name: value for name, value in zeros.items() if name.startswith("state_")}
feed = zeros | {"text": np.array(about["texts"][sys.argv[3]], np.float32)}
names, counts, last_slot = [item.name for item in session.get_outputs()], itertools.count(), -1

while (bgr := video.read()[1]) is not None:
    time_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
    if (slot := int(time_s * about["fps"] + 0.05)) == last_slot:
        continue
    last_slot = slot
    if about["clear_state_every"] and next(counts) % about["clear_state_every"] == 0:
        feed |= empty_state
    small = cv2.resize(bgr, zeros["image"].shape[1::-1], interpolation=cv2.INTER_AREA)
    feed["image"] = cv2.cvtColor(small, cv2.COLOR_BGR2RGB)
    if "time_s" in feed:
        feed["time_s"] = np.array(time_s, np.float32)
    outputs = dict(zip(names, session.run(None, feed), strict=True))
    feed |= {name: outputs[f"next_{name}"] for name in empty_state}
    values = outputs["attention" if "attention" in outputs else "all"]
    cell = np.unravel_index(values.argmax(), values.shape)
    y, x = (np.array(cell) + 0.5) / values.shape * bgr.shape[:2]
    print(f"{time_s:.2f} s: x = {x:.0f}, y = {y:.0f}")
