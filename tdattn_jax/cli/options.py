"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Preset = Annotated[str, Argument(help="A preset's name, or a TOML file that extends one.")]
RunFolder = Annotated[Path, Argument(help="A run folder.")]
NewData = Annotated[Path, Argument(help="The data folder to make.")]
Data = Annotated[Path, Option(help="The data folder.")]
SeveralData = Annotated[
    list[Path], Option("--data", help="A data folder. Give it again to train on several.")
]
Out = Annotated[Path, Option(help="The folder to write to.")]
Split = Annotated[str, Option(help="train, val or test.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a config key.")
]
RecordsRoot = Annotated[
    Path | None, Option(help="Where records are kept. [default: records in the first DATA]")
]
DeviceCount = Annotated[int | None, Option(min=1, help="Use only this many devices.")]
_SOURCE = "FILE|auto|none"
Boxes = Annotated[str | None, Option(metavar=_SOURCE, help="Candidates. [default: auto]")]
Poses = Annotated[str | None, Option(metavar=_SOURCE, help="Joints. [default: auto]")]
People = Annotated[
    Path | None, Option(metavar="FILE", help="A table of the people whose attention is wanted.")
]
Objects = Annotated[
    str | None, Option(metavar="NAMES", help='Things to look for, as in "kettle, blue mug".')
]
MinScore = Annotated[
    float | None, Option(min=0, max=1, help="Of candidates. [default: data.min_score]")
]
Coordinator = Annotated[str | None, Option(metavar="HOST:PORT", help="The first of several hosts.")]
HostCount = Annotated[int | None, Option(min=1, help="How many hosts there are.")]
HostIndex = Annotated[int | None, Option(min=0, help="Which of them this is.")]
TextEncoder = Annotated[
    str | None, Option(metavar="FOLDER", help="A local copy of the run's text encoder.")
]
Detector = Annotated[str | None, Option(metavar="FOLDER", help="A local copy of OWL-ViT.")]
PoseModel = Annotated[
    str | None,
    Option(metavar="FOLDER|FILE", help="A local copy of the body, hand and face models."),
]
TextReader = Annotated[
    str | None, Option(metavar="FOLDER", help="A local copy of the text reader, PP-OCRv6.")
]
BackboneWeights = Annotated[
    str | None, Option(metavar="FOLDER", help="A local copy of a built-in gaze run's trunk.")
]
