"""Runs the manual's `sh` and `python` blocks, and parses the commands in its other blocks."""

import itertools
import re
import shlex
from contextlib import closing
from pathlib import Path

import typer

from tdattn_jax.cli.main import app
from tdattn_jax.configs.loading import load_config
from tdattn_jax.data.importers.mapping import load_layouts
from tdattn_jax.media.frames import read_frames
from tdattn_jax.media.video import VideoWriter

ROOT = Path(__file__).parent.parent
PAGES = sorted(
    [ROOT / "README.md", *ROOT.glob("docs/*.md")], key=lambda page: page.stem != "training"
)


def blocks(language):
    return [
        block
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
    ]


def commands(block):
    lines = re.findall(r"\btdattn ([a-z]+ .*)", block.replace("\\\n", " "))
    return [
        shlex.split(line.rstrip("'"), comments=True)
        for line in lines
        if not re.search(r" \[-|FORMAT", line)
    ]


def test_the_examples_run(tdattn, real, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(VideoWriter(tmp_path / "video.mp4", 30)) as video:
        for frame in itertools.islice(read_frames(real / "videos/sam2/02_cups.mp4"), 4):
            video.write(frame.rgb, frame.time_s)
    for block in blocks("sh"):
        for command in commands(block):
            tdattn(*command)
    for block in blocks("python"):
        exec(block, {})
    assert (tmp_path / "out/video/overlay.mp4").exists()
    assert (tmp_path / "runs/demo/report-test.html").exists()


def test_the_other_commands_are_well_formed(tmp_path):
    group = typer.main.get_command(app)
    found = [command for block in blocks("text") for command in commands(block)]
    assert len(found) > 15
    for name, *arguments in found:
        given = group.commands[name].make_context(name, arguments).params
        if name == "import":
            load_layouts(given["mapping"], given["settings"] or ())
        elif "preset" in given:
            load_config(given["preset"], given["settings"] or ())
    for block in blocks("toml"):
        (tmp_path / "c.toml").write_text(block)
        load_config(tmp_path / "c.toml")
