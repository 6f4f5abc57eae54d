import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from wirebrain.data.pictures import open_picture
from wirebrain.errors import DataError, FileError

RAMP = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def png(width, height, depth, colour_type, row, clear=None):
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))]
    chunks += [(b"tRNS", clear)] if clear else []
    chunks += [(b"IDAT", zlib.compress(b"\0" + row)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + tag + body + struct.pack(">I", zlib.crc32(tag + body))
        for tag, body in chunks
    )


def grey(source):
    return np.asarray(open_picture(source).convert("L")).tolist()


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP"])
def test_lossless_formats_keep_every_level(format):
    assert grey(saved(Image.fromarray(RAMP), format, lossless=True)) == RAMP.tolist()


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_not_clipped(format):
    deep = Image.fromarray(np.array([[0, 200, 25700, 65535]], np.uint16))
    assert grey(saved(deep, format)) == [[0, 1, 100, 255]]


def test_pgm_with_a_low_white():
    assert grey(b"P5 3 1 100\n" + bytes([0, 40, 100])) == [[0, 102, 255]]


@pytest.mark.parametrize(
    "values", [[0, 0.2, 1.0], [0, 51, 255], [0, 13107, 65535], [-1, -0.6, 1], [0, 2e5, 1e6]]
)
def test_numbers_of_any_usual_range(values):
    array = np.array([values], np.float32)
    assert grey(array) == grey(saved(Image.fromarray(array), "TIFF")) == [[0, 51, 255]]


def test_cmyk_jpeg():
    red = open_picture(saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"))
    np.testing.assert_allclose(red.getpixel((4, 4)), (255, 0, 0), atol=3)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_rotation(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = saved(Image.fromarray(RAMP), format, exif=exif, **{"lossless": True})
    np.testing.assert_allclose(grey(picture), np.rot90(RAMP, -1), atol=8)


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("hidden", [0, 255])
def test_ink_shows_on_a_transparent_ground(ink, hidden):
    image = Image.new("RGBA", (2, 1), (hidden, hidden, hidden, 0))
    image.putpixel((0, 0), (ink, ink, ink, 255))
    assert grey(saved(image, "PNG")) == [[ink, 255 - ink]]


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "clear"),
    [
        (2, 0, b"\x10", b"\0\x01"),
        (4, 0, b"\x03", b"\0\x03"),
        (16, 0, b"\0\0\x12\x34", b"\x12\x34"),
        (16, 2, bytes(6) + b"\x12\x34" * 3, b"\x12\x34" * 3),
    ],
)
def test_transparent_colour_at_every_depth(depth, colour_type, row, clear):
    assert grey(png(2, 1, depth, colour_type, row, clear)) == [[0, 255]]


@pytest.mark.parametrize("side", [9_000, 10_000, 100_000])
def test_huge_pictures_are_refused_from_the_header(side):
    with pytest.raises(DataError, match="more than 80,000,000 pixels"):
        open_picture(png(side, side, 8, 0, b""))


@pytest.mark.parametrize("keep", [0, 10, 60])
def test_a_damaged_file_is_named(tmp_path, keep):
    noise = np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8)
    (tmp_path / "cut.png").write_bytes(saved(Image.fromarray(noise), "PNG")[:keep])
    with pytest.raises(FileError, match=r"cut\.png"):
        open_picture(tmp_path / "cut.png")


def test_other_formats_are_not_opened():
    with pytest.raises(FileError, match="not a PNG"):
        open_picture(saved(Image.fromarray(RAMP), "EPS"))


@pytest.mark.parametrize(
    "bad", [np.zeros(5), np.zeros((0, 4)), np.full((2, 2), np.nan), np.array([["a"]]), 3]
)
def test_things_that_are_not_pictures(bad):
    with pytest.raises(DataError):
        open_picture(bad)
