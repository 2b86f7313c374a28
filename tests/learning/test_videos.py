"""Each frame is drawn with its own number, so that a wrong one shows."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange

from cranelab.core.errors import InputError
from cranelab.hil.pictures import as_pixels
from cranelab.learning.videos import read_video
from cranelab.results.mp4 import write_video

GRAIN = np.kron(np.random.default_rng(1).integers(0, 255, (4, 12, 3)), np.ones((8, 8, 1)))
X265 = "log-level=0:scenecut=0:keyint=15:pools=none:frame-threads=1:"
CODINGS = {
    "h264": ("libx264", {"x264-params": "keyint=15:scenecut=0:bframes=0"}),
    "h264 b": ("libx264", {"x264-params": "keyint=15:scenecut=0:b-adapt=0"}),
    "h264 open": ("libx264", {"x264-params": "keyint=15:scenecut=0:b-adapt=0:open-gop=1"}),
    "h264 refresh": ("libx264", {"x264-params": "keyint=15:intra-refresh=1:bframes=0"}),
    "h264 interlaced": ("libx264", {"x264-params": "interlaced=1:crf=5"}),
    "h265": ("libx265", {"x265-params": X265 + "bframes=0"}),
    "h265 b": ("libx265", {"x265-params": X265 + "b-adapt=0"}),
    "mpeg4": ("mpeg4", {"g": "15", "bf": "2"}),
    "mjpeg": ("mjpeg", {"color_range": "pc"}),
    "vp9 full": ("libvpx-vp9", {"color_range": "pc", "deadline": "realtime"}),
}


def numbered(number):
    bits = np.kron(255 * (number >> np.arange(6) & 1)[None, :, None], np.ones((32, 16, 3)))
    return np.vstack((bits, np.roll(GRAIN, 2 * number, axis=1))).astype(np.uint8)


def film(path, coding="h264", *, slots=range(45), lost=(), draw=numbered, prepare=None):
    codec, options = CODINGS[coding]
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=25, width=96, height=64, options=options)
        if prepare:
            prepare(stream)
        packets, full = [], ColorRange.JPEG if "color_range" in options else None
        for number, slot in enumerate(slots):
            frame = av.VideoFrame.from_ndarray(draw(number), format="rgb24")
            frame = frame.reformat(format="yuv420p", dst_color_range=full)
            frame.pts = slot
            packets += stream.encode(frame)
        file.mux([packet for packet in packets + stream.encode() if packet.pts not in lost])
    return path


def read(path):
    """The frames, and what is said of the rest."""
    frames = []
    try:
        with read_video(path) as video:
            frames.extend(video.frames)
    except InputError as error:
        return frames, str(error)
    return frames, ""


def drawn_numbers(frames):
    return [int((frame.image[16, 8::16, 1] > 128) @ (1 << np.arange(6))) for frame in frames]


def count_frames(path):
    with read_video(path) as video:
        return sum(1 for _ in video.frames)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_video_that_was_cut_short_does_not_pass_as_whole(tmp_path, suffix):
    path, rng = tmp_path / f"film{suffix}", np.random.default_rng(1)
    with av.open(
        str(path), "w", options={"movflags": "faststart"} if suffix == ".mp4" else {}
    ) as file:
        stream = file.add_stream("mpeg4", rate=25, width=96, height=64)
        for image in rng.integers(0, 255, (40, 64, 96, 3), np.uint8):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        file.mux(stream.encode())
    assert count_frames(path) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=rf"film\{suffix}: (cut short|damaged) at frame"):
        count_frames(path)


def test_the_loss_of_a_files_last_twentieth_is_noticed(tmp_path):
    path = film(tmp_path / "a.mkv", "mjpeg", slots=range(100))
    path.write_bytes(path.read_bytes()[: round(0.93 * path.stat().st_size)])
    assert "cut short at frame 9" in read(path)[1]


@pytest.mark.parametrize(
    ("coding", "suffix"),
    [
        *(("h264 b", suffix) for suffix in ("mp4", "ts", "avi", "flv", "h264")),
        ("h264 open", "mkv"),
        ("h265 b", "hevc"),
        ("mpeg4", "avi"),
        ("mjpeg", "mjpeg"),
    ],
)
def test_a_whole_video_gives_each_frame_under_its_number(tmp_path, coding, suffix):
    frames, said = read(film(tmp_path / f"a.{suffix}", coding))
    assert [frame.number for frame in frames] == drawn_numbers(frames) == list(range(45))
    assert (said, frames[-1].time_s is None) == ("", suffix in ("h264", "hevc", "mjpeg"))


@pytest.mark.parametrize("lost", [(15,), (19,), (20,), (5, 6, 7)], ids=str)
@pytest.mark.parametrize(
    ("coding", "suffix"),
    [
        *(("h264", suffix) for suffix in ("mp4", "h264")),
        *(("h264 b", suffix) for suffix in ("mp4", "h264")),
        ("h264 open", "mkv"),
        ("h265", "mp4"),
        ("h265 b", "hevc"),
        ("mjpeg", "mkv"),
    ],
)
def test_lost_frames_are_named_and_the_rest_keep_their_numbers(tmp_path, coding, suffix, lost):
    frames, said = read(film(tmp_path / f"a.{suffix}", coding, lost=lost))
    numbers = [frame.number for frame in frames]
    assert numbers == drawn_numbers(frames)
    assert set(numbers) >= {0, *range(30, 45)}
    assert f"lacks frame {lost[0]}" in said or "lacks frames 5 to 7" in said


@pytest.mark.parametrize("coding", ["h264", "h264 b"])
def test_a_cameras_malformed_side_message_is_no_lost_frame(tmp_path, coding):
    with av.open(str(film(tmp_path / "a.h264", coding))) as file:
        packets = [bytes(packet) for packet in file.demux()]
    packets[7] = b"\0\0\0\1\6\5\2ab\x80" + packets[7]  # too short for its 16-byte identifier
    (tmp_path / "a.h264").write_bytes(b"".join(packets))
    frames, said = read(tmp_path / "a.h264")
    assert [frame.number for frame in frames] == drawn_numbers(frames) == list(range(45))
    assert not said


def test_a_gradual_refresh_is_not_trusted_until_it_is_over(tmp_path):
    frames, said = read(film(tmp_path / "a.mp4", "h264 refresh", lost=[5]))
    assert drawn_numbers(frames) == [*range(5), *range(30, 45)]
    assert "frames 6 to 29 could not be decoded" in said


@pytest.mark.parametrize(
    ("coding", "slots"),
    [
        ("h264", [*range(20), *range(23, 40)]),
        ("h265 b", [*range(20), *range(23, 40)]),
        ("mpeg4", [*range(12), *range(14, 40, 3), *range(40, 55), *range(70, 80)]),
    ],
)
def test_a_variable_rate_is_no_damage_and_keeps_its_times(tmp_path, coding, slots):
    frames, said = read(film(tmp_path / "a.mp4", coding, slots=slots))
    assert ([frame.number for frame in frames], said) == (list(range(len(slots))), "")
    with write_video(tmp_path / "copy.mp4", Fraction(25)) as write:
        for frame in frames:
            write(frame.image, frame.time_s)
    for version in (frames, read(tmp_path / "copy.mp4")[0]):
        assert [frame.time_s for frame in version] == pytest.approx(np.divide(slots, 25))


def test_frames_that_an_edit_list_hides_are_neither_searched_nor_missed(tmp_path):
    frames, said = read(film(tmp_path / "a.mp4", "h264 b", slots=range(-7, 20)))
    assert (drawn_numbers(frames), said) == (list(range(7, 27)), "")
    assert (frames[0].number, frames[0].time_s) == (0, 0)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_frame_is_shown_as_its_display_matrix_maps_it(tmp_path, quarters, mirror):
    (a, b), (c, d) = turn = np.diag((1 - 2 * mirror, 1)) @ np.linalg.matrix_power(
        [[0, 1], [-1, 0]], quarters
    )
    matrix = [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]
    stored = np.zeros((64, 96, 3), np.uint8)
    stored[8:16, 16:24] = 255
    path = film(
        tmp_path / "a.mp4",
        slots=[0],
        draw=lambda _: stored,
        prepare=lambda stream: stream.set_display_matrix(matrix),
    )
    with av.open(str(path)) as file:
        live = as_pixels(next(file.decode(video=0)))
    for image in (read(path)[0][0].image, live):
        spot_px = np.argwhere(image[..., 0] > 128).mean(axis=0)[::-1] + 0.5
        # ISO/IEC 14496-12 maps the row (p, q) by the matrix; here both count from the middle.
        assert spot_px - np.divide(image.shape[1::-1], 2) == pytest.approx((-28, -20) @ turn)


def with_box(path, name, *numbers):
    """Puts a box into the sample entry of an MP4 file whose header is at its end."""
    raw, box = bytearray(path.read_bytes()), name + struct.pack(f">{len(numbers)}i", *numbers)
    at = raw.rindex(b"moov")
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = raw.index(parent, at)
        (size,) = struct.unpack_from(">I", raw, at - 4)
        struct.pack_into(">I", raw, at - 4, size + 4 + len(box))
    raw[at - 4 + size : at - 4 + size] = struct.pack(">I", 4 + len(box)) + box
    path.write_bytes(raw)
    return path


def test_a_clean_aperture_crops_the_picture(tmp_path):
    whole = read(path := film(tmp_path / "a.mp4", slots=[0]))[0][0].image
    cropped = read(with_box(path, b"clap", 64, 1, 40, 1, 8, 1, -4, 1))[0][0].image
    assert np.array_equal(cropped, whole[8:48, 24:88])


def test_pixels_that_are_not_square_are_stretched(tmp_path):
    path = with_box(film(tmp_path / "a.mp4", slots=[0]), b"pasp", 2, 1)
    assert read(path)[0][0].image.shape == (64, 192, 3)


def test_an_interlaced_frame_shows_one_moment(tmp_path):
    # In grey, since a field's colour has a quarter of the rows, and bleeds across the edge.
    first, second = (numbered(number)[..., [1, 1, 1]] for number in (5, 58))
    woven = np.where(np.arange(64)[:, None, None] % 2, second, first)
    path = film(tmp_path / "a.mp4", "h264 interlaced", slots=[0], draw=lambda _: woven)
    assert np.abs(read(path)[0][0].image[:30].astype(int) - first[:30]).max() <= 8


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    path = film(tmp_path / "a.avi", "mpeg4", prepare=lambda one: one.metadata.update(title="Krane"))
    assert b"Krane" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Krane", "Kräne".encode("latin-1")))
    frames, said = read(path)
    assert (drawn_numbers(frames), said) == (list(range(45)), "")


@pytest.mark.parametrize("coding", ["h264", "vp9 full"])
def test_either_range_of_levels_gives_the_same_grey(tmp_path, coding):
    grey = np.full((64, 96, 3), 20, np.uint8)
    path = film(tmp_path / "a.mkv", coding, slots=[0], draw=lambda _: grey)
    assert read(path)[0][0].image.mean() == pytest.approx(20, abs=2)


def test_a_second_track_is_named(tmp_path):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as file:
        for stream in [file.add_stream("mpeg4", width=side, height=32) for side in (48, 96)]:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(0))) + stream.encode())
    frames, said = read(path)
    assert (frames[0].image.shape[1], said.endswith("it also has 48×32 px")) == (96, True)
