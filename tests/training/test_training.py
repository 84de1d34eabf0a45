import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import jax
import numpy as np
import pytest

from tdattn_jax.configs.loading import PRESETS, load_config, updated
from tdattn_jax.core.types import Kind
from tdattn_jax.input_pipeline.quiet import tf
from tdattn_jax.runs import checkpoints
from tdattn_jax.runs.checkpoints import Checkpoint, Checkpoints
from tdattn_jax.runs.logs import Log, read_log
from tdattn_jax.runs.problems import PROBLEMS
from tdattn_jax.runs.run import Run
from tdattn_jax.runs.transfer import transferred
from tdattn_jax.system.errors import UserError
from tdattn_jax.training.devices import AXIS, Devices
from tdattn_jax.training.evaluation import Evaluator
from tdattn_jax.training.loop import Trainer
from tdattn_jax.training.optimizers import optimizer
from tdattn_jax.training.step import TrainState, train_step, trained_parameters


def losses(run):
    return [(line["step"], line["loss"]) for line in read_log(run) if "loss" in line]


def launch(*arguments, **environment):
    command = [sys.executable, "-m", "tdattn_jax", *map(str, arguments)]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    )


def wait_for_step(run, process, step):
    while len(losses(run)) < step:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def test_one_device_gives_the_losses_of_two(tdattn, objects, tmp_path):
    tdattn(*objects.command(tmp_path, "--devices", 1, "--set", "train.eval_every=0"))
    np.testing.assert_allclose(losses(tmp_path)[:6], losses(objects.run)[:6], rtol=2e-3)
    assert {"overlap", "frames_per_s", "input_wait"} <= read_log(tmp_path)[0].keys()


def test_a_killed_and_a_stopped_run_end_exactly_like_an_undisturbed_one(tdattn, gaze, tmp_path):
    for number, step, status in ((signal.SIGKILL, 3, -9), (signal.SIGTERM, 5, 75)):
        with launch(*gaze.command(tmp_path)) as process:
            wait_for_step(tmp_path, process, step)
            process.send_signal(number)
            assert process.wait() == status
    tdattn(*gaze.command(tmp_path))
    assert losses(tmp_path) == losses(gaze.run)
    jax.tree.map(
        np.testing.assert_array_equal,
        *(Checkpoints(r).latest().variables for r in (tmp_path, gaze.run)),
    )


