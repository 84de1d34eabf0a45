import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers.draft import Options
from tdattn_jax.data.importers.formats import IMPORTERS, import_data
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.system.errors import UserError

CORNERS = ["x1", "y1", "x2", "y2"]
OPENPOSE = {"people": [{"pose_keypoints_2d": [320, 120, 0.9, 320, 240, 0.8] + [0] * 48}]}


def tree(root, files):
    """A pair (height, width) is a picture; a list or a dict is JSON."""
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, tuple):
            write_picture(path, np.full((*content, 3), 200, np.uint8))
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def frames(pattern, numbers, shape):
    return {pattern.format(n): shape for n in numbers}


VIDEO = "Subject1_rgbd_images_taking_food_051"
TOBII = (
    "Recording timestamp\tParticipant name\tPresented Media name\t"
    "Presented Media width\tPresented Media height\t"
    "Presented Media position X (DACSpx)\tPresented Media position Y (DACSpx)\tEye movement type\t"
    "Gaze event duration\tEye movement type index\tFixation point X\tFixation point Y\n"
) + "".join(
    f"{5_000_000 + 50_000 * n}\tAnn\ta.png\t400\t200\t100\t50\t{event}\n"
    for n, event in enumerate(["Saccade\t50\t1\t\t"] + ["Fixation\t150\t7\t300\t100"] * 3)
)
SOURCES = {
    "gazefollow": {
        "test2/0/1.jpg": (100, 200),
        "test_annotations_release.txt": "test2/0/1.jpg,1,0.1,0.2,0.5,0.5,0.3,0.3,0.8,0.9,1,2,3,4",
    },
    "cad120": frames(f"raw_image_224/{VIDEO}/{{:04d}}.png", range(3), (224, 224))
    | {
        "train_list.txt": f"{VIDEO}-0000\n{VIDEO}-0001\n",
        "test_list.txt": "",
        f"attention_annotation/{VIDEO}/{VIDEO}-AttentionBox-0001.txt": "320 240 160 120",
        f"allobjects_annotation_name/{VIDEO}/all_objects_0002.json": [
            ["cup", 160, 120, 320, 240],
            ["box", 0, 0, 0, 0],
            ["bowl", 480, 360, 700, 480],
        ],
        f"skeleton_openpose_json/{VIDEO}/{VIDEO}_000000000001_keypoints.json": OPENPOSE,
        f"CAD120_focusloss_detection/{VIDEO}/0001.json": [["cup", 0, 0, 320, 240, 0.7]],
        "action_annotation/train_list_action_dict.json": {
            f"{VIDEO}-000{n}": a for n, a in enumerate(["null", "null", "moving"])
        },
    },
    "tia": frames("raw_image_224/c01_sweep_floor/7/f{}.jpg", (9, 10), (224, 224))
    | {
        "train_list.txt": "",
        "test_list.txt": "c01_sweep_floor-7-0\n",
        "attention_annotation_name/c01_sweep_floor/7/AttentionBoxes_0001.json": [
            ["broom", 960, 540, 480, 270]
        ],
        "../TIA_backup/focusloss_detection/c01_sweep_floor/7/f10.json": [
            ["broom", 0, 0, 960, 540, 0.9]
        ],
        "action_annotation/action_dict.json": {"c01_sweep_floor-7-1": "sweep"},
    },
    "iqva": frames("frames/12/{}.jpg", (5, 10), (32, 64))
    | frames("maps/12/{}/correct/10.png", ("saliency_map", "fixation"), (8, 16))
    | {
        "question_info.json": [{"qid": 12, "question": "Who?"}],
        "split_info.json": {"12": {"split": "valid", "valid_correctness": True}},
    },
    "coco": {
        "images/a.png": (100, 200),
        "annotations/instances.json": {
            "images": [{"id": 4, "file_name": "a.png"}],
            "categories": [{"id": 1, "name": "=1+1"}],
            "annotations": [
                {
                    "image_id": 4,
                    "category_id": 1,
                    "bbox": [10, 20, 30, 40],
                    "attributes": {"attended": True},
                }
            ],
        },
    },
    "cvat": frames("kitchen/{}.png", range(5), (100, 200))
    | {
        "annotations.xml": """<annotations><meta><task><name>kitchen</name></task></meta>
        <track id="0" label="cup">
        <box frame="0" outside="0" xtl="10" ytl="10" xbr="30" ybr="30">
        <attribute name="attended">true</attribute></box>
        <box frame="2" outside="0" xtl="30" ytl="10" xbr="50" ybr="30">
        <attribute name="attended">false</attribute></box>
        <box frame="3" outside="1" xtl="30" ytl="10" xbr="50" ybr="30"/></track></annotations>"""
    },
    "fixations": {"a.png": (100, 200), "export.tsv": TOBII},
    "something-else": frames("videos/2/000{}.jpg", (1, 2), (100, 200))
    | {
        "annotations.json": {
            "2": [
                {
                    "name": "2/0002.jpg",
                    "labels": [
                        {
                            "box2d": dict(zip(CORNERS, (1, 2, 30, 40), strict=True)),
                            "category": "pen",
                            "standard_category": "0000",
                        }
                    ],
                }
            ]
        }
    },
    "taskvis": {
        "images_all/a.png": (100, 200),
        "images.txt": "imageID\tfilename\n1\ta.png\n",
        "tasks.txt": "imageID\ttask\tquestion\n1\tA\tHow many?\n",
        "tasktypes.txt": "user\t1\nP01\tA\n",
        "labels/a": "1, a_ key (2), 5, 5\n1, a_ key (2), 60, 5\n1, a_ key (2), 60, 80\n",
        "answers.txt": "user\t1\nP01\t0\n",
        "fixations/rec_p01_fix_1.tsv": "t\ti\tx\ty\n16\t1\t41\t35\nDuration\t216\n",
    },
    "osie": {"data/stimuli/1.jpg": (100, 200)},
}
OPTIONS = {"cvat": Options(fps=10), "fixations": Options(mapping="tobii")}


