import functools
import http.server
import json
import runpy
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from PIL import Image

import tdattn_jax
from tdattn_jax.inference.runner import Runner
from tdattn_jax.media.frames import read_frames
from tdattn_jax.perception.sources import Sources

BARE = "--boxes", "none", "--poses", "none"


@pytest.fixture(scope="module")
def model(objects):
    return tdattn_jax.load(objects.run)


def test_eval_scores_what_predict_writes(tdattn, objects, tmp_path):
    report = json.loads(tdattn("eval", objects.run, "--json").out)
    assert {"random_candidate", "nearest_wrist", "most_attended_label", "rules"} <= report[
        "baselines"
    ].keys()
    assert report["baselines"]["random_candidate"]["box_accuracy"] == pytest.approx(
        0.2 * (1 - 2 / report["frames"])
    )
    tdattn("predict", objects.run, "--data", objects.data, "--out", tmp_path, "--maps")
    rows = pd.read_csv(tmp_path / "clip0001/attention.csv")
    truth = pd.read_csv(objects.data / "boxes.csv")
    wanted = (
        truth.query("clip == 'clip0001' and attended == 1")
        .set_index("frame")["label"]
        .reindex(rows["frame"])
    )
    right = rows["label"].fillna("").to_numpy() == wanted.fillna("").to_numpy()
    assert report["metrics"]["box_accuracy"] == pytest.approx(right.mean())
    assert Image.open(tmp_path / "clip0001/maps/attention/000003.png").mode == "I;16"
    assert (
        len(list(read_frames(tmp_path / "clip0001/overlay.mp4"))) == len(rows) == report["frames"]
    )


def test_a_stream_equals_predict_and_neither_reads_the_labels(model, objects, tmp_path):
    clip = model.run.open_data().split("test")[0]
    clip.tables["boxes"].drop(columns="attended")[::-1].to_csv(tmp_path / "b.csv", index=False)
    sources, stream = Sources(clip), model.stream(clip.text)
    results = model.predict(
        clip.media, clip.text, boxes=tmp_path / "b.csv", poses=poses_of(clip, tmp_path)
    )
    for frame, result in zip(read_frames(clip.media), results, strict=True):
        given = sources.at(frame.index)
        boxes = [(*each.box, each.label) for each in given.candidates]
        live = stream.step(frame.rgb, frame.time_s, boxes=boxes, pose=given.poses)
        np.testing.assert_allclose(live.maps["attention"], result.maps["attention"], atol=1e-4)
        assert (live.label, live.box) == (result.label, result.box)
        assert stream.step(frame.rgb, frame.time_s + 0.03) is live


def poses_of(clip, folder):
    clip.tables["poses"].to_csv(folder / "p.csv", index=False)
    return folder / "p.csv"


