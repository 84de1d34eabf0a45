"""What a launcher's variables make of a job. Only the last test connects, on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import jax
import numpy as np
import pytest

from tdattn_jax.configs.loading import load_config
from tdattn_jax.runs.run import Run
from tdattn_jax.system import cores
from tdattn_jax.system.errors import UserError
from tdattn_jax.training import devices
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.hosts import join_hosts
from tdattn_jax.workflows import evaluate
from tdattn_jax.workflows.schedule import for_devices

THREE_CLIPS = "clip,media,text,split\n" + "".join(f"{name},a.png,,test\n" for name in "abc")
FOUR = {"CUDA_VISIBLE_DEVICES": "4,5,6,7"}


def slurm(per_node, node, task):
    values = {"STEP_NUM_TASKS": 2, "STEP_TASKS_PER_NODE": per_node, "NODEID": node, "LOCALID": task}
    return {f"SLURM_{name}": str(value) for name, value in values.items()}


def joined(variables, count=None):
    """The arguments of `jax.distributed.initialize`, or None if it is not called."""
    with (
        mock.patch.dict(os.environ, variables),
        mock.patch.object(jax.distributed, "initialize") as initialize,
    ):
        join_hosts(None, count, None)
    return initialize.call_args and initialize.call_args.args


@pytest.mark.parametrize(
    ("variables", "gpus"),
    [
        (slurm("1(x2)", 1, 0) | FOUR, [0, 1, 2, 3]),
        (slurm("4(x2)", 1, 3) | FOUR, [3]),
        (slurm("4(x2),2", 2, 1) | FOUR, [2, 3]),
        (slurm("4", 0, 3) | {"CUDA_VISIBLE_DEVICES": "3", "SLURM_GPUS_PER_TASK": "1"}, []),
        (slurm("2", 0, 1) | {"CUDA_VISIBLE_DEVICES": "2,3", "SLURM_GPUS_PER_TASK": "a100:2"}, []),
        (slurm("4", 0, 3) | FOUR | {"SLURM_GPUS_PER_TASK": "1"}, [3]),
        (slurm("4", 0, 3) | FOUR | {"JAX_LOCAL_DEVICE_IDS": "1"}, None),
        ({f"OMPI_COMM_WORLD_{n}": v for n, v in
          (("SIZE", "2"), ("LOCAL_SIZE", "1"), ("LOCAL_RANK", "0"))}, []),
    ],
)  # fmt: skip
def test_the_tasks_of_a_node_divide_all_of_its_gpus(variables, gpus):
    assert joined(variables)[3] == gpus


def test_gpus_that_would_stay_idle_are_refused():
    with pytest.raises(UserError, match="4 GPUs of this node cannot be divided among its 3 tasks"):
        joined(slurm("3", 0, 0) | FOUR)


def test_a_single_host_looks_for_no_cluster():
    tpu = {"JAX_PLATFORMS": "tpu"}
    assert not joined(tpu)
    assert not joined(tpu | {"TPU_WORKER_HOSTNAMES": "localhost"})
    assert not joined(slurm("1", 0, 0) | FOUR | {"SLURM_STEP_NUM_TASKS": "1"})
    assert joined(tpu | {"TPU_WORKER_HOSTNAMES": "first.invalid,second.invalid"})
    assert joined(tpu, count=4)[1] == 4


@pytest.fixture
def gpu(monkeypatch):
    """JAX lists a V100, and computes on the CPU."""
    card = SimpleNamespace(platform="gpu", device_kind="Tesla V100", compute_capability="7.0")
    monkeypatch.setattr(jax, "local_devices", lambda: [card])


def test_a_gpu_that_cannot_convolve_is_refused_before_training(gpu, monkeypatch):
    def fail(*_):
        raise jax.errors.JaxRuntimeError("UNKNOWN: <unknown cudnn status: 5003>")

    assert for_devices(load_config("gaze"), Devices.find()).train.precision == "float32"
    monkeypatch.setattr(devices, "native", fail)
    with pytest.raises(UserError, match=r"V100 cannot run a convolution.*nvidia-cudnn-cu12<9\.11"):
        Devices.find()


def test_several_gpu_hosts_keep_no_compilation_cache(gpu, monkeypatch):
    monkeypatch.setattr(jax, "process_count", lambda: 2)
    monkeypatch.setattr(jax.distributed, "is_initialized", lambda: True)
    with mock.patch.object(jax.config, "update") as update:
        assert Devices.find().hosts == 2
    update.assert_called_once_with("jax_enable_compilation_cache", False)


def test_hosts_that_were_not_joined_are_told_how(monkeypatch):
    monkeypatch.setattr(jax, "process_count", lambda: 4)
    with pytest.raises(UserError, match="--num-processes 4"):
        Devices.find()


@pytest.mark.parametrize(
    ("quota", "asked", "expected"),
    [("max 100000", None, 6), ("250000 100000", None, 3), ("max 100000", "4", 4)],
)
def test_a_job_counts_its_own_cores(tmp_path, monkeypatch, quota, asked, expected):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(6), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", asked or "128")
    assert cores.job_cores() == expected


def test_each_host_evaluates_its_own_clips_of_a_run(folder, monkeypatch):
    run, seen = Run.open(Path("rules")), []
    monkeypatch.setattr(evaluate, "_sequences", lambda run, clips, _: seen.append(clips) or ())
    monkeypatch.setattr(Devices, "gather", lambda self, rows: [rows])
    data = run.open_data(folder(THREE_CLIPS))
    for host in range(2):
        with pytest.raises(UserError, match="no frame"):
            evaluate.evaluate([run], data, "test", Devices((), host, 2))
    assert [[clip.name for clip in own] for own in seen] == [["a", "c"], ["b"]]


def test_two_hosts_score_each_frame_once_and_print_one_report(tdattn, folder, tmp_path):
    looks = "".join(f"{name},p,{30 * n + 120},70\n" for n, name in enumerate("abc"))
    data, maps = folder(THREE_CLIPS, fixations=f"clip,participant,x,y\n{looks}"), tmp_path / "maps"
    maps.mkdir()
    for seed, name in enumerate("abc"):
        np.save(maps / f"{name}.npy", np.random.default_rng(seed).random((10, 20)))
    command = ["eval", "--maps", maps, "--data", data, "--json"]

    with socket.create_server(("127.0.0.1", 0)) as free:
        hosts = "--coordinator", f"127.0.0.1:{free.getsockname()[1]}", "--num-processes", "2"
    line = [sys.executable, "-m", "tdattn_jax", *command, *hosts, "--process-id"]
    pair = [subprocess.Popen([*line, n], stdout=subprocess.PIPE, text=True) for n in "01"]
    first, second = (process.communicate(timeout=300)[0] for process in pair)
    assert [process.returncode for process in pair] == [0, 0]
    together, alone = json.loads(first), json.loads(tdattn(*command).out)
    assert (second, together["frames"]) == ("", 3)
    assert together["metrics"] == pytest.approx(alone["metrics"])
