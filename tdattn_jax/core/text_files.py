"""Reading a text file that a user saved."""

from pathlib import Path

import webencodings

from tdattn_jax.core.errors import UserError


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 with its byte-order mark."""
    try:
        return webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0]
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(
            f"{path} is neither UTF-8 nor UTF-16 text. Save it as UTF-8 ('CSV UTF-8' in Excel)."
        ) from None