def test_a_moved_run_predicts_the_same_in_a_new_process_without_tensorflow(
    model, objects, tmp_path
):
    run, video = shutil.copytree(objects.run, tmp_path / "moved"), objects.data / "videos/0001.mp4"
    (run / "run.json").write_text(
        (run / "run.json").read_text().replace(str(objects.data), "/gone")
    )
    script = f"""import sys, numpy, tdattn_jax
results = tdattn_jax.load("moved").predict("{video}", "make tea", boxes="none", poses="none")
numpy.save("maps.npy", [result.maps["attention"] for result in results])
assert "tensorflow" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = [
        r.maps["attention"] for r in model.predict(video, "make tea", boxes="none", poses="none")
    ]
    np.testing.assert_array_equal(np.load(tmp_path / "maps.npy"), expected)


def test_a_broken_video_keeps_its_rows_and_stops_no_other(tdattn, objects, tmp_path):
    video, out = objects.data / "videos/0001.mp4", tmp_path / "out"
    (tmp_path / "cut.mp4").write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    (tmp_path / "junk.mp4").write_text("junk")
    said = tdattn("predict", objects.run, tmp_path, video, "--out", out, *BARE, status=2).err
    assert ("breaks off after" in said, "junk.mp4" in said, "only on synthetic" in said) == (
        True,
    ) * 3
    assert (
        0
        < len(pd.read_csv(out / "cut/attention.csv"))
        < len(pd.read_csv(out / "0001/attention.csv"))
    )
    assert not (out / "junk").exists()


def test_users_text_and_files_are_safe(tdattn, gaze, tmp_path):
    data, out = shutil.copytree(gaze.data, tmp_path / "data"), tmp_path / "deep" / "out"
    for name in ("clips.csv", "fixations.csv"):
        text = (data / name).read_text().replace("clip0002", "../x")
        (data / name).write_text(text.replace("?", "<script>$\\x$"))
    tdattn("predict", gaze.run, "--data", data, "--out", out, "--maps")
    assert list(out.parent.iterdir()) == [out]
    (table,) = out.glob("*x/attention.csv")
    assert list(pd.read_csv(table)["map"][:3]) == ["correct", "incorrect", "all"]
    table.write_text("mine")
    assert (
        "your own work" in tdattn("predict", gaze.run, "--data", data, "--out", out, status=2).err
    )
    assert table.read_text() == "mine"
    assert (
        "holds other files"
        in tdattn("predict", gaze.run, "--data", data, "--out", data, status=2).err
    )
    tdattn("eval", gaze.run, "--data", data, "--report", tmp_path / "r.html")
    assert (
        "<script>" in (page := (tmp_path / "r.html").read_text()),
        "&lt;script&gt;" in page,
    ) == (False, True)


def test_a_stream_address_is_read_and_its_secrets_are_not_written(tdattn, gaze, tmp_path):
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=gaze.data / "videos"
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://me:secret@127.0.0.1:{server.server_port}"
        said = tdattn("predict", gaze.run, f"{address}/0001.mp4", "--out", tmp_path)
        refused = tdattn("predict", gaze.run, f"{address}/gone.mp4", "--out", tmp_path, status=2)
        server.shutdown()
    assert len(pd.read_csv(tmp_path / "stream-127.0.0.1/attention.csv")) == 12 * 3
    assert "secret" not in said.out + said.err + refused.err


@pytest.mark.parametrize("problem", ["objects", "gaze"])
def test_the_exported_step_matches_over_a_long_stream(
    tdattn, request, tmp_path, problem, monkeypatch, capsys
):
    study, file, text = request.getfixturevalue(problem), tmp_path / "m.onnx", "Where is the cup?"
    command = [sys.executable, "-m", "tdattn_jax", "export", study.run, file, "--text", text]
    subprocess.run(command, check=True)  # The converter patches JAX for the rest of a process.
    model, session = tdattn_jax.load(study.run), onnxruntime.InferenceSession(file)
    convolutions = (node for node in onnx.load(file).graph.node if node.op_type == "Conv")
    strides = (a.ints for node in convolutions for a in node.attribute if a.name == "strides")
    assert set(map(len, strides)) == {2}  # OpenVINO loads none over four axes.
    vector = json.loads(session.get_modelmeta().custom_metadata_map["texts"])[text]
    state = {
        i.name: np.zeros(i.shape, np.float32) for i in session.get_inputs() if "state" in i.name
    }
    clip, memory = model.run.open_data().clips[0], None
    examples = list(next(model.problem.sequences(clip))) * 3
    runner = Runner(model.problem, model.run.sentences)
    for place, example in enumerate(examples[:30]):
        ((expected,),), memory = runner(
            model.variables, [[(place, example | {"text": text})]], 1, memory
        )
        inputs = example | {"text": vector, "subtask": np.zeros(384)}
        feed = {n: np.array(inputs[n], model.problem.fields[n].dtype) for n in model.problem.inputs}
        feed = {i.name: (feed | state)[i.name] for i in session.get_inputs()}
        found = dict(
            zip([o.name for o in session.get_outputs()], session.run(None, feed), strict=True)
        )
        state = {name: found[f"next_{name}"] for name in state}
        for name, values in expected.items():
            np.testing.assert_allclose(found[name], values, atol=1e-3 * min(1, abs(values).max()))
    monkeypatch.setattr(sys, "argv", ["", str(file), str(clip.media), text])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/run_onnx.py"))
    assert capsys.readouterr().out.count("x = ") == clip.info.frames
    assert "already exists" in tdattn("export", study.run, file, status=2).err


def test_a_model_of_pictures_sees_each_frame_of_a_video_alone():
    frames = np.random.default_rng(0).integers(256, size=(2, 60, 80, 3), dtype=np.uint8)
    stream = tdattn_jax.load("saliency").stream()
    first, other, again = (stream.step(rgb).maps["all"] for rgb in frames[[0, 1, 0]])
    np.testing.assert_array_equal(again, first)
    assert not np.allclose(other, first)


def test_one_broken_photo_stops_no_other(tdattn, gaze, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    (photos / "a.jpg").write_text("cut")
    for width in (40, 50):
        Image.new("RGB", (width, 30)).save(photos / f"{width}.png")
    assert "a.jpg" in tdattn("predict", gaze.run, photos, "--out", tmp_path / "o", status=2).err
    assert len(list(tmp_path.glob("o/*/attention.csv"))) == 2


def test_boxes_and_poses_of_one_clip_fit_any_file(tdattn, objects, folder, tmp_path):
    root = folder(
        boxes="clip,frame,x1,y1,x2,y2,label,score\nx,0,10,10,50,50,cup,0.5\n",
        poses="clip,frame,joint,x,y,person\nx,0,nose,20,20,ann\n",
    )
    given = "--boxes", root / "boxes.csv", "--poses", root / "poses.csv", "--min-score", 0.4
    tdattn("predict", objects.run, root / "a.png", "--out", tmp_path / "o", *given)
    assert pd.read_csv(tmp_path / "o/a/attention.csv")["person"].item() == "ann"


def test_an_unreadable_file_stops_no_other_and_gives_it_no_boxes(tdattn, folder, tmp_path):
    root = folder(boxes="clip,frame,x1,y1,x2,y2,label\njunk,0,10,10,50,50,cup\n")
    (root / "junk.mp4").write_text("junk")
    command = "predict", "rules", root / "junk.mp4", root / "a.png", "--out", tmp_path / "o"
    said = tdattn(*command, "--boxes", root / "boxes.csv", "--poses", "none", status=2).err
    assert said.count("junk.mp4") == 1
    assert pd.read_csv(tmp_path / "o/a/attention.csv")["label"].isna().all()
    with pytest.raises(tdattn_jax.UserError, match=r"junk\.mp4"):
        tdattn_jax.load("rules").predict(root / "junk.mp4", boxes=root / "boxes.csv")
