"""Importing and calling the library changes nothing in the program that does so."""

import json
import subprocess
import sys

PROGRAM = """
import json, logging, os, signal, sys, warnings
from pathlib import Path

# What these do to the host as they are imported is not ours to change.
import absl.logging, av, flax.linen, huggingface_hub, jax, numpy as np, orbax.checkpoint
import pandas, PIL.Image, scipy.optimize, scipy.special, scipy.stats

def state():
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        "loggers": {
            each.name: repr((each.level, each.filters, each.handlers, each.disabled))
            for each in loggers if isinstance(each, logging.Logger)
        },
        "warnings": list(map(repr, warnings.filters)),
        "signals": [repr(signal.getsignal(number)) for number in signal.valid_signals()],
        "stderr": [os.fstat(2).st_ino, id(sys.stderr)],
        "jax": [id(getattr(jax.numpy, name)) for name in ("cumsum", "sum", "tanh")],
    }

calls = []
def watched(module, name):
    original = getattr(module, name)
    def call(*arguments, **more):
        calls.append(f"{name}{arguments}")
        return original(*arguments, **more)
    setattr(module, name, call)

before = state()
watched(os, "dup2")
watched(signal, "signal")

import tdattn_jax
model = tdattn_jax.load("saliency")
(result,) = model.predict(sys.argv[1])
model.stream().step(np.zeros((48, 64, 3), np.uint8), time_s=0)
print(json.dumps([before, state(), calls]))
"""


def test_loading_predicting_and_streaming_leave_the_host_alone(folder):
    command = [sys.executable, "-c", PROGRAM, folder() / "a.png"]
    before, after, calls = json.loads(subprocess.check_output(command))
    after["loggers"] = {name: after["loggers"][name] for name in before["loggers"]}
    assert after == before
    assert not calls
