"""The camera reader against MediaMTX and FFmpeg. Each picture shows its own number in binary."""

import base64
import hashlib
import logging
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import count, pairwise
from types import SimpleNamespace
from urllib.parse import quote

import av
import numpy as np
import pytest
from pydantic import ValidationError

from cranelab.core.errors import InputError, MachineError
from cranelab.hil.camera import StreamCamera, v4l2_options
from cranelab.hil.camera_config import CameraConfig
from cranelab.hil.pictures import as_pixels
from cranelab.hil.servers.rtsp import Publisher, free_port, rtsp_server
from tests.hil.peers.needs import need
from tests.hil.peers.processes import HOST, TIMEOUT_S, running, until

SIZE_PX, RATE_HZ, BITS = (320, 240), 10, 10
PASSWORDS = {"at": "hoist@9", "hash": "hoist#9", "percent": "hoist%219", "all": "ho/i?s+t &@#%21"}
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error"]
X264 = ["-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-threads", "1"]


def picture(number):
    stripes = np.repeat([255 * (number >> place & 1) for place in range(BITS)], SIZE_PX[0] // BITS)
    return np.ascontiguousarray(np.broadcast_to(stripes[:, None], (*SIZE_PX[::-1], 3)), np.uint8)


def number_in(image):
    stripes = np.array_split(image, BITS, axis=1)
    return sum(int(stripe.mean() > 127) << place for place, stripe in enumerate(stripes))


def config_for(source, size_px=SIZE_PX, **more):
    lens = {"size_px": size_px, "focal_px": (300, 300), "centre_px": (160, 120)}
    keys = {"source": str(source), "lens": lens | {"distortion": [0] * 5}, "latency_ms": 0}
    keys |= {"position_m": (0, 0, 0), "forward": (0, 0, -1), "right": (1, 0, 0)}
    return CameraConfig.model_validate(keys | more)


def camera_on(source, rate_hz=50, on_packet=None, **keys):
    return StreamCamera(config_for(source, **keys), rate_hz, on_packet)


def frame_after(camera, moment_s=-np.inf):
    def newer():
        frame = camera.latest(time.monotonic())
        return frame if frame and frame.captured_s > moment_s else None

    return until(newer)


@contextmanager
def filming(url, latency_s=0.0):
    """Picture N is taken at `taken_s(N)`, and leaves `late_s` later than it should."""
    began_s, over = time.monotonic(), threading.Event()
    film = SimpleNamespace(late_s=0.0, taken_s=lambda number: began_s + number / RATE_HZ)

    def send():
        for number in count():
            if over.wait(max(film.taken_s(number) + film.late_s - time.monotonic(), 0)):
                return
            try:
                publisher.publish(picture(number), film.taken_s(number))
            except MachineError:
                return

    with Publisher(url, SIZE_PX, RATE_HZ, latency_s) as publisher:
        thread = threading.Thread(target=send)
        thread.start()
        try:
            yield film
        finally:
            over.set()
            thread.join()


def ffmpeg_filming(url, folder, *options):
    need("ffmpeg")
    source = ["-re", "-f", "lavfi", "-i", "testsrc=s=320x240:r=25", *X264, "-g", "5", *options]
    return running([*FFMPEG, *source, "-f", "rtsp", "-rtsp_transport", "tcp", url], folder / "log")


@pytest.fixture
def place():
    need("mediamtx")
    port = free_port(HOST)
    return SimpleNamespace(
        url=f"rtsp://{HOST}:{port}/corner",
        served=lambda **more: rtsp_server(HOST, port, ["corner"], **more),
    )


@pytest.fixture
def url(place):
    with place.served():
        yield place.url


@pytest.fixture(scope="module")
def guarded_url():
    """It has a user for each of the passwords."""
    need("mediamtx")
    users = [{"user": "any", "permissions": [{"action": "publish"}]}]
    for user, password in PASSWORDS.items():
        digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        users.append(
            {"user": user, "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]}
        )
    port = free_port(HOST)
    url = f"rtsp://{HOST}:{port}/corner"
    with rtsp_server(HOST, port, ["corner"], authInternalUsers=users), filming(url):
        yield url


def test_a_slow_reader_gets_the_newest_frame_and_the_rest_are_dropped(url):
    with filming(url), camera_on(url) as camera:
        frame, dropped = frame_after(camera), [0]
        for _ in range(2):
            wanted = camera.counts.received + 5
            until(lambda wanted=wanted: camera.counts.received >= wanted)
            last, frame = frame, frame_after(camera, frame.captured_s)
            assert number_in(frame.image) >= number_in(last.image) + 4
            dropped.append(camera.counts.received - camera.counts.used)
        assert all(later >= earlier + 3 for earlier, later in pairwise(dropped))


def test_capture_times_are_honest_and_late_frames_are_stamped_late(url):
    def error_s(frame):
        return frame.captured_s - film.taken_s(number_in(frame.image))

    # The latency has a frame's interval in it: FFmpeg's parser waits for the next one's start.
    latency_ms = 200 + 1000 / RATE_HZ
    with filming(url, latency_s=0.2) as film, camera_on(url, latency_ms=latency_ms) as camera:
        # One frame that comes promptly is enough to set the stream's clock against ours.
        until(lambda: abs(error_s(frame_after(camera))) < 0.05)
        film.late_s = 1.0
        until(lambda: camera.late_s > 0.7)
        frame = frame_after(camera, frame_after(camera).captured_s)
        assert time.monotonic() - frame.captured_s >= 1.0 - 0.05
        assert error_s(frame) == pytest.approx(0, abs=0.05)


def test_it_reconnects_after_the_publisher_and_then_the_server_restart(place, tmp_path):
    with camera_on(place.url, trust_rtcp_clock=True) as camera:
        with place.served():
            with ffmpeg_filming(place.url, tmp_path):
                frame_after(camera)
            until(lambda: camera.trouble)
            with filming(place.url):
                frame_after(camera, time.monotonic())
        until(lambda: camera.trouble)
        with place.served(), filming(place.url):
            frame_after(camera, time.monotonic())
            assert camera.trouble == ""
        assert camera.counts.reconnects >= 2


def test_a_stream_that_reconnects_late_gives_no_frame_that_passes_for_fresh(url):
    with filming(url) as film, camera_on(url, latency_ms=1000 / RATE_HZ) as camera:
        frame_after(camera)
        film.late_s = 3.5
        until(lambda: "older than latency_ms" in camera.trouble)
        frame = camera.latest(time.monotonic())
        assert camera.counts.reconnects >= 1
        assert frame.captured_s == pytest.approx(film.taken_s(number_in(frame.image)), abs=0.5)


def test_an_audio_track_is_never_asked_for(url, tmp_path, monkeypatch):
    """With it, FFmpeg would time the frames by the camera's wall clock."""
    need("ffmpeg")
    tracks, read = [], StreamCamera._read
    monkeypatch.setattr(
        StreamCamera, "_read", lambda self, it: (tracks.append(len(it.streams)), read(self, it))
    )
    sources = ["-re", "-f", "lavfi", "-i", "testsrc=s=320x240:r=25", "-f", "lavfi", "-i", "sine"]
    sending = [*X264, "-g", "5", "-c:a", "pcm_alaw", "-ar", "8000", "-rtsp_transport", "tcp"]
    with (
        running([*FFMPEG, *sources, *sending, "-f", "rtsp", url], tmp_path / "log"),
        camera_on(url) as camera,
    ):
        frame_after(camera)
    assert tracks[-1] == 1


def test_a_usb_camera_is_asked_for_its_format_and_rate():
    config = config_for("/dev/v4l/by-path/port-1", pixel_format="MJPEG", capture_hz=30)
    wanted = {"video_size": "320x240", "input_format": "mjpeg", "framerate": "30"}
    assert v4l2_options(config) == wanted
    need("ffmpeg")
    known = subprocess.run([*FFMPEG, "-h", "demuxer=v4l2"], capture_output=True, text=True).stdout
    assert all(f" -{option} " in known for option in wanted)


def test_a_server_that_accepts_and_says_nothing_is_given_up_on():
    with socket.create_server((HOST, 0)) as mute:
        url = f"rtsp://{HOST}:{mute.getsockname()[1]}/corner"
        with camera_on(url) as camera:
            until(lambda: camera.counts.reconnects)
            assert camera.trouble == "it has gone silent"
            assert camera.latest(time.monotonic()) is None
            mute.close()  # or leaving would wait out the next attempt


def test_when_the_server_freezes_the_frame_ages_and_then_it_recovers(place):
    with (
        place.served() as server,
        filming(place.url) as film,
        camera_on(place.url, trust_rtcp_clock=True) as camera,
    ):
        frame_after(camera)
        server.send_signal(signal.SIGSTOP)
        until(lambda: camera.trouble)
        assert camera.trouble == "it has gone silent"
        assert time.monotonic() - camera.latest(time.monotonic()).captured_s > 1
        thawed_s = time.monotonic()
        server.send_signal(signal.SIGCONT)
        until(lambda: film.taken_s(number_in(frame_after(camera, thawed_s).image)) > thawed_s)
        assert camera.trouble == ""


@pytest.mark.parametrize("user", PASSWORDS)
def test_passwords_may_hold_any_character(guarded_url, user, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORDS[user])
    with camera_on(guarded_url, user=user, password_env="CAMERA_PASSWORD") as camera:
        assert frame_after(camera).image.shape == (240, 320, 3)


def test_a_password_works_with_digest_authentication_too(place, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", password := "hoist@9#+&")
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "crane", "pass": password, "permissions": [{"action": "read"}]},
    ]
    with (
        place.served(authInternalUsers=users, rtspAuthMethods=["digest"]),
        filming(place.url),
        camera_on(place.url, user="crane", password_env="CAMERA_PASSWORD") as camera,
    ):
        frame_after(camera)


def test_a_password_with_a_colon_is_sent_as_typed(monkeypatch):
    """MediaMTX refuses it, so this reads the header itself."""
    monkeypatch.setenv("CAMERA_PASSWORD", "hoist:9%3A")
    challenge = b'RTSP/1.0 401 Unauthorized\r\nCSeq: 1\r\nWWW-Authenticate: Basic realm="x"\r\n\r\n'
    with socket.create_server((HOST, 0)) as server:
        server.settimeout(TIMEOUT_S)
        url = f"rtsp://{HOST}:{server.getsockname()[1]}/corner"
        with (
            camera_on(url, user="crane", password_env="CAMERA_PASSWORD"),
            server.accept()[0] as connection,
            connection.makefile("rb") as lines,
        ):
            next(line for line in lines if not line.strip())
            connection.sendall(challenge)
            header = next(line for line in lines if line.startswith(b"Authorization"))
    assert base64.b64decode(header.split()[-1]) == b"crane:hoist:9%3A"


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(
    ("right", "typed", "cause"),
    [
        ("corner", "corner", "refuses this user and password"),
        ("corner", "corner?password={password}", "refuses this user and password"),
        ("rtsp://", "rtsp//{password}/", "cannot be read"),
    ],
    ids=["login", "in the path", "scheme"],
)
def test_a_failure_shows_the_password_nowhere(
    guarded_url, right, typed, cause, monkeypatch, caplog, capfd
):
    monkeypatch.setenv("CAMERA_PASSWORD", password := "guess@7#%21")
    caplog.set_level(logging.DEBUG)
    source = guarded_url.replace(right, typed)
    with camera_on(source, user="at", password_env="CAMERA_PASSWORD") as camera:
        until(lambda: cause in camera.trouble)
    shown = "".join((camera.trouble, repr(camera), caplog.text, *capfd.readouterr()))
    assert password not in shown
    assert quote(password, safe="") not in shown


@pytest.mark.parametrize(
    "source", ["rtps://{}/corner", "rtsp:/{}/corner", "rtps://at:guess#7@{}/corner"]
)
def test_a_mistyped_scheme_is_refused_without_repeating_it(source, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", "guess@7#%21")
    with pytest.raises(ValidationError) as refusal:
        config_for(source.format(HOST), user="at", password_env="CAMERA_PASSWORD")
    [message] = (error["msg"] for error in refusal.value.errors())
    assert "source" in message
    assert "guess" not in message


def test_a_password_that_is_not_set_is_named():
    with pytest.raises(InputError, match="NEVER_SET"):
        camera_on(f"rtsp://{HOST}:{free_port(HOST)}/corner", user="at", password_env="NEVER_SET")


@pytest.mark.parametrize(
    ("size_px", "rescale", "ending"),
    [
        ((640, 480), False, "set rescale: true"),
        ((1920, 1080), False, "1920×1080"),
        ((1920, 1080), True, "1920×1080"),
        ((640, 480), True, None),
    ],
)
def test_frames_of_another_size_are_rescaled_only_if_asked_and_of_the_same_shape(
    guarded_url, size_px, rescale, ending, monkeypatch
):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORDS["at"])
    login = {"user": "at", "password_env": "CAMERA_PASSWORD"}
    with camera_on(guarded_url, size_px=size_px, rescale=rescale, **login) as camera:
        until(lambda: camera.size_px)
        if ending is None:
            assert frame_after(camera).image.shape == (480, 640, 3)
            return
        assert "320×240 px, and its calibration is for {}×{}".format(*size_px) in camera.trouble
        assert camera.trouble.endswith(ending)
        assert camera.latest(time.monotonic()) is None


@pytest.mark.parametrize("b_frames", [0, 2])
def test_the_packets_passed_on_decode_from_the_first_to_the_same_pixels(url, tmp_path, b_frames):
    packets, seen = [], []
    with (
        ffmpeg_filming(url, tmp_path, "-bf", b_frames),
        camera_on(url, on_packet=lambda *packet: packets.append(packet)) as camera,
    ):
        for _ in range(12):
            seen.append(frame_after(camera, seen[-1].captured_s if seen else -np.inf))
        assert camera.passes_packets
    decoder, decoded = av.CodecContext.create("h264", "r"), []
    for index, (_, data) in enumerate(packets):
        packet = av.Packet(data)
        packet.pts = index
        decoded += decoder.decode(packet)
    decoded += decoder.decode(None)
    assert sorted(frame.pts for frame in decoded) == list(range(len(packets)))
    images = {round(packets[frame.pts][0] * 1e9) / 1e9: as_pixels(frame) for frame in decoded}
    assert all(np.array_equal(frame.image, images[frame.captured_s]) for frame in seen)


def video_file(folder, name, rotation_deg=0):
    """Eight numbered pictures. FFmpeg 6 changed the option that tags a rotation."""
    need("ffmpeg")
    raw, plain, tagged = folder / "pictures.rgb", folder / name, folder / f"tagged-{name}"
    raw.write_bytes(b"".join(picture(number).tobytes() for number in range(1, 9)))
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "320x240", "-r", str(RATE_HZ), "-i", raw]
    subprocess.run([*FFMPEG, *source, *X264, "-bf", "2", plain], check=True)
    if not rotation_deg:
        return plain
    newer = ["-display_rotation", str(rotation_deg), "-i", plain, "-c", "copy", tagged]
    older = ["-i", plain, "-c", "copy", "-metadata:s:v", f"rotate={rotation_deg}", tagged]
    if subprocess.run([*FFMPEG, *newer], capture_output=True).returncode:
        subprocess.run([*FFMPEG, *older], check=True)
    return tagged


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts"])
def test_a_file_waits_and_then_plays_once_at_its_own_pace(tmp_path, name):
    with camera_on(video_file(tmp_path, name)) as camera:
        camera.wait(time.monotonic() + TIMEOUT_S)
        assert (camera.size_px, camera.latest(time.monotonic())) == (SIZE_PX, None)
        began_s = time.monotonic()
        camera.play()
        first = frame = frame_after(camera)
        while number_in(frame.image) < 8:
            frame = frame_after(camera, frame.captured_s)
            assert frame.captured_s <= time.monotonic()
            steps = number_in(frame.image) - number_in(first.image)
            assert frame.captured_s - first.captured_s == pytest.approx(steps / RATE_HZ, abs=1e-6)
        assert frame.captured_s >= began_s + 7 / RATE_HZ - 1e-6
        until(lambda: camera.trouble == "its stream ended")
        assert (camera.counts.received, camera.counts.reconnects) == (8, 0)


@pytest.mark.parametrize("rotation_deg", [90, 180, 270])
def test_a_rotated_file_is_turned_as_ffmpeg_turns_it(tmp_path, rotation_deg):
    path = video_file(tmp_path, "clip.mp4", rotation_deg)
    shown = [*FFMPEG, "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    size_px = SIZE_PX if rotation_deg == 180 else SIZE_PX[::-1]
    pixels = np.frombuffer(subprocess.run(shown, capture_output=True, check=True).stdout, np.uint8)
    last = pixels.reshape(8, *size_px[::-1], 3)[-1]
    with camera_on(path, size_px=size_px) as camera:
        camera.play()
        until(lambda: camera.trouble == "its stream ended")
        # A wrong turn moves a stripe, which is a mean difference of 51.
        assert np.abs(frame_after(camera).image.astype(int) - last).mean() < 3


@pytest.mark.parametrize("content", [None, b"", b"no video here"])
def test_a_file_that_is_no_video_says_so(tmp_path, content):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)
    with camera_on(tmp_path / "clip.mp4") as camera:
        until(lambda: camera.counts.reconnects)
        assert "cannot be read" in camera.trouble
