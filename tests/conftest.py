import contextlib
import importlib.metadata
import io
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from tdattn_jax.cli.process import set_up_environment
from tdattn_jax.cli.quiet import quiet_libraries
from tdattn_jax.system.logs import log_to_console

os.environ["JAX_NUM_CPU_DEVICES"] = "2"
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["TDATTN_PRECISION"] = "float32"  # On any processor. The tests of bfloat16 ask for it.
CACHE = Path(__file__).parents[1] / ".pytest_cache"  # Workers and later runs share it.
os.environ["TDATTN_TRACE_CACHE"] = str(CACHE / "traced")
os.environ["JAX_COMPILATION_CACHE_DIR"] = str(CACHE / "compiled")
set_up_environment()
quiet_libraries()
log_to_console()
os.environ["XLA_FLAGS"] += " --xla_backend_optimization_level=0"  # Compiling is most of the time.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

TINY = """
extends = "{}"
data = {{ size = [64, {}], clip_length = 4 }}
model = {{ width = 16{} }}
[train]
steps = 12
batch_size = 2
log_every = 1
eval_every = 6
checkpoint_every = 2
optimizer = "adam"
"""


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def run_cli(*arguments, status=0):
    """In this process, so that imports and compilations are shared."""
    from tdattn_jax.cli.main import run

    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["tdattn", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        run()
    assert ended.value.code == status, err.getvalue()
    return Outcome(ended.value.code, out.getvalue(), err.getvalue())


@pytest.fixture(scope="session")
def tdattn():
    return run_cli


@pytest.fixture(scope="session")
def real():
    """Public data that is not part of the repository; docs/architecture.md lists it."""
    root = Path(os.environ.get("TDATTN_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not root.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no real data in {root}")
    return root


@pytest.fixture(scope="session")
def text_reader(tmp_path_factory):
    """A folder for `--text-reader`, from the copy of PP-OCRv6 in the `rapidocr` wheel."""
    import onnxruntime
    import yaml

    wheel, root = importlib.metadata.distribution("rapidocr"), tmp_path_factory.mktemp("reader")
    for part in ("det", "rec"):
        (root / part).mkdir()
        model = wheel.locate_file(f"rapidocr/models/PP-OCRv6_{part}_small.onnx")
        (root / part / "inference.onnx").symlink_to(model)
    about = onnxruntime.InferenceSession(root / "rec/inference.onnx").get_modelmeta()
    listed = {"character_dict": about.custom_metadata_map["character"].splitlines()}
    (root / "rec/inference.yml").write_text(yaml.dump({"PostProcess": listed}, Dumper=yaml.CDumper))
    return str(root)


@dataclass
class Study:
    preset: Path
    data: Path
    run: Path

    def command(self, run, *more):
        return ["train", self.preset, "--data", self.data, "--run", run, *more]


def _study(factory, problem, width):
    root = factory.mktemp(problem)
    study = Study(root / "tiny.toml", root / "data", root / "run")
    study.preset.write_text(TINY.format(problem, width, ", cues = []" * (problem == "gaze")))
    run_cli("synth", problem, study.data, "--clips", 8)
    run_cli(*study.command(study.run, "--devices", 2))
    return study


@pytest.fixture(scope="session")
def objects(tmp_path_factory):
    return _study(tmp_path_factory, "objects", 64)


@pytest.fixture(scope="session")
def gaze(tmp_path_factory):
    return _study(tmp_path_factory, "gaze", 128)


@pytest.fixture
def folder(tmp_path):
    """Writes a data folder from tables' texts. It has a 200×100 picture and a 10-frame video."""
    import numpy as np

    from tdattn_jax.media.pictures import write_picture
    from tdattn_jax.media.video import VideoWriter

    root, pixels = tmp_path / "data", np.full((100, 200, 3), 128, np.uint8)
    write_picture(root / "a.png", pixels)
    with contextlib.closing(VideoWriter(root / "v.mp4", 10)) as video:
        for frame in range(10):
            video.write(pixels, frame / 10)

    def write(clips="clip,media,text,split\na,a.png,look,train\nv,v.mp4,watch,test\n", **tables):
        for name, text in {"clips": clips, **tables}.items():
            (root / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return root

    return write