def source(name, root):
    tree(root, SOURCES[name])
    if name == "osie":
        (root / "data/eye").mkdir()
        scanpath = {"fix_x": 20.0, "fix_y": 30.0, "fix_duration": 100}
        savemat(
            root / "data/eye/fixations.mat", {"fixations": {"img": "1.jpg", "subjects": scanpath}}
        )
    return root


def imported(name, root, options=None):
    import_data(
        IMPORTERS[name],
        root,
        data := root.with_name("data"),
        options or OPTIONS.get(name, Options()),
    )
    return DataFolder.open(data).clips[0]


def values(clip, table, *columns):
    return clip.tables[table][list(columns)].to_numpy().tolist()


def test_cad120_with_attention_labels(tmp_path, capsys):
    clip = imported("cad120", source("cad120", tmp_path / "s"))
    assert (clip.text, clip.subject, clip.split) == ("taking food", "Subject1", "train")
    assert values(clip, "boxes", "frame", *CORNERS, "label", "attended") == [
        [1, 56, 56, 112, 112, "cup", 1],
        [1, 168, 168, 224, 224, "bowl", 0],
    ]
    assert values(clip, "poses", "frame", "joint", "x", "y") == [
        [1, "neck", 112, 112],
        [1, "nose", 112, 56],
    ]
    assert values(clip, "steps", "start_frame", "end_frame", "text") == [
        [0, 1, "null"],
        [2, 2, "moving"],
    ]
    assert re.search("(?s)1 boxes reach over.*1 boxes are empty", capsys.readouterr().err)


def test_cad120_as_cornell_released_it(real, tmp_path):
    root = Path(shutil.copytree(real / "cad120", tmp_path / "s"))
    place = "Subject4_rgbd_images/taking_food/0510171810/"
    tree(root, {place + "RGB_1.png": (480, 640), place + "Depth_1.png": (480, 640)})
    for number in range(2, 301):
        shutil.copy(root / place / "RGB_1.png", root / place / f"RGB_{number}.png")
    clip = imported("cad120", root)
    labelled = set(clip.tables["boxes"].dropna(subset="attended")["frame"])
    # The bowl is reached for from frame 125 and has no box until 201; the labels end at 289.
    assert (clip.info.frames, labelled & {123, 124, 199, 200, 288, 289}) == (300, {123, 200, 288})


def test_tia(tmp_path):
    clip = imported("tia", source("tia", tmp_path / "s"))
    assert (clip.text, clip.split) == ("sweep floor", "test")
    assert values(clip, "boxes", "frame", *CORNERS) == [[1, 56, 56, 112, 112]]
    assert values(clip.candidates, "boxes", "frame", "x2", "score") == [[1, 112, 0.9]]
    assert values(clip, "steps", "text") == [["null"], ["sweep"]]


def test_iqva(tmp_path):
    clip = imported("iqva", source("iqva", tmp_path / "s"))
    assert (clip.text, clip.split, clip.fps, clip.projection) == (
        "Who?",
        "val",
        6,
        "equirectangular",
    )
    assert (values(clip, "maps", "frame", "group"), clip.groups) == (
        [[1, "correct"]],
        {"balanced": "1"},
    )


