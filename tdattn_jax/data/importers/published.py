"""The layouts of the formats with boxes, as far as their importers rely on them."""

from pathlib import Path
from typing import Annotated, Any
from xml.etree.ElementTree import Element

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.detections import key_points
from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.data.tables import as_flag
from tdattn_jax.system.text_files import read_json


def _readable_flag(value: Any) -> Any:
    as_flag(value)
    return value


def _readable_points(value: Any) -> Any:
    if value:
        key_points(value)
    return value


KeyPoints = Annotated[list[float] | list[list[float]], AfterValidator(_readable_points)]
Flag = Annotated[Any, AfterValidator(_readable_flag)]
Id = int | str
Numbered = Annotated[str, Field(pattern=r"\d[^/.]*(\.\w+)?$")]
"""A file's name that holds its frame's number."""
Frame = Annotated[int, Field(gt=-(2**31), lt=2**31)]


class _Layout(BaseModel):
    """Its fields are the keys that are read. Any others are allowed, and named in the account."""

    model_config = ConfigDict(extra="allow")


class _Image(_Layout):
    id: Id
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None
    text: str | None = None
    caption: str | None = None


class _Category(_Layout):
    id: Id
    name: Id
    keypoints: list[str] | None = None


class _Mask(BaseModel):
    counts: str | list[int]
    size: tuple[int, int]


class _Attributes(_Layout):
    attended: Flag = None
    rotation: FiniteFloat | None = None
    person: Any = None
    track_id: Any = None


class _Annotation(_Attributes):
    image_id: Id
    category_id: Id
    bbox: list[float] | None = None
    segmentation: list[list[float]] | list[float] | _Mask | None = None
    keypoints: KeyPoints | None = None
    score: float | None = None
    attributes: _Attributes | None = None


class CocoFile(_Layout):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]

    @model_validator(mode="after")
    def _categories_are_listed(self) -> "CocoFile":
        listed = {str(category.id) for category in self.categories}
        if unlisted := {str(entry.category_id) for entry in self.annotations} - listed:
            raise ValueError(f"the category {min(unlisted)} is not listed")
        return self


class _Corners(BaseModel):
    x1: float
    y1: float
    x2: float
    y2: float


class _Label(_Layout):
    box2d: _Corners
    category: str
    standard_category: str


class SomethingElseFrame(_Layout):
    name: Numbered
    labels: list[_Label]


class SomethingElseAction(_Layout):
    id: Id
    label: str


class _Person(BaseModel):
    pose_keypoints_2d: KeyPoints


class OpenPoseFrame(BaseModel):
    people: list[_Person]


_NUMBER = r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?\s*"
_Points = Annotated[str, Field(pattern=rf"^{_NUMBER},{_NUMBER}(;{_NUMBER},{_NUMBER})*$")]
_Runs = Annotated[str, Field(pattern=rf"^{_NUMBER}(,{_NUMBER})*$")]
_CUBOID = [a + corner + face for face in "12" for corner in ("tl", "bl", "tr", "br") for a in "xy"]
_CVAT_SHAPES: dict[str, dict[str, Any]] = {
    "box": dict.fromkeys(("xtl", "ytl", "xbr", "ybr"), FiniteFloat),
    "ellipse": dict.fromkeys(("cx", "cy", "rx", "ry"), FiniteFloat),
    "cuboid": dict.fromkeys(_CUBOID, FiniteFloat),
    "mask": {"rle": _Runs, "left": FiniteFloat, "top": FiniteFloat, "width": FiniteFloat},
    **{tag: {"points": _Points} for tag in ("polygon", "polyline", "points")},
}


def read_published(file: Path, layout: Any, account: Account) -> Any:
    """A JSON file's content as it is written, once it is known to fit `layout`."""
    content = read_json(file)
    _enter(checked(content, layout, file), account)
    return content


def check_cvat(root: Element, export: Path, account: Account) -> None:
    for side in root.iterfind("meta/.//original_size/*"):
        checked(side.text or 0, FiniteFloat, f"{export}, {side.tag}")
    for track in root.iterfind("track"):
        where = f"{export}, track {track.get('id')}"
        checked(track.get("label"), str, f"{where}, label")
        for shape in track.iterfind("*"):
            if shape.tag != "attribute":
                checked(shape.get("frame"), Frame, f"{where}, frame")
        for element in track.iterfind(".//*"):
            _check_cvat_element(element, where, account)


def _check_cvat_element(element: Element, where: str, account: Account) -> None:
    if element.tag == "attribute":
        name = checked(element.get("name"), str, f"{where}, attribute").strip().lower()
        account.columns([name], ("attended", "person"))
        if name == "attended":
            checked(element.text or "", Flag, f"{where}, attended")
        return
    needed = _CVAT_SHAPES.get(element.tag, {})
    account.columns(element.attrib, (*needed, "frame", "outside", "rotation", "label"))
    checked(element.get("rotation", 0), FiniteFloat, f"{where}, rotation")
    for name, kind in needed.items() if element.get("outside") != "1" else ():
        checked(element.get(name), kind, f"{where}, {name}")


def _enter(content: Any, account: Account) -> None:
    if isinstance(content, _Layout):
        read = [name for name in type(content).model_fields if name in content.model_fields_set]
        further = list(content.model_extra or ())
        respelt = [name for name in further if keyword(name) in _Attributes.model_fields]
        account.columns([*read, *further], read + respelt * isinstance(content, _Attributes))
        content = [getattr(content, name) for name in read]
    if isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            if isinstance(part, _Layout | dict | list):
                _enter(part, account)
