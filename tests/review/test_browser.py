"""The page in a real browser, and the path from a video to a trained model."""

import itertools
import json
import shlex
import shutil
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from defusedxml import ElementTree
from playwright.sync_api import expect

import tdattn_jax
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.geometry.boxes import iou
from tdattn_jax.media.frames import read_frames
from tdattn_jax.media.pictures import resize
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.perception.sources import Sources
from tdattn_jax.runs.run import Run
from tdattn_jax.scene.candidates import boxes_of
from tests.media.films import encode

CORNERS = ["x1", "y1", "x2", "y2"]
FRAMES, SIZE = 18, (640, 360)
MIDDLE_CUP, RIGHT_CUP = (325, 215), (460, 215)
MARKUP = '<img src=x onerror="document.title=1"> & <b>tea</b>'


@pytest.fixture(scope="module")
def draft(tdattn, real, tmp_path_factory):
    """Of the start of the cups video, in which a hand lowers the left cup."""
    root = tmp_path_factory.mktemp("cups")
    with closing(VideoWriter(root / "videos/02_cups.mp4", 30)) as video:
        for frame in itertools.islice(read_frames(real / "videos/sam2/02_cups.mp4"), FRAMES):
            video.write(resize(frame.rgb, *SIZE[::-1]), frame.index / 30)
    options = "--text", "shuffle the cups", "--objects", "yellow ball"
    tdattn("import", "videos", root / "videos", root / "draft", *options)
    return root / "draft"


def go_to(page, frame):
    page.get_by_label("Frame").fill(str(frame))
    expect(page.locator("#picture")).to_have_attribute("data-frame", str(frame))


