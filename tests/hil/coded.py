"""Pictures through a real encoder and back, as a camera's reader would get them."""

from fractions import Fraction

import av

from cranelab.hil.servers.rtsp import x264_options


class Codec:
    def __init__(self, size_px, rate_hz, bit_rate_kbps, **options):
        self._encoder = encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height = size_px
        encoder.pix_fmt, encoder.framerate = "yuv420p", Fraction(rate_hz)
        encoder.time_base = Fraction(1, rate_hz)
        encoder.options = x264_options(rate_hz, bit_rate_kbps) | options
        self._decoder, self._count = av.CodecContext.create("h264", "r"), 0
        self._decoder.thread_count = 1

    def __call__(self, image):
        frame = av.VideoFrame.from_ndarray(image, format="rgb24").reformat(format="yuv420p")
        frame.pts, self._count = self._count, self._count + 1
        [packet] = self._encoder.encode(frame)
        [decoded] = self._decoder.decode(packet)
        return decoded
