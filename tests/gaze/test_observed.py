import contextlib

import numpy as np

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.gaze.observed import observed
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.scene.scene import Needs


def test_a_still_frames_target_is_all_the_time_that_it_is_shown(folder):
    table = "clip,participant,x,y,start_ms,duration_ms\n"
    table += "".join(f"s,p,{50 if t < 10_000 else 150},50,{t},90\n" for t in range(0, 19_700, 300))
    root = folder("clip,media,text\ns,s.mp4,read\n", fixations=table)
    with contextlib.closing(VideoWriter(root / "s.mp4", 30)) as video:
        for time_s in (0, 0.033, 0.066, 10, 10.033, 20, 20.033):
            video.write(np.zeros((100, 200, 3), np.uint8), time_s)
    clip, config = DataFolder.open(root).clips[0], GazeData()
    gaze = observed(clip, config)
    frames = [scene.frame for scene in scenes(clip, Needs((32, 32), config.fps))]
    targets = {frame.index: gaze.at(frame.index, frame.time_s, (1, 2)) for frame in frames}
    counts = {n: found["all"].fixations.tolist() for n, found in targets.items() if found}
    assert counts == {2: [[34, 0]], 4: [[1, 32]]}  # One fixation is within half a window of both.


def test_each_showing_has_its_own_answer_and_weight(folder):
    table = "clip,participant,trial,x,y,correct\n" + "a,p,1,30.5,50.5,0\n" * 3
    table += "a,p,2,100.5,50.5,1\na,q,1,170.5,50.5,1\n"
    gaze = observed(DataFolder.open(folder(fixations=table)).clips[0], GazeData())
    targets = gaze.at(0, 0, (100, 200))
    found = [targets[name].density[50, [30, 100, 170]] for name in ("all", "correct", "incorrect")]
    np.testing.assert_allclose(found, [[0.5, 0.5, 1], [0, 1, 1], [1, 0, 0]], atol=1e-4)
    assert (targets["all"].people, gaze.accuracy) == (2, 2 / 3)
    assert [half["all"].people for half in gaze.halves(0, 0, (10, 20))] == [1, 1]
