"""Still scenes through x264, live and frozen."""

import time

import av
import cv2
import numpy as np
import pytest

from cranelab.core.signals import Health
from cranelab.hil.camera import StreamCamera
from cranelab.hil.liveness import Coding, Liveness
from cranelab.sim.overlays import draw_beacon, with_clock
from tests.hil.coded import Codec
from tests.hil.peers.processes import until
from tests.hil.test_camera import config_for

SIZE_PX, RATE_HZ, BEACON_PX = (640, 360), 5, (320, 345)
FREEZES_AT = 12


def pictures(*, beacon, clock, count=40):
    rng = np.random.default_rng(1)
    yard = cv2.resize(rng.uniform(60, 180, (45, 80, 3)), SIZE_PX, interpolation=cv2.INTER_CUBIC)
    for number in range(count):
        if number < FREEZES_AT:
            image = np.clip(yard + rng.normal(0, 2, yard.shape), 0, 255).astype(np.uint8)
            if beacon:
                draw_beacon(image, BEACON_PX, number / RATE_HZ + 0.01)
        yield with_clock(image, number / RATE_HZ) if clock else image


def proved(bit_rate_kbps, *, beacon, clock, **options):
    codec = Codec(SIZE_PX, RATE_HZ, bit_rate_kbps, **options)
    liveness = Liveness(tuple(np.divide(BEACON_PX, SIZE_PX)) if beacon else None, RATE_HZ)
    for number, image in enumerate(pictures(beacon=beacon, clock=clock)):
        frame = codec(image)
        yield liveness.judge(number / RATE_HZ, frame, is_coded_afresh=frame.key_frame) is Health.OK


@pytest.mark.parametrize("clock", [False, True])
@pytest.mark.parametrize(
    ("bit_rate_kbps", "beacon", "options"),
    [
        (75, True, {}),  # as many bits a pixel as 300 kbit/s gives 720p
        (250, True, {"preset": "veryfast", "g": "10"}),
        (None, True, {}),
        (2500, False, {}),
        (2500, False, {"preset": "veryfast", "g": "10"}),
    ],
)
def test_life_is_proved_until_the_sensor_freezes_and_never_after(
    bit_rate_kbps, beacon, options, clock
):
    is_live = list(proved(bit_rate_kbps, beacon=beacon, clock=clock, **options))
    assert all(is_live[4:FREEZES_AT])
    assert not any(is_live[FREEZES_AT + 2 :])


def test_a_frozen_picture_whose_gain_drifts_proves_nothing():
    """Each new gain gives new coding errors, which are much like sensor noise."""
    rng = np.random.default_rng(1)
    image = rng.normal(cv2.resize(rng.uniform(90, 130, (9, 16, 3)), SIZE_PX), 2)
    codec, liveness = Codec(SIZE_PX, RATE_HZ, 1500, preset="veryfast"), Liveness(None, RATE_HZ)
    for number in range(20):
        frame = codec((image * (0.7 + 0.03 * number)).astype(np.uint8))
        health = liveness.judge(number / RATE_HZ, frame, is_coded_afresh=frame.key_frame)
        assert health is Health.UNPROVEN


def test_a_burst_of_coding_noise_proves_nothing():
    rng, liveness = np.random.default_rng(0), Liveness(None, RATE_HZ)

    def judged(number, noise):
        grey = np.clip(rng.normal(128, noise, SIZE_PX[::-1]), 0, 255).astype(np.uint8)
        frame = av.VideoFrame.from_ndarray(grey, format="gray")
        return liveness.judge(number / RATE_HZ, frame, is_coded_afresh=number % 5 == 0)

    assert {judged(number, 2 * (number % 5 < 3)) for number in range(20)} == {Health.UNPROVEN}
    assert [judged(number, 2) for number in range(20, 25)][-1] is Health.OK


def test_a_stream_that_keeps_no_noise_and_has_no_beacon_is_never_taken_for_live():
    assert not any(proved(75, beacon=False, clock=True))


def test_jpegs_are_compared_only_while_their_tables_stay_the_same():
    image, coding = next(pictures(beacon=False, clock=False)), Coding("mjpeg")
    packets = (
        av.Packet(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes())
        for quality in (80, 80, 79, 79)
    )
    assert [coding.is_afresh(packet, None) for packet in packets] == [True, False, True, False]


def test_a_fixed_cameras_frames_carry_the_verdict(tmp_path):
    with av.open(str(path := tmp_path / "zone.mp4"), "w") as file:
        stream = file.add_stream("libx264", rate=RATE_HZ, options={"b": "100k", "g": "5"})
        stream.codec_context.width, stream.codec_context.height = SIZE_PX
        for image in pictures(beacon=True, clock=True, count=18):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        file.mux(stream.encode(None))
    config, seen = config_for(path, SIZE_PX, beacon_px=BEACON_PX), set()
    with StreamCamera(config, RATE_HZ, is_fixed=True) as camera:
        camera.play()

        def has_ended():
            seen.add(frame.health if (frame := camera.latest(time.monotonic())) else None)
            return camera.trouble == "its stream ended"

        until(has_ended)
        assert (Health.OK in seen, camera.latest(time.monotonic()).health) == (True, "unproven")
