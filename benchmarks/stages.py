"""The parts of a prediction and of the input pipeline, in this process."""

import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

import tdattn_jax
from benchmarks.commands import footage, train, trained
from benchmarks.timing import alternate, command, show, worker
from tdattn_jax.configs.objects import Perception
from tdattn_jax.inference.runner import Runner
from tdattn_jax.media.frames import Frame, read_frames
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception.detection import detect
from tdattn_jax.perception.flow import FlowEstimator
from tdattn_jax.perception.people import PeopleTracker
from tdattn_jax.workflows.prepare import prepare


def latency(
    name: str, call: Callable[[Any], object], items: Iterable[Any], pace_s: float = 0
) -> None:
    """Without the first call, which compiles."""
    times = []
    for item in items:
        start = time.perf_counter()
        call(item)
        times.append(time.perf_counter() - start)
        time.sleep(max(0, pace_s - times[-1]))
    median, worst = 1000 * np.percentile(times[1:], [50, 99])
    print(f"{name:46} median {median:.3g} ms; 99th percentile {worst:.3g} ms", flush=True)


def perception(work: Path, source: Path) -> None:
    frames = [frame.rgb for frame in read_frames(footage(source, work, 100, 720))]
    tools, flow = Perception(), FlowEstimator()
    latency("resize and flow, 720p", lambda rgb: flow(resize(rgb, 224, 224)), frames)
    people = PeopleTracker(tools.pose_model, tools.people)
    latency(
        "bodies, hands and faces, 720p", lambda rgb: people(Frame(0, 0, lambda: rgb), ()), frames
    )
    latency(
        "detection, 720p", lambda rgb: detect(rgb, tools.detector, tools.detector_size), frames[:6]
    )


def live(problem: str, work: Path, source: Path) -> None:
    frames = [frame.rgb for frame in read_frames(footage(source, work, 100, 720))]
    stream = tdattn_jax.load(trained(problem, work)).stream("make tea")
    for rgb in frames:  # Until the detector, too, has been loaded.
        stream.step(rgb)
        time.sleep(0.1)
    latency(f"{problem}, one live 720p frame, all stages", stream.step, frames * 3, pace_s=0.1)


def pipeline(problem: str, work: Path) -> None:
    from tdattn_jax.input_pipeline.batches import training_batches

    model = tdattn_jax.load(trained(problem, work))
    folder, clips = model.run.open_data(), model.run.config.train.batch_size or 1
    sequences = prepare(model.problem, folder).sequences("train")
    model.run.sentences.learn(clip.text for clip in folder.clips)  # As training does, beforehand.
    batches = training_batches(
        model.problem, sequences, model.run.sentences, range(300), range(clips)
    )
    next(batches)
    start = time.process_time()
    frames = sum(batch["valid_mask"].size for batch in batches)
    show(
        f"{problem} input pipeline",
        [{"value": frames / (time.process_time() - start)}],
        "frames/s a core",
    )

    clip = folder.split("test")[0]
    examples = list(next(model.problem.sequences(clip)))
    scorer = model.run.parts.scorer(model.problem, folder, [clip], False)
    runner = Runner(model.problem, model.run.sentences)
    (outputs,), _ = runner(model.variables, [list(enumerate(examples[:8]))], 8)
    pairs = list(zip(examples, outputs, strict=False)) * 10
    latency(f"{problem} metrics, a frame", lambda pair: scorer.measure(clip, *pair), pairs)


def exported(problem: str, work: Path, rounds: int) -> None:
    """Both presets, one frame a call."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # It would report usage.
    import onnxruntime
    import openvino

    trained(problem, work)
    brief = "train.steps=1", "train.batch_size=1", "data.clip_length=1"
    train(f"{problem}-paper", work / problem, paper := work / f"run-{problem}-paper", *brief)
    contenders = {}
    for run in (trained(problem, work), paper):
        command("export", run, file := run.with_suffix(".onnx"))
        session, name = onnxruntime.InferenceSession(file), run.name.removeprefix("run-")
        feed = {
            i.name: np.ones(i.shape, i.type[7:-1].replace("float", "float32"))
            for i in session.get_inputs()
        }
        contenders[f"{name} on ONNX Runtime"] = _rate(lambda s=session, f=feed: s.run(None, f))  # type: ignore[misc]
        for kind in ("f32", "bf16"):
            compiled = openvino.Core().compile_model(
                file, "CPU", {"INFERENCE_PRECISION_HINT": kind}
            )
            contenders[f"{name} on OpenVINO, {kind}"] = _rate(lambda c=compiled, f=feed: c(f))  # type: ignore[misc]
    with worker("peer", problem, False, 1, "float32", False) as peer:
        readings = alternate(contenders | {"float32": peer}, rounds)
    for name in contenders:
        show(name, readings[name], "frames/s", {"float32": readings["float32"]})


def _rate(call: Callable[[], object]) -> Callable[[], dict[str, float]]:
    def one_round() -> dict[str, float]:
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < 2:
            call()
            calls += 1
        return {"value": calls / elapsed}

    call()
    return one_round