@pytest.mark.parametrize(
    ("name", "table", "columns", "expected"),
    [
        ("coco", "boxes", [*CORNERS, "label", "attended"], [[10, 20, 40, 60, "=1+1", 1]]),
        ("cvat", "boxes", ["frame", "x1", "attended"], [[0, 10, 1], [1, 20, 1], [2, 30, 0]]),
        ("something-else", "boxes", ["frame", "label", "attended"], [[1, "pen", 1]]),
        (
            "fixations",
            "fixations",
            ["participant", "x", "y", "start_ms", "duration_ms"],
            [["Ann", 100, 25, 50, 150]],
        ),
        ("taskvis", "fixations", ["x", "y", "duration_ms", "correct"], [[41, 35, 200, 0]]),
        ("taskvis", "areas", ["area", "points"], [["key", "5 5 60 5 60 80"]]),
        ("osie", "fixations", ["x", "y", "duration_ms"], [[20, 30, 100]]),
    ],
)
def test_a_small_export(tmp_path, name, table, columns, expected):
    assert values(imported(name, source(name, tmp_path / "s")), table, *columns) == expected


@pytest.mark.parametrize(
    ("table", "settings", "expected"),
    [
        ("x,y\n0.25,0.25", ["units=shares", "origin=bottom-left"], [50, 75]),
        ("x,y\n300,250", ["screen=[400,400]"], [150, 75]),
        ("x,y\n250,225", ["screen=[400,400]", "place=centre"], [150, 75]),
        ("x,y\n-2,1", ["units=degrees", "pixels_per_degree=20"], [60, 30]),
        ("x,y\n270,45", ["units=degrees", "projection=equirectangular"], [50, 25]),
        ("x,y,z\n1,1,0", ["units=direction", "z=z", "forward=-z", "up=+y", "right=+x"], [150, 25]),
        ("x,y,duration_ms\n20,30,90\n20,30,90", [], [20, 30]),
    ],
)
def test_units_origins_and_screens(tmp_path, table, settings, expected):
    root = tree(tmp_path / "s", {"a.png": (100, 200), "a.csv": table})
    np.testing.assert_allclose(
        values(imported("fixations", root, Options(settings=settings)), "fixations", "x", "y"),
        [expected],
    )


def test_eyelink_with_answers(tmp_path):
    report = "RECORDING_SESSION_LABEL\timage\tCURRENT_FIX_START\t"
    report += "CURRENT_FIX_DURATION\tCURRENT_FIX_X\tCURRENT_FIX_Y\n"
    report += "s1\tA.PNG\t7\t200\t20,5\t30\ns2\tA.PNG\t9\t100\t.\t.\ns2\tA.PNG\t200\t100\t40\t50\n"
    root = tree(
        tmp_path / "s",
        {
            "a.png": (100, 200),
            "r.xls": report,
            "answers.csv": "Participant;Stimulus;Correct\ns1;a;no\ns2;a;yes",
        },
    )
    clip = imported("fixations", root, Options(mapping="eyelink", answers=root / "answers.csv"))
    assert values(clip, "fixations", "participant", "x", "correct") == [
        ["s1", 20.5, 0],
        ["s2", 40, 1],
    ]


def test_stimuli_and_participants_that_share_a_file_name_stay_apart(tmp_path):
    table = "stimulus,x,y\nindoor/01.png,{0},10\noutdoor/01.png,{0},20\n"
    files = {"indoor/01.png": (100, 200), "outdoor/01.png": (100, 200)}
    files |= {"p1/gaze.csv": table.format(30), "p2/gaze.csv": table.format(40)}
    imported("fixations", tree(tmp_path / "s", files), Options())
    found = {
        clip.media.parent.name: values(clip, "fixations", "participant", "x", "y")
        for clip in DataFolder.open(tmp_path / "data").clips
    }
    assert found == {
        "indoor": [["p1", 30, 10], ["p2", 40, 10]],
        "outdoor": [["p1", 30, 20], ["p2", 40, 20]],
    }


def test_a_column_called_name_stays_a_group(tmp_path):
    media = {"a.png": (100, 200), "clips.csv": "clip,media,text,name\nfirst,a.png,look,Ann\n"}
    root = tree(tmp_path / "s", {"t.csv": "stimulus,x,y\nfirst,30,10\n"})
    clip = imported("fixations", root, Options(tree(tmp_path / "m", media)))
    assert (clip.name, clip.groups) == ("first", {"name": "Ann"})


def test_salient360(real, tmp_path):
    media = tree(tmp_path / "m", {"1_PortoRiverside.png": (100, 200)})
    import_data(
        IMPORTERS["fixations"],
        real / "salient360",
        tmp_path / "d",
        Options(media, mapping="salient360"),
    )
    rows = pd.read_csv(tmp_path / "d/fixations.csv")
    assert list(rows["participant"].value_counts()) == [25, 25]
    np.testing.assert_allclose(
        rows.loc[1, ["x", "y", "start_ms"]].astype(float), [89.2518, 54.3302, 203.9894]
    )


