import av
import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.learning.videos import read_video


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
