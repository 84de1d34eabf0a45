import shutil

FIXATIONS = "clip,participant,x,y,start_ms\na,p,50,50,0\na,q,150,50,0\n"
CLIPS = "clip,media,text\na,a.png,杯子在哪里？\n"


def tree(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def test_check_leaves_an_analysis_and_another_folders_pictures(tdattn, folder, tmp_path):
    data, out = folder(CLIPS, fixations=FIXATIONS), tmp_path / "out"
    tdattn("analyze", data, "--out", out)
    analysis = tree(out)
    for _ in range(2):
        tdattn("check", data, "--out", out)
    assert tree(out).keys() - analysis.keys() == {out / "a.png"}
    assert analysis.items() <= tree(out).items()

    tdattn("check", data)
    other = shutil.copytree(data, tmp_path / "other")
    tdattn("check", other)  # Its own pictures came along.
    assert "--replace" in tdattn("check", other, "--out", out, status=2).err
    tdattn("check", other, "--out", out, "--replace")
    assert analysis.items() <= tree(out).items()
