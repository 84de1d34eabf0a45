"""What a user sees on real footage. Each video is cut to a few seconds."""

import itertools
import json
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import tdattn_jax
from tdattn_jax.configs.objects import DETECTOR
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.geometry import boxes
from tdattn_jax.media.frames import read_frames, sample
from tdattn_jax.media.pictures import read_picture, resize
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.perception.detection import detect
from tdattn_jax.perception.key_frame_detection import best_detections
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.scene.candidates import boxes_of

CORNERS = ["x1", "y1", "x2", "y2"]


@pytest.fixture(scope="module")
def rules():
    return tdattn_jax.load("rules")


def excerpt(source, path, start, count):
    with closing(VideoWriter(path, 10)) as video:
        for n, frame in enumerate(
            itertools.islice(sample(read_frames(source), 10), start, start + count)
        ):
            video.write(resize(frame.rgb, 360, 640), n / 10)
    return path


def test_three_cups_have_three_identities_and_a_hand_holds_one(tdattn, real, tmp_path):
    video = excerpt(real / "videos/sam2/02_cups.mp4", tmp_path / "cups.mp4", 9, 8)
    tdattn("predict", "rules", video, "--objects", "red cup", "--out", tmp_path / "o")
    seen, hands, rows = (
        pd.read_csv(tmp_path / f"o/cups/{n}.csv") for n in ("candidates", "hands", "attention")
    )
    cups = set(seen.query("label == 'red cup' and y1 > 120 and x2 - x1 < 120")["object"])
    assert (len(cups), set(rows["person"]), set(rows["object"]) <= cups) == (3, {1}, True)
    assert hands["object"].isin(cups).mean() > 0.5


def test_a_table_top_has_hands_with_landmarks_and_blocks(rules, real):
    frame = next(itertools.islice(read_frames(real / "videos/sam2/03_blocks.mp4"), 150, None))
    result = rules.stream(wait=True).step(frame.rgb)
    assert [hand.landmarks.shape for hand in result.hands] == [(21, 2)] * 2
    assert {hand.side for hand in result.hands} == {"left", "right"}
    assert (len(result.people), result.people[0].pose.any()) == (1, False)
    assert (boxes.side(boxes_of(result.candidates)) < 130).sum() >= 10


def test_an_empty_room_attends_to_nothing_and_a_back_is_a_person(tdattn, rules, real, tmp_path):
    source = real / "videos/intel/one-by-one-person-detection.mp4"
    tdattn("predict", "rules", excerpt(source, tmp_path / "a.mp4", 0, 5), "--out", tmp_path / "o")
    rows = pd.read_csv(tmp_path / "o/a/attention.csv")
    assert (len(rows), rows[["person", "label", *CORNERS]].isna().all(axis=None)) == (5, True)
    assert pd.read_csv(tmp_path / "o/a/episodes.csv").empty

    behind = next(itertools.islice(read_frames(source), 125, None)).rgb
    (person,) = rules.stream(wait=True).step(behind).people
    assert (person.face, 380 < person.person_box[0] < person.person_box[2] < 560) == (None, True)


def test_faces_point_where_they_are_turned_and_given_people_alone_get_rows(rules, real, tmp_path):
    photo = sorted(real.glob("videos/attention_target/frames/*"))[0]
    rgb, stream = read_picture(photo), rules.stream(wait=True)
    cook = max(stream.step(rgb).people[:2], key=lambda person: person.person_box[0])
    x, y, z = cook.face.direction  # He looks down at his hands, to the picture's left.
    assert (x < -0.2, y > 0.1, z < 0) == (True, True, True)

    corners = ",".join(map(str, cook.person_box))
    (tmp_path / "p.csv").write_text(f"frame,person,x1,y1,x2,y2\n0,cook,{corners}\n")
    (result,) = rules.predict(photo, people=tmp_path / "p.csv")
    (only,) = result.people
    assert (only.person, len(only.hands), only.pose.any()) == ("cook", 2, True)
    assert sum(each.label == "person" for each in result.candidates) >= 2
    assert result.candidates[0].embedding.shape == (512,)


def test_every_path_sees_the_same_scenes_and_no_label(tdattn, rules, real, tmp_path):
    video = excerpt(real / "videos/intel/bottle-detection.mp4", tmp_path / "v.mp4", 58, 3)
    (tmp_path / "clips.csv").write_text("clip,media,text,split\nv,v.mp4,take a bottle,test\n")
    answers = "".join(f"v,{frame},11,12,113,114,secret,1\n" for frame in range(3))
    (tmp_path / "boxes.csv").write_text(f"clip,frame,x1,y1,x2,y2,label,attended\n{answers}")

    def described(candidates):
        return [(each.id, each.label, each.box) for each in candidates]

    predicted = list(rules.predict(video, "take a bottle"))
    wanted = [described(result.candidates) for result in predicted]
    assert all(sum(label == "bottle" for _, label, _ in frame) == 3 for frame in wanted)
    stream = rules.stream("take a bottle", wait=True)
    assert [
        described(stream.step(f.rgb, f.time_s).candidates) for f in read_frames(video)
    ] == wanted
    (clip,) = DataFolder.open(tmp_path).clips
    scored = next(rules.problem.sequences(clip))
    assert [described(example["scene"].candidates) for example in scored] == wanted

    tdattn("predict", "rules", "--data", tmp_path, "--out", tmp_path / "o")
    assert "secret" not in (tmp_path / "o/v/candidates.csv").read_text()
    written = pd.read_csv(tmp_path / "o/v/attention.csv", dtype={"person": str})
    pd.testing.assert_frame_equal(
        tdattn_jax.to_frame(predicted), written, atol=1e-4, check_dtype=False
    )
    assert json.loads(json.dumps(predicted[-1].to_dict()))["people"][0]["hands"]


def test_the_touched_object_is_among_the_candidates(rules, real):
    found = []
    for clip in DataFolder.open(real / "osie_touched").split("val")[:10]:
        (scene,) = scenes(clip, rules.problem.needs)
        overlaps = boxes.iou(boxes_of(scene.candidates), boxes_of(Labels(clip).boxes(0)))
        found.append(len(scene.candidates) <= 30 and overlaps.max() >= 0.5)
    assert np.mean(found) >= 0.8


def test_a_wide_frame_in_its_own_shape_shows_the_same_bottles(real):
    rgb = next(read_frames(real / "videos/intel/bottle-detection.mp4")).rgb

    def bottles(keep_shape):
        found = best_detections(detect(rgb, DETECTOR, (768, 768), keep_shape=keep_shape), ())
        return boxes_of(each for each in found if each.label == "bottle" and each.score > 0.95)

    overlaps = boxes.iou(bottles(True), bottles(False))
    assert (overlaps.shape, overlaps.max(1).min() > 0.8) == ((3, 3), True)


def test_a_given_box_of_a_hand_shows_who_is_there_and_is_not_the_answer(rules):
    given = [(20, 40, 120, 140, "Left hand"), (100, 60, 170, 130, "cup"), (400, 0, 470, 70, "jar")]
    result = rules.stream().step(np.zeros((240, 480, 3), np.uint8), boxes=given)
    assert (result.label, [hand.object for hand in result.hands]) == ("cup", [result.object])
