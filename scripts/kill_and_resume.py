"""Kills a training again and again, and compares its losses with those of an undisturbed one.

    python -m scripts.kill_and_resume --kills 20 gaze --data DATA --set train.steps=80

What follows the script's own options goes to `tdattn train`.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tdattn_jax.runs.logs import read_log

_OFTEN = ("--set=train.log_every=1", "--set=train.checkpoint_every=2")
_POLL_S, _LONGEST_DELAY_S = 0.005, 0.05


def losses(run: Path) -> list[tuple[int, float]]:
    return [(line["step"], line["loss"]) for line in read_log(run) if "loss" in line]


def kill_after(process: subprocess.Popen[bytes], run: Path, step: int, delay_s: float) -> None:
    """The delay lets it fall within a step, a validation or the writing of a checkpoint."""
    while len(losses(run)) < step and process.poll() is None:
        time.sleep(_POLL_S)
    time.sleep(delay_s)
    if process.poll() is not None:
        sys.exit(f"The training ended before it was killed at step {step}. Give it more steps.")
    process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--kills", type=int, default=20)
    options, arguments = parser.parse_known_args()
    train, rng = (
        [sys.executable, "-m", "tdattn_jax", "train", *_OFTEN, *arguments],
        random.Random(0),
    )

    with tempfile.TemporaryDirectory() as folder:
        calm, killed = Path(folder, "calm"), Path(folder, "killed")
        subprocess.run([*train, "--run", calm], check=True)
        wanted = losses(calm)
        for kill in range(1, options.kills + 1):
            step = max(len(losses(killed)) + 1, kill * len(wanted) // (options.kills + 2))
            with subprocess.Popen([*train, "--run", killed]) as process:
                kill_after(process, killed, step, rng.uniform(0, _LONGEST_DELAY_S))
        subprocess.run([*train, "--run", killed], check=True)
        if (found := losses(killed)) != wanted:
            sys.exit(f"The losses differ: {sorted(set(found) ^ set(wanted))[:6]}")
    print(f"After {options.kills} kills, all {len(wanted)} losses are identical.")


if __name__ == "__main__":
    main()