@pytest.mark.slow
def test_two_processes_train_like_two_devices_and_leave_together(tdattn, gaze, tmp_path):
    def pair(*more):
        with socket.create_server(("127.0.0.1", 0)) as free:
            hosts = "--coordinator", f"127.0.0.1:{free.getsockname()[1]}", "--num-processes", 2
        return [
            launch(
                *gaze.command(tmp_path, *hosts, "--process-id", n, *more), JAX_NUM_CPU_DEVICES="1"
            )
            for n in (0, 1)
        ]

    leader, follower = pair()
    with leader, follower:
        wait_for_step(tmp_path, leader, 9)
        follower.kill()
        assert leader.wait(120) != 0
    np.testing.assert_allclose(losses(tmp_path)[:9], losses(gaze.run)[:9], rtol=1e-3, atol=1e-3)
    scores = [
        [line["val/all/cc"] for line in read_log(run) if "val/all/cc" in line][0]
        for run in (tmp_path, gaze.run)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
    assert "Training steps 1 " not in tdattn(*gaze.command(tmp_path)).err
    np.testing.assert_allclose(losses(tmp_path), losses(gaze.run), rtol=1e-3, atol=1e-3)


def test_refusals_change_nothing(tdattn, objects, gaze, tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in objects.run.rglob("[!.]*")}

    before, other = state(), shutil.copytree(objects.data, tmp_path / "other")
    (other / "clips.csv").write_text((other / "clips.csv").read_text().replace("the ", "a "))
    refusals = {
        "model.width = 16, not 24": objects.command(objects.run, "--set", "model.width=24"),
        "other data": replace(objects, data=other).command(objects.run),
        "--devices 1": objects.command(tmp_path / "new", "--set", "train.batch_size=3"),
        "holds other files": objects.command(other),
        "no fixations.csv": replace(objects, preset=gaze.preset).command(tmp_path / "new"),
        "--process-id": objects.command(tmp_path / "new", "--num-processes", 2),
    }
    for message, command in refusals.items():
        assert message in tdattn(*command, status=2).err
    with Run.open(objects.run).locked():
        assert "Another process" in tdattn(*objects.command(objects.run), status=2).err
    assert (state(), (tmp_path / "new").exists()) == (before, False)


def test_a_damaged_checkpoint_is_passed_over_and_more_steps_continue(tdattn, gaze, tmp_path):
    run = shutil.copytree(gaze.run, tmp_path / "run")
    largest = max(
        (run / "checkpoints/12/variables").rglob("*"), key=lambda path: path.stat().st_size
    )
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 1
    largest.write_bytes(content)
    said = tdattn(*gaze.command(run)).err
    assert ("12 is damaged" in said, "steps 11 to 12" in said, losses(run)) == (
        True,
        True,
        losses(gaze.run),
    )


def test_a_full_disk_costs_no_earlier_checkpoint(tmp_path, monkeypatch):
    def checkpoint(step):
        return Checkpoint(step, {"w": np.full(3, step)}, [np.zeros(1)])

    store = Checkpoints(tmp_path)
    for step, score in enumerate([0.1, 0.9, 0.2, None, None], 1):
        store.save(checkpoint(step), score)
    store.close()
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["2", "4", "5"]
    monkeypatch.setattr(
        checkpoints.Path, "write_text", lambda *_: (_ for _ in ()).throw(OSError(28, "No space"))
    )
    store.save(checkpoint(6), 1)
    with pytest.raises(UserError, match="disk is full"):
        store.close()
    assert (store.best().variables["w"][0], store.latest().step) == (2, 5)


def test_tensorflow_reads_the_curves(tmp_path):
    with closing(Log(tmp_path, 4)) as curves:
        curves.write(5, {"loss": 0.25, "val/all/cc": 0.5, "missing": None})
    (file,) = (tmp_path / "tensorboard").iterdir()
    _, restart, event = tf.compat.v1.train.summary_iterator(str(file))
    assert (restart.step, restart.session_log.status) == (5, restart.session_log.START)
    found = {value.tag: value.simple_value for value in event.summary.value}
    assert (event.step, found) == (5, {"loss": 0.25, "val/all/cc": 0.5})


def blank(problem, clips, text_size):
    lead = clips, problem.config.data.clip_length
    batch = {
        n: np.zeros((*lead, *((text_size,) if f.kind is Kind.TEXT else f.shape)), f.dtype)
        for n, f in problem.fields.items()
    }
    return batch | {"valid_mask": np.ones(lead, bool), "reset_mask": np.zeros(lead, bool)}


def test_a_step_that_is_not_finite_is_skipped_and_several_stop_the_run(gaze):
    run = Run.open(gaze.run)
    problem, start = run.problem, Checkpoints(gaze.run).latest()
    good = blank(problem, 2, 384) | {"people": np.ones((2, 4, 3), np.float32)}
    good["density"] += 1
    bad = good | {"text": good["text"] + np.nan}
    trainer, start = Trainer(problem, Devices.find(), None, None), replace(start, step=10)
    end = trainer.train(problem.stages[0], range(12), start, iter([bad, bad]))
    assert end.skipped == 2
    jax.tree.map(np.testing.assert_array_equal, end.variables, start.variables)
    with pytest.raises(UserError, match=r"steps in a row.*step 6 is intact"):
        trainer.train(
            problem.stages[0], range(12), replace(start, step=0), iter([bad, good] + [bad] * 10)
        )


def test_evaluation_is_the_same_for_any_devices_and_rows(gaze):
    run = Run.open(gaze.run)
    problem, folder, variables = run.problem, run.open_data(), run.best().variables
    clips = folder.clips[:3]
    first, second = (
        Evaluator(problem, run.sentences, Devices.find(devices), rows).measure(
            variables,
            [(clip, t) for clip in clips for t in problem.sequences(clip)],
            run.parts.scorer(problem, folder, clips, True),
        )
        for devices, rows in ((2, 1), (1, 3))
    )
    assert list(first["_frame"]) == list(range(12)) * 3
    np.testing.assert_allclose(first["all/cc"], second["all/cc"], atol=1e-4)


def test_init_takes_what_fits_when_the_classes_differ(objects):
    run = Run.open(objects.run)
    source, other = run.best().variables, replace(run.problem, facts={"classes": ["a", "b"]})
    fresh = jax.tree.map(lambda x: np.zeros(x.shape), other.variable_shapes(384))
    head = transferred(fresh, source, "run")["params"]["intention"]
    np.testing.assert_array_equal(
        head["fuse"]["kernel"], source["params"]["intention"]["fuse"]["kernel"]
    )
    assert not head["classes"]["kernel"].any()


@pytest.mark.parametrize("preset", PRESETS)
def test_the_step_lowers_for_cuda_and_tpu(preset, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    config = updated(load_config(preset), {"train.precision": "bfloat16", "train.remat": True})
    facts = {
        "classes": ["a", "b"],
        "maps": ["correct", "incorrect", "all"],
        "projection": "equirectangular",
    }
    problem = PROBLEMS[config.problem].problem(config, facts)
    variables = problem.variable_shapes(384)
    stage = problem.stages[0]
    update = optimizer(config.train, 10)
    state = TrainState(
        np.int32(0),
        variables,
        jax.eval_shape(update.init, trained_parameters(problem, stage, variables)),
    )
    step = jax.pmap(
        functools.partial(train_step, problem, stage, update),
        AXIS,
        in_axes=(None, 0),
        out_axes=None,
    )
    batch = jax.tree.map(lambda x: np.stack([x, x]), blank(problem, 1, 384))
    module = jax.export.export(jax.jit(step), platforms=("cuda", "tpu"))(state, batch).mlir_module()
    assert "bf16" in module
    assert "all_reduce" in module


def test_a_run_from_a_newer_release_is_refused(tdattn, objects, tmp_path):
    run = shutil.copytree(objects.run, tmp_path / "run")
    (run / "run.json").write_text(json.dumps({"format": 99}))
    assert "Upgrade" in tdattn("eval", run, status=2).err
