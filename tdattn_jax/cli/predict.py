import dataclasses
import threading
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tdattn_jax.cli import options
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.signals import stop_on_signals


def predict(
    run: options.RunFolder,
    out: options.Out,
    media: Annotated[
        list[str] | None, Argument(help="Videos, pictures, folders, a camera's index or a stream.")
    ] = None,
    text: Annotated[str | None, Option(help="The task or the question.")] = None,
    data: Annotated[Path | None, Option(help="A data folder, instead of MEDIA.")] = None,
    split: options.Split = "test",
    limit: Annotated[int | None, Option(min=1, help="Only the first clips of the split.")] = None,
    boxes: options.Boxes = None,
    poses: options.Poses = None,
    people: options.People = None,
    objects: options.Objects = None,
    min_score: options.MinScore = None,
    fps: Annotated[
        float | None, Option(min=0.001, help="Read a folder of pictures as frames at this rate.")
    ] = None,
    projection: Annotated[
        Literal["flat", "equirectangular"] | None,
        Option(help="Of MEDIA. [default: its 360° tag, or else the run's]"),
    ] = None,
    maps: Annotated[bool, Option("--maps", help="Write each map as a 16-bit PNG.")] = False,
    overlay: Annotated[bool, Option(help="Draw the result over the media.")] = True,
    replace: Annotated[
        bool, Option("--replace", help="Replace the results of another source of the same name.")
    ] = False,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A perception or predict key.")
    ] = None,
    text_encoder: options.TextEncoder = None,
    detector: options.Detector = None,
    pose_model: options.PoseModel = None,
    text_reader: options.TextReader = None,
    backbone_weights: options.BackboneWeights = None,
) -> None:
    """Predict attention in media, or in a split of a data folder."""
    if bool(media) == bool(data):
        raise UserError("Name what to predict on: either MEDIA files or --data.")
    if data and (fps or projection):
        raise UserError("With --data, fps and projection are columns of clips.csv. Set them there.")
    from tdattn_jax.configs.loading import parse_setting
    from tdattn_jax.inference.model import Model
    from tdattn_jax.inference.outputs import OutputOptions
    from tdattn_jax.inference.sources import media_clips, with_sources
    from tdattn_jax.runs.run import Run, open_runs, with_split
    from tdattn_jax.system.logs import logger
    from tdattn_jax.workflows import predict as workflow

    local: dict[str, str | float | None] = {"text_encoder": text_encoder, "detector": detector}
    local |= {"pose_model": pose_model, "backbone_weights": backbone_weights}
    local |= {"text_reader": text_reader, "min_score": min_score}
    if data:
        runs = open_runs(run, **local)
        folder = runs[0].open_data(data)
        runs = with_split(runs, folder, split)
        groups = [(opened, opened.divide(folder).require_split(split)[:limit]) for opened in runs]
    else:
        opened = Run.open(run, **local)
        groups = [
            (opened, media_clips(media or (), "", fps, projection, opened.problem.projection))
        ]
    sources = {"boxes": boxes, "poses": poses, "people": people}
    changes = dict(map(parse_setting, settings or ()))
    if objects is not None and groups[0][0].problem.needs.perception:
        changes["perception.objects"] = objects
    groups[0][0].note_unused(**sources, objects=objects, min_score=min_score)
    jobs, faults = [], Faults()
    for opened, clips in groups:
        clips = clips if text is None else [dataclasses.replace(clip, text=text) for clip in clips]
        model = Model.of(opened.with_settings(changes))
        jobs += [(model, clip) for clip in with_sources(clips, faults, **sources)]
    caveat = model.output.caveat(model.problem, model.thresholds)
    for notice in filter(None, (opened.notice([clip for _, clip in jobs]), caveat)):
        logger.info(f"note: {notice}")

    leave, wanted = threading.Event(), OutputOptions(maps, overlay, replace)
    for written in workflow.predict(jobs, out, wanted, faults, lambda s: stop_on_signals(s, leave)):
        print(written, flush=True)
        if leave.is_set():
            break
    faults.raise_any()
