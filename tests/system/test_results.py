"""Results belong to their source and their command."""

import hashlib
import json

import pytest

from tdattn_jax.system.errors import UserError
from tdattn_jax.system.results import Source, new_session_folder, results_folder

MONDAY, TUESDAY = Source("1", "monday.mp4"), Source("2", "tuesday.mp4")


def write(path, files, *owner, **options):
    with results_folder(path, *owner, **options) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)


def held(path):
    return {file.name: file.read_text() for file in path.iterdir() if file.name[0] != "."}


def test_results_are_replaced_for_the_same_source_or_when_asked(tmp_path):
    write(tmp_path, {"a": "1", "stale": "1"}, "predict", MONDAY)
    write(tmp_path, {"a": "2"}, "predict", MONDAY)
    with pytest.raises(UserError, match=r"another source, monday\.mp4.*--replace"):
        write(tmp_path, {"b": "3"}, "predict", TUESDAY)
    assert held(tmp_path) == {"a": "2"}
    write(tmp_path, {"b": "3"}, "predict", TUESDAY, replace=True)
    assert held(tmp_path) == {"b": "3"}


def test_of_two_sources_written_at_once_the_first_to_finish_stays(tmp_path):
    with pytest.raises(UserError), results_folder(tmp_path, "predict", MONDAY) as folder:
        (folder / "a").write_text("monday")
        write(tmp_path, {"a": "tuesday"}, "predict", TUESDAY)
    assert held(tmp_path) == {"a": "tuesday"}


def test_not_even_replace_takes_another_commands_files_or_the_users(tmp_path):
    write(tmp_path, {"a": "analysis"}, "analyze", MONDAY)
    write(tmp_path, {"b": "check"}, "check", MONDAY, replace=True)
    with pytest.raises(UserError, match="results of 'tdattn analyze'"):
        write(tmp_path, {"a": "check"}, "check", MONDAY, replace=True)
    (tmp_path / "b").write_text("mine")
    with pytest.raises(UserError, match="your own work"):
        write(tmp_path, {"b": "check"}, "check", MONDAY, replace=True)
    assert held(tmp_path) == {"a": "analysis", "b": "mine"}


@pytest.mark.parametrize(
    ("file", "command"), [("attention.csv", "predict"), ("analysis.json", "analyze")]
)
def test_the_results_of_version_0_2_are_kept(tmp_path, file, command):
    (tmp_path / file).write_text("old")
    (tmp_path / ".tdattn.json").write_text(json.dumps({file: hashlib.sha256(b"old").hexdigest()}))
    write(tmp_path, {"a.png": "check"}, "check", MONDAY)
    with pytest.raises(UserError, match="--replace"):
        write(tmp_path, {file: "new"}, command, MONDAY)
    assert held(tmp_path) == {file: "old", "a.png": "check"}
    write(tmp_path, {file: "new"}, command, MONDAY, replace=True)
    assert held(tmp_path) == {file: "new", "a.png": "check"}


def test_a_session_gets_a_new_folder_which_nothing_replaces(tmp_path):
    for text in ("first", "second"):
        (new_session_folder(tmp_path / "camera-0") / "a").write_text(text)
    with pytest.raises(UserError, match="live session"):
        write(tmp_path / "camera-0", {"a": "file"}, "predict", MONDAY, replace=True)
    assert {folder.name: held(folder) for folder in tmp_path.iterdir()} == {
        "camera-0": {"a": "first"},
        "camera-0-2": {"a": "second"},
    }