@pytest.mark.parametrize(
    ("script", "data", "clips"),
    [("winograd", "winograd", 96), ("interiors_search", "interiors_search", 90)],
)
def test_the_example_importers(real, tmp_path, script, data, clips):
    example = Path(__file__).parents[2] / "examples" / f"import_{script}.py"
    said = subprocess.run(
        [sys.executable, example, real / data, tmp_path / "d"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert said.stdout == f"{clips} clips\n"


def test_the_search_example_shifts_not_found_trials_back(tmp_path):
    root = tree(tmp_path / "s", {"images/a.png": (768, 1024)})
    looks = {"image_name": "a.png", "t": [5000, 5300], "dur": [200, 200]}
    trials = [
        {"subj": "found", "target_found": 1, "x": [300, 500], "y": [200, 400], **looks},
        {"subj": "missed", "target_found": 0, "x": [396, 1024], "y": [328, 528], **looks},
    ]
    (root / "sinfo_img").mkdir()
    savemat(root / "sinfo_img/1.mat", {"info_per_img": trials})
    example = Path(__file__).parents[2] / "examples" / "import_interiors_search.py"
    subprocess.run([sys.executable, example, root, tmp_path / "d"], check=True)
    rows = pd.read_csv(tmp_path / "d/fixations.csv")
    assert rows[["x", "y", "correct"]].to_numpy().tolist() == [
        [300, 200, 1],
        [500, 400, 1],
        [300, 200, 0],
    ]


def mutated(content, rng):
    start = rng.randrange(len(content) + 1)
    junk = [
        b"",
        b"\0",
        b'"',
        b",",
        b"\n",
        b"-",
        b"1e999",
        b"nan",
        b"9" * 25,
        b"null",
        b"[]",
        b"\xff",
        content[:start],
    ]
    return content[:start] + rng.choice(junk) + content[start + rng.choice([0, 1, 1, 4, 10**6]) :]


@pytest.mark.parametrize("name", IMPORTERS)
def test_a_mutated_source_imports_or_is_refused(tmp_path, name):
    root, rng, refused = source(name, tmp_path / "s"), random.Random(0), 0
    files = sorted(path for path in root.rglob("*") if path.is_file())
    for number in range(40):
        whole = (file := rng.choice(files)).read_bytes()
        file.write_bytes(damaged := mutated(whole, rng))
        (out := tmp_path / str(number)).mkdir()
        try:
            import_data(IMPORTERS[name], root, out / "data", OPTIONS.get(name, Options()))
        except UserError:
            refused += 1
            assert not list(out.iterdir())
        else:
            assert [path.name for path in out.iterdir()] == ["data"]
        assert file.read_bytes() == damaged
        file.write_bytes(whole)
    assert 0 < refused < 40


def test_a_fault_of_the_importer_is_not_blamed_on_the_source(tmp_path):
    def convert(source, draft):
        draft.clip("a", source / "a.png", fps=len(None))

    with pytest.raises(TypeError):
        import_data(convert, source("fixations", tmp_path / "s"), tmp_path / "data", Options())
    assert [path.name for path in tmp_path.iterdir()] == ["s"]


@pytest.mark.parametrize("name", IMPORTERS)
def test_every_import_ends_with_an_account(tmp_path, capsys, name):
    root = source(name, tmp_path / "s")
    import_data(IMPORTERS[name], root, tmp_path / "d", OPTIONS.get(name, Options()))
    said = capsys.readouterr().err
    tables = [file for file in (tmp_path / "d").glob("*.csv") if file.stem != "clips"]
    assert f" read, {sum(len(pd.read_csv(file)) for file in tables)} kept" in said
    assert re.search(r"Columns used: \w.*\nColumns not used: .*\n$", said)


def test_a_mutated_data_folder_opens_or_is_refused(folder):
    tables = {
        "clips": "clip,media,text,split,fps\na,a.png,look,train,\nv,v.mp4,watch,test,\n",
        "boxes": "clip,frame,x1,y1,x2,y2,label,attended\nv,0,10,20,30,40,cup,1\n",
        "poses": "clip,frame,joint,x,y\nv,0,nose,10,20\n",
        "steps": "clip,start_frame,end_frame,text\nv,0,4,reach\n",
        "fixations": "clip,participant,x,y,start_ms,correct\nv,p,20,40,100,1\n",
        "maps": "clip,frame,group,density\na,0,all,a.png\n",
    }
    root, rng, refused = folder(**tables), random.Random(0), 0
    files = sorted(root.iterdir())
    for _ in range(40):
        whole = (file := rng.choice(files)).read_bytes()
        file.write_bytes(mutated(whole, rng))
        try:
            DataFolder.open(root)
        except UserError:
            refused += 1
        file.write_bytes(whole)
    assert 0 < refused < 80
