"""The web server: who may ask, and which request goes where."""

import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal

import uvicorn
from pydantic import BaseModel, NonNegativeInt, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tdattn_jax.review.edits import AnyEdit
from tdattn_jax.review.session import Session
from tdattn_jax.review.views import Views
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import readable_name
from tdattn_jax.system.logs import logger

HOST = "127.0.0.1"
_STATIC = Path(__file__).parent / "static"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Windows would take these from its registry, where they are often wrong."""
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Asked(BaseModel):
    clip: str = ""
    number: NonNegativeInt = 0


class _Edited(BaseModel):
    clip: str
    generation: str
    revision: int
    edit: AnyEdit


class _Undone(BaseModel):
    clip: str
    generation: str
    direction: Literal["undo", "redo"]


class _Resolved(BaseModel):
    keep: bool


def serve(root: Path, port: int, on_ready: Callable[[str], None]) -> None:
    """Until Ctrl-C. `on_ready` is given the address. Port 0 is any free one."""
    if not root.is_dir():
        raise UserError(
            f"{root} is not a folder. Name a data folder, or make one with 'tdattn import videos'."
        )
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UserError(
            f"Port {port} cannot be used ({error.strerror}). Give another --port, or none."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply waits 40 ms.

    key = secrets.token_urlsafe(24)
    with listener, closing(Session(root)) as session:
        views = Views(session)
        config = uvicorn.Config(
            make_app(views, key), log_config=None, ws="none", lifespan="off", proxy_headers=False
        )
        threading.Thread(target=views.read_ahead, daemon=True).start()
        on_ready(f"http://{HOST}:{listener.getsockname()[1]}/?key={key}")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    if not session.is_saved:
        logger.warning(
            f"Some changes are not in the tables yet: {session.conflict or session.write_error} "
            "They are kept, and 'tdattn review' takes them up again."
        )


def make_app(views: Views, key: str) -> ASGIApp:
    session = views.session

    def undo(asked: _Undone) -> object:
        with session.lock:
            session.undo(asked.clip, asked.generation, asked.direction == "redo")
            return views.state(asked.clip)

    routes = [
        _file("/", _STATIC / "index.html"),
        *(_file(f"/static/{p.name}", p) for p in _STATIC.iterdir() if p.suffix in _MEDIA_TYPES),
        _api("status", _Asked, lambda _: views.status()),
        _api("folder", _Asked, lambda _: views.folder()),
        _api("media", _Asked, lambda a: views.media(a.clip)),
        _api("state", _Asked, lambda a: views.state(a.clip)),
        _api("boxes", _Asked, lambda a: views.boxes(a.clip, a.number)),
        _api("picture", _Asked, lambda a: views.picture(a.clip, a.number)),
        _api("edit", _Edited, lambda a: views.edit(a.clip, a.generation, a.revision, a.edit)),
        _api("undo", _Undone, undo),
        _api("resolve", _Resolved, lambda a: session.resolve(a.keep)),
    ]
    return _guarded(Starlette(routes=routes), key)


def _file(address: str, path: Path) -> Route:
    return Route(address, lambda _: FileResponse(path, media_type=_MEDIA_TYPES.get(path.suffix)))


def _api(name: str, schema: type[BaseModel], answer: Callable[[Any], object]) -> Route:
    """A question is a GET with a query. Anything else is a POST with JSON."""
    is_question = schema is _Asked

    def respond(request: Request, body: bytes) -> Response:
        try:
            query = dict(request.query_params)
            result = answer(schema(**query) if is_question else schema.model_validate_json(body))
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            return PlainTextResponse(
                f"{': '.join(map(str, fault['loc'][-1:]))}: {fault['msg']}.", 422
            )
        except UserError as error:
            return PlainTextResponse(readable_name(str(error)), 409)
        except OSError as error:
            cure = "Check the folder's permissions and the free space."
            return PlainTextResponse(readable_name(f"{error}. {cure}"), 409)
        if isinstance(result, bytes):
            return Response(result, media_type="image/jpeg")
        return JSONResponse(result)

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(respond, request, await request.body())

    return Route(f"/api/{name}", endpoint, methods=["GET" if is_question else "POST"])


def _guarded(app: ASGIApp, key: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(Request(scope), key)
        await (PlainTextResponse(refusal, 403) if refusal else app)(
            scope, receive, send_with_headers
        )

    return guarded


def _refusal(request: Request, key: str) -> str | None:
    """The port may be any, as through an SSH tunnel. Only the page's own code needs no key."""
    host = request.headers.get("host", "")
    if host.partition(":")[0] not in (HOST, "localhost"):
        return f"This page answers only at {HOST}."
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return "Other sites may not use this page."
    given = request.headers.get("x-key") or request.query_params.get("key", "")
    is_code = request.scope["path"].startswith("/static/")
    if not (is_code or secrets.compare_digest(given.encode(), key.encode())):
        return "The key is missing or out of date. Open the address that 'tdattn review' printed."
    return None
