"""Videos and servers for the tests to read."""

import contextlib
import http.server
import io
import threading
import time
from fractions import Fraction

import av
import numpy as np
from PIL import Image


def encode(target, frames, times_ms=None, codec="libx264", container=None, set_up=None, **options):
    """`frames` are RGB arrays or PyAV's own. `set_up` is given the stream first."""
    with av.open(target if container else str(target), "w", format=container) as file:
        stream = file.add_stream(codec, 10, options)
        stream.codec_context.time_base = Fraction(1, 1000)
        for index, frame in enumerate(frames):
            if isinstance(frame, np.ndarray):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")
            if not index:
                stream.height, stream.width = frame.height, frame.width
                if set_up:
                    set_up(stream)
            frame.pts, frame.time_base = (
                times_ms[index] if times_ms else 100 * index,
                Fraction(1, 1000),
            )
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return target


def noise(count, seed=0, shape=(48, 64)):
    return np.random.default_rng(seed).integers(256, size=(count, *shape, 3), dtype=np.uint8)


def transport_stream(count, seed=0, shape=(48, 64)):
    file = encode(io.BytesIO(), noise(count, seed, shape), container="mpegts", g="5")
    return file.getvalue()


def without_a_packet(content):
    """One 188-byte packet from the inside of a frame in the middle."""
    packets = [content[start : start + 188] for start in range(0, len(content), 188)]
    middle = len(packets) // 2
    lost = next(i for i in range(middle, len(packets)) if packets[i][1:3] == b"\x01\x00")
    return b"".join(packets[:lost] + packets[lost + 1 :])


def tag_as_sphere(path):
    """Google's Spherical Video V1: a `uuid` box of XML at the end of the track."""
    xml = (
        b'<rdf:SphericalVideo xmlns:rdf="r" xmlns:GSpherical="g">'
        b"<GSpherical:Spherical>true</GSpherical:Spherical>"
        b"<GSpherical:Stitched>true</GSpherical:Stitched>"
        b"<GSpherical:StitchingSoftware>test</GSpherical:StitchingSoftware>"
        b"<GSpherical:ProjectionType>equirectangular</GSpherical:ProjectionType>"
        b"</rdf:SphericalVideo>"
    )
    box = (24 + len(xml)).to_bytes(4) + b"uuid" + bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
    content = bytearray(path.read_bytes())
    for name in (b"moov", b"trak"):  # They come after the media, so no offset moves.
        start = content.rindex(name) - 4
        size = int.from_bytes(content[start : start + 4])
        content[start : start + 4] = (size + len(box + xml)).to_bytes(4)
    content[start + size : start + size] = box + xml
    path.write_bytes(content)
    return path


def send_bytes(content):
    def send(handler):
        handler.end_headers()
        handler.wfile.write(content)

    return send


def send_mjpeg(count, interval_s, then=lambda: None):
    def send(handler):
        handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        handler.end_headers()
        start = time.monotonic()
        for index, pixels in enumerate(noise(count)):
            time.sleep(max(0, start + index * interval_s - time.monotonic()))
            Image.fromarray(pixels).save(file := io.BytesIO(), "jpeg", quality=90)
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {file.tell()}\r\n\r\n"
            handler.wfile.write(head.encode() + file.getvalue() + b"\r\n")
        then()

    return send


@contextlib.contextmanager
def serving(*connections, login=None):
    """`127.0.0.1:port`. Each connection is answered by the next function; None, or none, is 503."""
    remaining = list(connections)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if login and self.headers["Authorization"] != f"Basic {login}":
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
            elif send := remaining and remaining.pop(0):
                self.send_response(200)
                with contextlib.suppress(ConnectionError):
                    send(self)
            else:
                self.send_error(503)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