def on_screen(page, point, size=SIZE):
    place = page.locator("#picture").bounding_box()
    shares = np.divide(point, size).tolist()
    return place["x"] + shares[0] * place["width"], place["y"] + shares[1] * place["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def labels_shown(page):
    return page.locator(".bar.confirmed")


def wait_until_saved(page):
    expect(page.locator("#saving")).to_have_text("All changes saved")


def test_a_draft_is_corrected_survives_a_kill_and_is_trained_on(
    draft, page, serve, tdattn, tmp_path, monkeypatch
):
    data = shutil.copytree(draft, tmp_path / "my cups")
    server, address = serve(data)
    page.goto(address)
    expect(page.locator("#verdict")).to_contain_text("not labelled")
    page.keyboard.press("Space")
    expect(page.locator("#picture")).to_have_attribute("data-frame", str(FRAMES - 1))

    go_to(page, 3)
    page.mouse.click(*on_screen(page, MIDDLE_CUP))
    expect(page.locator(".box.confirmed")).to_have_count(1)
    go_to(page, 8)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("n")
    expect(labels_shown(page).last).to_have_text("nothing")
    go_to(page, 12)
    drag(page, on_screen(page, (20, 40)), on_screen(page, (80, 110)))
    page.get_by_label("Name", exact=True).fill("bush")
    page.keyboard.press("Enter")
    expect(page.locator(".box.confirmed")).to_contain_text("bush")
    go_to(page, 15)
    page.mouse.click(*on_screen(page, RIGHT_CUP))
    expect(labels_shown(page)).to_have_count(4)
    page.keyboard.press("Control+z")
    expect(labels_shown(page)).to_have_count(3)
    bar = labels_shown(page).first.bounding_box()  # Frames 3 to 8: half of it is three frames.
    x, y = bar["x"] + bar["width"], bar["y"] + 10
    drag(page, (x - 3, y), (x - bar["width"] / 2, y))
    go_to(page, 6)
    expect(page.locator("#verdict")).to_contain_text("✓ nothing")
    page.get_by_label("Subject").fill(MARKUP)
    with page.expect_response("**/api/edit"):
        page.keyboard.press("Enter")
    before = labels_shown(page).all_text_contents()

    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")
    server, address = serve(data)
    page.goto(address)
    expect(labels_shown(page)).to_have_text(before)
    expect(page.get_by_label("Subject")).to_have_value(MARKUP)
    page.get_by_role("button", name="Finish").click()
    program, *arguments = shlex.split(page.locator("dialog code").inner_text())

    monkeypatch.chdir(tmp_path)
    assert (program, arguments[:4]) == ("tdattn", ["train", "objects", "--init", "objects-base"])
    tdattn(*arguments, "--devices", 1, "--set", "train.steps=1")
    from tdattn_jax.input_pipeline.batches import SequenceReader
    from tdattn_jax.input_pipeline.records import Records

    records = Records(Run.open(tmp_path / arguments[-1]).problem, DataFolder.open(data))
    ((_, examples),) = SequenceReader(records.features, records.sequences("train"))
    found = {int(e["frame"]): e["attended"][0] * (SIZE * 2) for e in examples if e["labelled"]}
    assert sorted(found) == [3, 6, 9, 12, 15]
    assert (found[3][:2] < MIDDLE_CUP).all() and (found[3][2:] > MIDDLE_CUP).all()
    assert not found[6].any() and not found[9].any()
    np.testing.assert_allclose([found[12], found[15]], [(20, 40, 80, 110)] * 2, atol=4)


def test_the_route_through_cvat_takes_no_guess_for_a_label(draft, tdattn, tmp_path):
    drafted, export = pd.read_csv(draft / "boxes.csv"), tmp_path / "02_cups.xml"
    assert {"cups", "yellow ball"} <= {*drafted["label"]} and drafted["attended"].isna().all()
    assert len(pd.read_csv(draft / "people.csv")) and drafted["guess"].any()
    said = tdattn("train", "objects", "--data", draft, "--run", tmp_path / "r", status=2)
    assert "no labels" in said.err

    def imported(name, *options):
        tdattn("import", "cvat", export, tmp_path / name, "--media", draft, *options)
        return DataFolder.open(tmp_path / name)

    shutil.copy(draft / "cvat/02_cups.xml", export)
    assert len(ElementTree.parse(export).findall("track/box")) < len(drafted) / 4
    assert not Labels(imported("untouched").clips[0]).frames
    imported("guessed", "--accept-guesses")
    scored = tdattn("eval", "rules", "--data", tmp_path / "guessed", "--split", "train", "--json")
    assert json.loads(scored.out)["notes"]["labels"] == "a model's guesses in 1 of 1 clips"

    export.write_text(export.read_text().replace(">true<", ">false<", 1))
    (clip,) = imported("corrected").clips
    corrected, same = pd.read_csv(tmp_path / "corrected/boxes.csv"), ["frame", "label", "object"]
    pd.testing.assert_frame_equal(corrected[same], drafted[same])
    assert iou(corrected[CORNERS].to_numpy(), drafted[CORNERS].to_numpy()).diagonal().min() > 0.7
    assert 0 < corrected["attended"].sum() < drafted["guess"].sum()
    assert (clip.text, Labels(clip).attenders) == ("shuffle the cups", ["1"])


def test_boxes_sit_on_their_frame_in_a_rotated_hevc_video_of_uneven_rate(page, serve, tmp_path):
    """A white square is somewhere else in each frame. The table has its upright place."""
    corners = [(8 + 24 * (n % 3), 8 + 24 * (n // 3)) for n in range(15)]
    upright = [np.zeros((128, 80, 3), np.uint8) for _ in corners]
    for pixels, (x, y) in zip(upright, corners, strict=True):
        pixels[y : y + 16, x : x + 16] = 255
    encode(
        tmp_path / "phone.mov",
        [np.rot90(pixels, -1) for pixels in upright],
        np.cumsum([0] + [17, 400, 33] * 5).tolist(),
        "libx265",
        set_up=lambda stream: stream.set_display_rotation(90),
        **{"x265-params": "keyint=4:log-level=none:pools=1"},
    )
    rows = (f"v,{n},{x},{y},{x + 16},{y + 16},square,1,\n" for n, (x, y) in enumerate(corners))
    (tmp_path / "boxes.csv").write_text(
        "clip,frame,x1,y1,x2,y2,label,object,attended\n" + "".join(rows)
    )
    page.goto(serve(tmp_path)[1])
    expect(page.locator("#message")).to_contain_text("nothing to review yet")
    (tmp_path / "clips.csv").write_text("clip,media\nv,phone.mov\n")
    expect(page.locator("#message")).to_contain_text("lacks the column text")
    (tmp_path / "clips.csv").write_text("clip,media,text\nv,phone.mov,\n")

    for frame in (14, 5, 4, 0, 9):
        go_to(page, frame)
        box = page.locator(".box").bounding_box()
        picture = page.locator("#picture").bounding_box()
        x = (box["x"] + box["width"] / 2 - picture["x"]) / picture["width"] * 80
        y = (box["y"] + box["height"] / 2 - picture["y"]) / picture["height"] * 128
        np.testing.assert_allclose((x, y), np.add(corners[frame], 8), atol=1)
        read = "(canvas, [x, y]) => canvas.getContext('2d').getImageData(x, y, 1, 1).data[0]"
        assert page.locator("canvas").evaluate(read, [x, y]) > 200


def test_areas_are_drawn_on_a_stimulus_with_its_gaze(folder, page, serve):
    root = folder(
        "clip,media,text\n<b>a</b>,a.png,look\n",
        fixations="clip,participant,x,y\n<b>a</b>,<i>p</i>,30,30\n<b>a</b>,q,150,80\n<b>a</b>,q,0,0\n",
    )
    page.goto(serve(root)[1])
    expect(page.locator("circle.gaze")).to_have_count(2)
    drag(page, on_screen(page, (10, 20), (200, 100)), on_screen(page, (60, 70), (200, 100)))
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".box.named")).to_have_text(MARKUP)
    page.keyboard.press("p")
    for corner in ((100, 50), (190, 50), (150, 95)):
        page.mouse.click(*on_screen(page, corner, (200, 100)))
    page.keyboard.press("Enter")
    page.get_by_label("Name", exact=True).fill("legend")
    page.get_by_label("Until (ms)").fill("800")
    page.keyboard.press("Enter")
    expect(page.locator(".box.named")).to_have_count(2)
    page.mouse.click(*on_screen(page, (30, 40), (200, 100)))
    with page.expect_response("**/api/edit"):
        drag(page, on_screen(page, (60, 70), (200, 100)), on_screen(page, (80, 90), (200, 100)))
    wait_until_saved(page)

    areas = DataFolder.open(root).clips[0].tables["areas"]
    assert areas["area"].tolist() == [MARKUP, "legend"]
    np.testing.assert_allclose(areas[CORNERS], [(10, 20, 80, 90), (100, 50, 190, 95)], atol=0.5)
    assert (len(areas["points"].iloc[1].split()), areas["end_ms"].iloc[1]) == (6, 800)
    assert page.locator("b, img[src=x], i:not(:empty)").count() == 0


def test_training_sees_drafted_objects_as_the_detector_did(draft):
    (clip,) = DataFolder.open(draft).clips
    drafted = Sources(clip).at(0).candidates
    detected = next(tdattn_jax.load("objects-base").predict(clip.media, clip.text)).candidates
    overlaps = iou(boxes_of(drafted), boxes_of(detected))
    twins = [(drafted[row], detected[column]) for row, column in np.argwhere(overlaps > 0.95)]
    assert len(twins) >= 3
    assert min(ours.embedding @ theirs.embedding for ours, theirs in twins) > 0.85
