import configparser
import os
import re
import subprocess
import sys
import typing
from pathlib import Path

from scripts.write_key_tables import pages

ROOT = Path(__file__).parent.parent


def test_every_package_is_listed_for_the_wheel():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    found = {
        ".".join(("tdattn_jax", *file.parent.relative_to(ROOT).parts)).replace(
            "tdattn_jax.tdattn_jax", "tdattn_jax"
        )
        for top in ("tdattn_jax", "configs", "input_pipeline")
        for file in (ROOT / top).rglob("__init__.py")
    }
    assert set(setup["options"]["packages"].split()) == found


def test_the_tables_of_keys_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run make docs"


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_command_offers_every_importer():
    from tdattn_jax.cli.import_ import Format
    from tdattn_jax.data.importers.formats import IMPORTERS

    assert set(typing.get_args(Format)) == {*IMPORTERS, "videos"}


def _modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()


def test_help_needs_no_heavy_import():
    assert not {"jax", "numpy", "pandas"} & set(_modules_after("import tdattn_jax.cli.main"))


def test_steps_checkpoints_and_analysis_need_neither_tensorflow_nor_pyav():
    code = (
        "import tdattn_jax.training.loop, tdattn_jax.inference.model, tdattn_jax.workflows.analyze"
    )
    assert not {"tensorflow", "av", "torch"} & set(_modules_after(code))


def test_a_missing_accelerator_is_an_error(tmp_path, folder):
    command = [
        sys.executable,
        "-m",
        "tdattn_jax",
        "train",
        "gaze",
        "--data",
        folder(),
        "--run",
        tmp_path / "r",
    ]
    ended = subprocess.run(
        command,
        env=os.environ | {"JAX_PLATFORMS": "cuda", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, "no 'cuda' device" in ended.stderr) == (2, True)
