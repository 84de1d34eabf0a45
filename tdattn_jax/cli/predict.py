from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdattn_jax.cli.options import Out, RunFolder, Split, TextEncoder
from tdattn_jax.core.errors import UserError


def predict(
    run: RunFolder,
    out: Out,
    media: Annotated[list[Path] | None, Argument(help="Videos, pictures, folders.")] = None,
    text: Annotated[str | None, Option(help="The task or the question.")] = None,
    data: Annotated[Path | None, Option(help="A data folder, instead of MEDIA.")] = None,
    split: Split = "test",
    limit: Annotated[int | None, Option(min=1, help="Only the first clips of the split.")] = None,
    boxes: Annotated[str | None, Option(metavar="FILE|none", help="Candidate objects.")] = None,
    poses: Annotated[str | None, Option(metavar="FILE|none", help="People's joints.")] = None,
    fps: Annotated[
        float | None, Option(min=0.001, help="Of a folder of frames. [default: data.fps]")
    ] = None,
    maps: Annotated[bool, Option("--maps", help="Write each map as a 16-bit PNG.")] = False,
    overlay: Annotated[bool, Option(help="Draw the result over the media.")] = True,
    text_encoder: TextEncoder = None,
) -> None:
    """Predict attention in media files, or in a split of a data folder."""
    if bool(media) == bool(data):
        raise UserError("Name what to predict on: either MEDIA files or --data.")
    from tdattn_jax.data.folder import DataFolder
    from tdattn_jax.inference.model import Model
    from tdattn_jax.inference.sources import media_clip, with_sources
    from tdattn_jax.workflows import predict as workflow

    model = Model.restore(run, text_encoder)
    if data:
        clips = DataFolder.open(data, model.run.card.data.splits).require_split(split)[:limit]
        clips = clips if text is None else [replace(clip, text=text) for clip in clips]
    else:
        rate = fps or model.run.config.data.fps
        clips = [media_clip(path, text or "", rate) for path in media or ()]
    clips = with_sources(clips, boxes=boxes, poses=poses)
    for folder in workflow.predict(model, clips, out, maps, overlay):
        print(folder, flush=True)
