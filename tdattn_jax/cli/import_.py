import functools
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tdattn_jax.cli import options
from tdattn_jax.system.errors import UserError

Format = Literal[
    "cad120", "coco", "cvat", "fixations", "gazefollow", "iqva", "osie",
    "something-else", "taskvis", "tia", "videos"
]  # fmt: skip


def import_(
    name: Annotated[Format, Argument(help="The format. 'videos' drafts labels for bare videos.")],
    source: Annotated[Path, Argument(help="The download or the export. It is only read.")],
    data: options.NewData,
    media: Annotated[
        Path | None,
        Option(help="The videos or pictures, a data folder that lists them, or one file."),
    ] = None,
    text: Annotated[str, Option(help="The task or question of clips that have none.")] = "",
    fps: Annotated[float | None, Option(min=0.001, help="Of folders of frames.")] = None,
    mapping: Annotated[
        str | None,
        Option(
            help="fixations: tobii, eyelink, gazepoint, pupil-neon, pupil-core, smi, "
            "salient360 or a TOML file."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="fixations: a mapping key. videos: a perception key."
        ),
    ] = None,
    answers: Annotated[
        Path | None, Option(help="fixations: a table of participant, stimulus and correct.")
    ] = None,
    accept_guesses: Annotated[
        bool, Option("--accept-guesses", help="cvat: take uncorrected drafts as labels.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="RUN", help="videos: who guesses. [default: objects-base]")
    ] = None,
    boxes: options.Boxes = None,
    poses: options.Poses = None,
    people: options.People = None,
    objects: options.Objects = None,
    min_score: options.MinScore = None,
    text_encoder: options.TextEncoder = None,
    detector: options.Detector = None,
    pose_model: options.PoseModel = None,
) -> None:
    """Convert a public data set or a tool's export to a data folder.

    The options from --model on are for 'videos', and mean what they do in 'predict'.
    """
    from tdattn_jax.data.importers.draft import Options
    from tdattn_jax.data.importers.formats import IMPORTERS, Importer, import_data

    given = {"boxes": boxes, "poses": poses, "people": people}
    local: dict[str, str | float | None] = {"text_encoder": text_encoder, "detector": detector}
    local |= {"pose_model": pose_model, "min_score": min_score}
    if name == "videos":
        from tdattn_jax.configs.loading import parse_setting
        from tdattn_jax.runs.run import Run
        from tdattn_jax.workflows.draft import convert

        changes = dict(map(parse_setting, settings or ()))
        changes |= {} if objects is None else {"perception.objects": objects}
        run = Run.open(model or Path("objects-base"), **local).with_settings(changes)
        importer: Importer = functools.partial(convert, run=run, given=given)
    else:
        for option, value in {"model": model, "objects": objects, **given, **local}.items():
            if value is not None:
                raise UserError(f"--{option.replace('_', '-')} is only for 'import videos'.")
        importer = IMPORTERS[name]
    chosen = Options(media, text, fps, mapping, settings or (), answers, accept_guesses)
    print(f"{import_data(importer, source, data, chosen)} clips in {data}")
