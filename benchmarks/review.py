"""Times `tdattn review` in Chromium, on a synthetic hour of 720p video with 200 tracks."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import av
import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Page, sync_playwright

from tdattn_jax.media.video import VideoWriter

FPS, FRAMES, TRACKS = 30, 108_000, 200
_GUESS_FRAMES = 45
_UNTIL_DRAWN = """() => {
  window.answered = new Promise((resolve) => addEventListener("pointerup", (event) => {
    const drawn = () => resolve(performance.now() - event.timeStamp);
    new MutationObserver(() => requestAnimationFrame(drawn))
      .observe(document.getElementById("timeline"), { childList: true });
  }, { once: true, capture: true }));
}"""


def write_video(path: Path) -> None:
    """One second of a drifting pattern, whose packets are repeated."""
    cells = np.random.default_rng(0).integers(60, 160, (9, 16, 3), np.uint8)
    pattern, second = cells.repeat(80, 0).repeat(80, 1), path.with_name("second.mp4")
    writer = VideoWriter(second, FPS, quality=35)
    for frame in range(FPS):
        writer.write(np.roll(pattern, 2 * frame, 1), frame / FPS)
    writer.close()
    with av.open(str(second)) as source, av.open(str(path), "w") as hour:
        stream = hour.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(p), p.is_keyframe) for p in source.demux() if p.size]
        for frame in range(FRAMES):
            packet = av.Packet(packets[frame % FPS][0])
            packet.stream, packet.is_keyframe = stream, packets[frame % FPS][1]
            packet.time_base = 1 / source.streams.video[0].guessed_rate
            packet.pts = packet.dts = frame
            hour.mux(packet)


def write_tables(root: Path, in_sight: int) -> None:
    random = np.random.default_rng(0)
    place, frame = np.divmod(np.arange(in_sight * FRAMES), FRAMES)
    track = 1 + np.arange(len(frame)) * TRACKS // len(frame)
    x, y = 20 + place % 10 * 125 + random.random(len(frame)), 100 + place // 10 * 110.25
    corners = {"x1": x, "y1": y, "x2": x + 100, "y2": y + 100}
    boxes = {"clip": "hour", "frame": frame, **corners, "label": "cup", "score": 0.9}
    boxes |= {"object": track, "attended": None}
    pd.DataFrame(boxes).round(2).to_csv(root / "boxes.csv", index=False)

    person = {"clip": "hour", "frame": range(FRAMES), "person": 1, "x1": 400, "y1": 5}
    pd.DataFrame(person | {"x2": 900, "y2": 700}).to_csv(root / "people.csv", index=False)
    starts = np.arange(0, FRAMES, _GUESS_FRAMES)
    guesses = {"clip": "hour", "start_frame": starts, "end_frame": starts + _GUESS_FRAMES - 1}
    guesses["object"] = track[starts + FRAMES * random.integers(in_sight, size=len(starts))]
    guesses["score"] = random.random(len(starts)).round(2)
    pd.DataFrame(guesses).to_csv(root / "guesses.csv", index=False)
    (root / "clips.csv").write_text("clip,media,text\nhour,hour.mp4,sort the cups\n")


def measure(root: Path, page: Page) -> None:
    meter = page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})

    def page_cpu_s() -> float:
        metrics = meter.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    start = time.perf_counter()
    command = [sys.executable, "-m", "tdattn_jax", "review", str(root), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, printed = server.stdout.readline(), time.perf_counter()
            page.goto(address)
            page.locator("#verdict").wait_for()
            shown = time.perf_counter()
            print(f"address after {printed - start:.2f} s, then open in {shown - printed:.2f} s")

            server_cpu_s = sum(psutil.Process(server.pid).cpu_times()[:2])
            print(f"CPU until then: {server_cpu_s:.2f} s server, {page_cpu_s():.2f} s page")

            clicks, work = [], []
            for number in range(20):
                page.get_by_label("Frame").fill(str(frame := 1000 + 5003 * number))
                page.locator(f"#picture[data-frame='{frame}']").wait_for()
                box = page.locator(".box.candidate").nth(number % 2).bounding_box()
                page.evaluate(_UNTIL_DRAWN)
                before = page_cpu_s()
                page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
                clicks.append(page.evaluate("window.answered"))
                work.append(1000 * (page_cpu_s() - before))
            clicked = time.perf_counter()
            page.locator("#saving.saved").wait_for()
            print(
                f"a click is drawn in {median(clicks):.0f} ms (median of 20; at most "
                f"{max(clicks):.0f}), with {median(work):.0f} ms of the page's CPU; the tables are "
                f"written {time.perf_counter() - clicked:.1f} s after the last"
            )
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.review", description=__doc__)
    parser.add_argument("--in-sight", type=int, default=10, help="boxes in each frame")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the data, which is used again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        root = options.keep or Path(folder)
        if not (root / "clips.csv").exists():
            write_video(root / "hour.mp4")
            write_tables(root, options.in_sight)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(options.rounds):
            work = Path(tempfile.mkdtemp(dir=folder))
            for table in root.glob("*.csv"):
                shutil.copy(table, work)
            (work / "hour.mp4").symlink_to(root.resolve() / "hour.mp4")
            page = browser.new_page(viewport={"width": 1366, "height": 680})
            measure(work, page)
            page.close()


if __name__ == "__main__":
    main()
