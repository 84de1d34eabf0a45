"""Writes the manual's tables of keys from the schemas, below each page's marker."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tdattn_jax.configs.loading import SCHEMAS, flatten, load_config, schema_keys
from tdattn_jax.data.importers.mapping import TrackerMapping

DOCS = Path(__file__).parent.parent / "docs"
MARKER = "<!-- Written by make docs from here on. -->\n"


def _row(key: str, values: list[Any], description: str | None) -> str:
    cells = ["" if value in (None, ()) else f"`{json.dumps(value)}`" for value in values]
    return "| " + " | ".join([f"`{key}`", *cells, " ".join((description or "").split())]) + " |"


def config_tables() -> Iterator[str]:
    for problem, schema in SCHEMAS.items():
        presets = [flatten(load_config(name)) for name in (problem, f"{problem}-paper")]
        yield f"\n## Keys of `{problem}`\n"
        yield f"| Key | `{problem}` | `{problem}-paper` | Meaning |\n|---|---|---|---|"
        for key, field in schema_keys(schema):
            if key != "problem":
                yield _row(key, [values.get(key) for values in presets], field.description)


def mapping_table() -> Iterator[str]:
    yield "\n| Key | Default | Meaning |\n|---|---|---|"
    for key, field in schema_keys(TrackerMapping):
        yield _row(key, [field.default], field.description)


def pages() -> dict[Path, str]:
    tables = {DOCS / "configuration.md": config_tables(), DOCS / "eye-trackers.md": mapping_table()}
    return {
        path: path.read_text().partition(MARKER)[0] + MARKER + "\n".join(lines) + "\n"
        for path, lines in tables.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
