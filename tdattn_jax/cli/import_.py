from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tdattn_jax.cli.options import NewData

Format = Literal[
    "cad120", "coco", "cvat", "fixations", "gazefollow", "iqva", "osie",
    "something-else", "taskvis", "tia", "videos"
]  # fmt: skip


def import_(
    name: Annotated[Format, Argument(help="The format. 'videos' drafts labels for bare videos.")],
    source: Annotated[Path, Argument(help="The download or the export. It is only read.")],
    data: NewData,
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
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="fixations: a mapping key.")
    ] = None,
    answers: Annotated[
        Path | None, Option(help="fixations: a table of participant, stimulus and correct.")
    ] = None,
    accept_guesses: Annotated[
        bool, Option("--accept-guesses", help="cvat: take uncorrected drafts as labels.")
    ] = False,
) -> None:
    """Convert a public data set or a tool's export to a data folder."""
    from tdattn_jax.data.importers.draft import Options
    from tdattn_jax.data.importers.formats import IMPORTERS, import_data

    if name == "videos":
        from tdattn_jax.workflows.draft import convert

        importer = convert
    else:
        importer = IMPORTERS[name]  # type: ignore[assignment]
    options = Options(media, text, fps, mapping, settings or (), answers, accept_guesses)
    print(f"{import_data(importer, source, data, options)} clips in {data}")
