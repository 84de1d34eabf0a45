"""Who is answered, and with what."""

import configparser
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "headers",
    [
        {"x-key": ""},
        {"x-key": "kez"},
        {"host": "example.org:8000"},
        {"host": "127.0.0.1.example.org"},
        {"origin": "http://example.org"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
    ],
)
def test_only_its_own_page_with_the_key_is_answered(folder, review, headers):
    tab = review(folder())
    edit = {"kind": "describe", "text": "changed"}
    body = {"clip": "v", "generation": tab.status["generation"], "revision": 0, "edit": edit}
    assert tab.http.post("/api/edit", json=body, headers=headers).status_code == 403
    for address in ("/", "/api/folder", "/api/picture?clip=a"):
        assert tab.http.get(address, headers=headers).status_code == 403
        assert tab.http.get(address).status_code == 200
    assert tab.look()["text"] == "watch"


def test_only_listed_media_and_the_pages_own_files_are_served(folder, review):
    tab = review(root := folder("clip,media,text\nv,v.mp4,\nlost,gone.mp4,\n"))
    for clip in ("a.png", str(root / "a.png"), "../data/a.png"):
        assert "has no clip" in tab.http.get("/api/picture", params={"clip": clip}).text
    for address in ("/static/%2e%2e/server.py", "/clips.csv", "/a.png"):
        assert tab.http.get(address).status_code == 404
    assert "gone.mp4 does not exist" in tab.http.get("/api/media?clip=lost").text
    assert "no frame 10" in tab.http.get("/api/picture?clip=v&number=10").text
    assert "2000" in tab.edit("describe", text="x" * 2001, refused=True)


def test_the_command_names_a_missing_folder_and_a_busy_port(tdattn, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)  # They would outlast the test.
    assert "is not a folder" in tdattn("review", tmp_path / "none", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in tdattn("review", tmp_path, "--port", port, status=2).err


def test_every_file_of_the_page_is_listed_for_the_wheel():
    setup, package = configparser.ConfigParser(), ROOT / "tdattn_jax/review"
    setup.read(ROOT / "setup.cfg")
    listed = package.glob(setup["options.package_data"]["tdattn_jax.review"])
    assert {file for file in listed if file.is_file()} == {*(package / "static").rglob("*")}
