import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from tdattn_jax.review.server import make_app
from tdattn_jax.review.session import Session
from tdattn_jax.review.views import Views


class Tab:
    """Asks the server as the page does, in this process."""

    def __init__(self, session, clip="v"):
        self.session, self.clip = session, clip
        app = make_app(Views(session), "key")
        self.http = TestClient(app, "http://127.0.0.1:8000", headers={"x-key": "key"})
        self.look()

    def get(self, name, **query):
        answer = self.http.get(f"/api/{name}", params={"clip": self.clip} | query)
        assert answer.is_success, answer.text
        return answer.json()

    def look(self):
        self.status = self.get("status")
        self.state = self.get("state")
        return self.state

    def edit(self, kind, refused=False, **values):
        seen = {"clip": self.clip, "generation": self.status["generation"]}
        if kind in ("undo", "redo"):
            answer = self.http.post("/api/undo", json=seen | {"direction": kind})
        else:
            edit = {"revision": self.state["revision"], "edit": {"kind": kind} | values}
            answer = self.http.post("/api/edit", json=seen | edit)
        assert answer.is_client_error if refused else answer.is_success, answer.text
        if refused:
            return answer.text
        self.state = answer.json()
        return self.state

    def label(self, frame, objects, person="", **more):
        return self.edit("label", frame=frame, objects=objects, person=person, **more)

    def wait_for(self, word="saved"):
        while not (status := self.get("status"))[word]:
            assert word == "writeError" or not status["writeError"], status
            time.sleep(0.01)
        return status

    def episodes(self, kind="labels", person=0):
        return [tuple(each[:3]) for each in self.state["people"][person][kind]]


@pytest.fixture
def review():
    """Opens a folder, or a second tab on a session."""
    with contextlib.ExitStack() as stack:

        def open_tab(on, clip="v"):
            if isinstance(on, Path):
                on = stack.enter_context(contextlib.closing(Session(on)))
            return Tab(on, clip)

        yield open_tab


@pytest.fixture(scope="module")
def browser():
    """Playwright holds this thread's event loop, so it must end before other tests start."""
    if not (program := next(filter(shutil.which, ["chromium", "chromium-browser"]), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which(program), args=["--disable-gpu"]
        )


@pytest.fixture
def page(browser):
    """It fails the test on any script error, and on any request that leaves this machine."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 680}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def serve():
    """Runs the command. Returns its process and the address that it printed."""
    started = []

    def start(data):
        command = [sys.executable, "-m", "tdattn_jax", "review", data, "--no-browser"]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1], started[-1].stdout.readline().strip()

    yield start
    for process in started:
        process.kill()
        process.communicate()
