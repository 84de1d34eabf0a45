"""Folders of results, which a command may write again without harming what the user put there."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import require_vacant, temporary_folder, write_text
from tdattn_jax.system.text_files import read_json

_MANIFEST = ".tdattn.json"


@contextmanager
def output_folder(out: Path) -> Iterator[None]:
    """Marks `out` as a folder of our results, unless it holds someone's other files.

    If nothing is written, nothing is left behind.
    """
    existed, mark = out.exists(), out / _MANIFEST
    if not mark.is_file():
        require_vacant(out, "--out")
        write_text(mark, "{}")
    try:
        yield
    finally:
        if list(out.iterdir()) == [mark]:
            mark.unlink()
            if not existed:
                out.rmdir()


@contextmanager
def results_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, whose files replace our earlier results in `path`.

    A manifest tells ours from the user's: what they added stays, and what they edited is never
    replaced.
    """
    manifest = path / _MANIFEST
    earlier: dict[str, str] = read_json(manifest) if manifest.is_file() else {}
    inside = path.resolve()
    earlier = {n: d for n, d in earlier.items() if (path / n).resolve().is_relative_to(inside)}

    def refuse_to_replace(names: Iterable[str]) -> None:
        for name in sorted(names):
            if (path / name).is_file() and _digest(path / name) != earlier.get(name):
                raise UserError(f"{path / name} holds your own work. Move it, or use a new --out.")

    refuse_to_replace(earlier)
    with temporary_folder(path) as temporary:
        yield temporary
        files = (item for item in temporary.rglob("*") if item.is_file())
        written = {file.relative_to(temporary).as_posix(): _digest(file) for file in files}
        refuse_to_replace(earlier | written)
        for name in earlier:
            (path / name).unlink(missing_ok=True)
        for name in written:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(temporary / name, path / name)
        write_text(manifest, json.dumps(written))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
