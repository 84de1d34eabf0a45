import signal
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def review(
    data: Annotated[Path, Argument(help="The data folder. Its tables are rewritten as you go.")],
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Correct labels, or draw areas of interest, on a local web page. Ctrl-C ends it."""
    from tdattn_jax.review.server import serve

    def announce(address: str) -> None:
        print(address, flush=True)
        if browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The tables are written first.
    serve(data, port, announce)
