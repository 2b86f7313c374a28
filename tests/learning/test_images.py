import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from cranelab.core.errors import InputError
from cranelab.learning.images import image_paths, image_size_px, read_image

ORANGE = Image.new("RGB", (8, 6), (255, 102, 0))
GREY_16 = Image.fromarray(np.full((6, 8), 100 * 257, np.uint16))


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("grey.png", Image.new("L", (8, 6), 100), (100, 100, 100)),
        ("16-bit.png", GREY_16, (100, 100, 100)),
        ("16-bit.tif", GREY_16, (100, 100, 100)),
        ("16-bit.pgm", GREY_16, (100, 100, 100)),
        ("alpha.png", Image.new("RGBA", (8, 6), (255, 102, 0, 9)), (255, 102, 0)),
        ("palette.png", ORANGE.convert("P"), (255, 102, 0)),
        ("cmyk.jpg", ORANGE.convert("CMYK"), (255, 102, 0)),
        ("锁孔 é.JPG", ORANGE, (255, 102, 0)),
    ],
)
def test_every_kind_of_pixel_becomes_8_bit_rgb(tmp_path, name, image, colour):
    image.save(tmp_path / name)
    pixels = read_image(*image_paths(tmp_path))
    assert (pixels.shape, pixels.dtype) == ((6, 8, 3), np.uint8)
    assert pixels[3, 4].tolist() == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_sensors_bits_are_scaled_from_their_own_range(tmp_path, bits):
    levels = np.array([[0, 100, 255]], np.uint16)
    Image.fromarray(levels << (bits - 8)).save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png")[..., 0], levels)


def test_values_that_would_be_clipped_or_black_are_refused(tmp_path):
    Image.fromarray(np.array([[-5, 70_000]], np.int32)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="from -5 to 70000"):
        read_image(tmp_path / "a.tif")
    cv2.imwrite(str(tmp_path / "a.png"), np.full((6, 8, 3), 4000, np.uint16))
    with pytest.raises(InputError, match="all under 4096"):
        read_image(tmp_path / "a.png")


def test_a_tiff_whose_white_is_zero_is_no_negative(tmp_path):
    GREY_16.save(tmp_path / "a.tif", tiffinfo={ExifTags.Base.PhotometricInterpretation: 0})
    assert read_image(tmp_path / "a.tif")[0, 0, 0] == 155


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_a_photo_is_turned_as_its_exif_tag_says(tmp_path, suffix):
    stored = np.zeros((16, 32, 3), np.uint8)
    stored[:8, :8] = 255
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[ExifTags.Base.Orientation] = 6  # a quarter turn clockwise
    Image.fromarray(stored).save(path, exif=exif)
    pixels = read_image(path)
    assert pixels.shape[1::-1] == image_size_px(path) == (16, 32)
    assert pixels[3, 12, 0] > 200 > pixels[3, 3, 0]


@pytest.mark.parametrize("side_px", [8001, 12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side_px):
    ORANGE.save(path := tmp_path / "huge.png")
    raw = bytearray(path.read_bytes())
    raw[16:24] = struct.pack(">II", side_px, side_px)
    raw[29:33] = struct.pack(">I", zlib.crc32(raw[12:29]))
    path.write_bytes(raw)
    with pytest.raises(InputError, match=r"huge\.png: .*limit of 64 megapixels"):
        read_image(path)


@pytest.mark.parametrize("kept_share", [0, 0.05, 0.8])
def test_a_cut_file_is_named(tmp_path, kept_share):
    Image.effect_noise((64, 64), 50).save(path := tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[: round(kept_share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"cut\.jpg"):
        read_image(path)


def test_a_folder_is_searched_in_depth_without_its_hidden_files(tmp_path):
    for name in ("b.PNG", "a/c.jpeg", "._b.PNG", ".cache/d.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert image_paths(tmp_path) == [tmp_path / "a/c.jpeg", tmp_path / "b.PNG"]
