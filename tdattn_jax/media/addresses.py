"""A stream's address as people type it, and the secrets in it."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import quote

from tdattn_jax.system.errors import UserError

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt", "udp", "rtp", "tcp")
_LIKE_AN_ADDRESS = re.compile(
    r"\s*[\"']?(\w[\w+.-]+ ?(:[/\\]|;?//)|:?//.*:.*@|(?!\w:[/\\])[^/\\]+:.*@"
    r"|[\w.-]+(:\d+)?(/.*)?(\?.*=|(password|passwd|pwd|token)=))",
    re.DOTALL | re.IGNORECASE,
)
"""A scheme, even a mistyped one; a login, which C:\\ is not; or a host with a query or a secret."""
_SCHEME = re.compile(r"\s*([a-z]+)://", re.IGNORECASE)
_HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-fA-F:.%\w]+)\]|(?P<name>[\w.-]*))(?::\d*)?")
_DELIMITER = re.compile(r"[/?#]|$")


def is_address(text: str) -> bool:
    """Whether it is meant as one."""
    return bool(_LIKE_AN_ADDRESS.match(text))


@dataclass(frozen=True)
class Address:
    host: str
    """All of it that may be shown: a token can be in the path or the query too."""
    url: str = field(repr=False)
    """For FFmpeg, with the characters of the password escaped."""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """No message repeats any part of `text`."""
        scheme = _SCHEME.match(text)
        if not scheme or scheme[1].lower() not in _SCHEMES:
            raise UserError(
                "One of the media is neither a file nor a stream's address. (It is not shown, as "
                f"it may hold a password.) An address starts with {'://, '.join(_SCHEMES)}://."
            )
        login, rest = _split_login(text[scheme.end() :].strip())
        if not (host := _HOST.fullmatch(_authority(rest))):
            raise UserError(
                "A stream's address has no valid host and port. (It is not shown, as it may hold "
                "a password.) Write it as rtsp://user:password@host:port/path."
            )
        escaped = re.sub(r"[/?#\[\]@ ]", lambda found: quote(found[0], safe=""), login)
        url = f"{scheme[1].lower()}://{escaped}{'@' * bool(login)}{rest}"
        return cls((host["ipv6"] or host["name"] or "local").lower(), url)


def secrets_in(text: str) -> list[str]:
    """The parts of what may be an address that must not be shown: its login and its query."""
    if not is_address(text):
        return []
    body = re.sub(r"^\s*\w+[:;]?/+", "", text)
    login = body.rpartition("@")[0]
    query = body.partition("?")[2]
    parts = [f"{login}@"] * bool(login) + [f"?{query}"] * bool(query)
    return parts + [str(PurePath(part)) for part in parts]  # Taken for a path, it loses slashes.


def _authority(text: str) -> str:
    return _DELIMITER.split(text, maxsplit=1)[0]


def _split_login(body: str) -> tuple[str, str]:
    """`user:password`, and what follows its @. A password may hold the delimiters of an address."""
    authority = _authority(body)
    after = body[len(authority) :]
    login, _, host = authority.rpartition("@")
    if "@" not in after or ":" not in authority:
        return login, host + after

    # An @ follows the first delimiter. It ends the password, or else belongs to the path or query.
    if _HOST.fullmatch(host) and not after.startswith("#"):
        if re.match(r"[^@]*\?[^@]*=", after):
            return login, host + after
        raise UserError(
            "A stream's address has an @ after a / or ?, so it is unclear where its password ends. "
            "In a password, write / as %2F and ? as %3F. In a path, write @ as %40."
        )
    login, _, rest = body.rpartition("@")
    return login, rest
