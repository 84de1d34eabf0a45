import base64
import itertools
import threading
import time
import traceback
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdattn_jax.media import links, live
from tdattn_jax.media.addresses import Address
from tdattn_jax.media.live import Live, is_live
from tdattn_jax.system.errors import UserError
from tests.media.films import send_bytes, send_mjpeg, serving, transport_stream, without_a_packet


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(live, "RECONNECT_S", 0.3)
    monkeypatch.setattr(live, "_RETRY_S", 0.05)


def test_a_stream_goes_on_after_a_lost_packet():
    with serving(send_bytes(without_a_packet(transport_stream(30)))) as host:
        times = [frame.time_s for frame in Live(f"http://{host}/a.ts").frames()]
    assert len(times) >= 29
    assert times[-1] == pytest.approx(2.9)


def test_a_stream_that_drops_and_returns_is_one_session_of_one_size():
    first, second = transport_stream(10), transport_stream(10, shape=(96, 128))
    with serving(send_bytes(first), None, None, send_bytes(second)) as host:
        frames = list(Live(f"http://{host}/a.ts").frames())
    assert [frame.index for frame in frames] == list(range(20))
    assert {frame.rgb.shape for frame in frames} == {(48, 64, 3)}
    steps = np.diff([frame.time_s for frame in frames])
    assert np.delete(steps, 9) == pytest.approx(0.1)
    assert steps[9] >= 3 * 0.05  # The time for which it was away.


def test_mjpeg_is_timed_by_its_arrival_even_if_it_is_used_late():
    with serving(send_mjpeg(15, 0.1)) as host:
        frames = Live(f"http://{host}/video").frames()
        times = [next(frames).time_s]
        time.sleep(1)
        times += [frame.time_s for frame in frames]
    assert times == pytest.approx(np.arange(15) / 10, abs=0.25)


def test_a_stalled_stream_stops_when_asked_and_is_an_error_if_it_never_returns(monkeypatch):
    over = threading.Event()
    with serving(*[send_mjpeg(5, 0, then=over.wait)] * 2) as host:
        source = Live(f"http://{host}/video")
        frames = source.frames()
        assert len(list(itertools.islice(frames, 3))) == 3
        threading.Timer(0.2, source.stop.set).start()
        start = time.monotonic()
        list(frames)
        assert time.monotonic() - start < 2

        monkeypatch.setattr(links, "_READ_TIMEOUT_S", 0.2)
        with pytest.raises(UserError, match=r"stopped after 5 frames \(no answer\)"):
            list(Live(f"http://{host}/video").frames())
        over.set()


@pytest.mark.parametrize("password", ["se[cret", "se@cret", "se#cret", "12#se]@c/ret", "se/cr?et"])
def test_a_password_logs_in_and_shows_nowhere(password):
    login = base64.b64encode(f"me:{password}".encode()).decode()
    with serving(send_mjpeg(3, 0), login=login) as host:
        source = Live(f"http://me:{password}@{host}/video")
        assert (source.name, len(list(source.frames()))) == ("stream-127.0.0.1", 3)
        with pytest.raises(UserError, match="cannot be opened") as refusal:
            list(source.frames())
    assert password not in "".join(traceback.format_exception(refusal.value)) + repr(source)


@given(st.text("ab1:/?#[]@ &+", min_size=1), st.sampled_from(["", ":554", ":554/a?b=c", "/a/b"]))
def test_any_password_is_kept_whole_or_the_address_is_refused(password, rest):
    try:
        address = Address.parse(f"rtsp://me:{password}@camera.invalid{rest}")
    except UserError as error:
        assert "unclear where its password ends" in str(error)
        assert {"/", "?"} & set(password)
    else:
        assert address.host == urlsplit(address.url).hostname == "camera.invalid"
        assert unquote(urlsplit(address.url).password) == password


@pytest.mark.parametrize(
    "start", ["rtps://me:", "rtsp:/me:", "rtsp//me:", "rtsp;//me:", "rtsp:me:", "me:", "://me:"]
)
def test_a_mistyped_address_is_refused_unseen(start):
    text = f"{start}secret@127.0.0.1/a"
    assert is_live(text)
    with pytest.raises(UserError, match="starts with rtsp://") as refusal:
        Address.parse(text)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("text", [r"C:\me@work\a.mp4", "C:/me@work/a.mp4", "a@2x.png", "10:30.mp4"])
def test_a_path_is_no_address(text):
    assert not is_live(text)


@pytest.mark.parametrize(
    "text", ["u:secret@127.0.0.1/a", "127.0.0.1:81/a?pwd=secret", "127.0.0.1/me&password=secret"]
)
def test_an_address_without_its_scheme_is_not_taken_for_a_path(text):
    assert is_live(text)
