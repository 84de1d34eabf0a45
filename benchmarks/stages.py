"""The parts of a prediction and of the input pipeline, in this process."""

import sys
import time
from collections.abc import Callable

import numpy as np

import tdattn_jax
from benchmarks.commands import train, trained
from benchmarks.networks import peers
from benchmarks.options import Options
from benchmarks.prediction import footage, latency
from benchmarks.timing import ROUND_S, command, show, with_workers
from tdattn_jax.configs.objects import Perception
from tdattn_jax.inference.runner import Runner
from tdattn_jax.media.frames import Frame, read_frames
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception.detection import detect
from tdattn_jax.perception.flow import FlowEstimator
from tdattn_jax.perception.people import PeopleTracker
from tdattn_jax.workflows.prepare import prepare


def perception(options: Options) -> None:
    frames = [frame.rgb for frame in read_frames(footage(options, 4 if options.small else 100))]
    tools, flow = Perception(), FlowEstimator()
    latency("resize and flow, 720p", lambda rgb: flow(resize(rgb, 224, 224)), frames)
    people = PeopleTracker(tools.pose_model, tools.people)
    latency(
        "bodies, hands and faces, 720p", lambda rgb: people(Frame(0, 0, lambda: rgb), ()), frames
    )
    latency(
        "detection, 720p", lambda rgb: detect(rgb, tools.detector, tools.detector_size), frames[:6]
    )


def pipeline(options: Options) -> None:
    for problem in options.problems:
        _pipeline(options, problem)


def export(options: Options) -> None:
    for problem in options.problems:
        _export(options, problem)


def _pipeline(options: Options, problem: str) -> None:
    from tdattn_jax.input_pipeline.batches import training_batches

    model = tdattn_jax.load(trained(options, problem))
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


def _export(options: Options, problem: str) -> None:
    """Both presets, one frame a call."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # It would report usage.
    import onnxruntime
    import openvino

    brief = "--set=train.steps=1", "--set=train.batch_size=1", "--set=data.clip_length=1"
    data, paper = options.synthetic(problem, 4), options.work / f"run-{problem}-paper"
    train(options, f"{problem}-paper", data, paper, *brief)
    contenders = {}
    for run in (trained(options, problem), paper):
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
    theirs = peers(options, problem, False)
    readings = with_workers(theirs, options.rounds, contenders)
    for name in contenders:
        show(name, readings[name], "frames/s", {peer: readings[peer] for peer in theirs})


def _rate(call: Callable[[], object]) -> Callable[[], dict[str, float]]:
    def one_round() -> dict[str, float]:
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < ROUND_S:
            call()
            calls += 1
        return {"value": calls / elapsed}

    call()
    return one_round
