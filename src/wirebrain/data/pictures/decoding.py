"""One picture, however it is stored, as an upright 8-bit grey or RGB image."""

from __future__ import annotations

import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.folders import Packed
from wirebrain.errors import DataError, FileError, WirebrainError

if TYPE_CHECKING:
    from PIL.Image import Image

Picture: TypeAlias = "str | os.PathLike[str] | Packed | bytes | Image | NDArray[Any]"
Pixels: TypeAlias = NDArray[np.uint8]

MAX_PIXELS = 80_000_000
WHITES = (1, 255, 4095, 65535)  # cameras and scanners save their 12 bits in 16
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF")

# Huge pictures are decoded one at a time, so that memory does not grow with the number of cores.
_HUGE_PIXELS = 16_000_000
_huge_picture = threading.Lock()


class Decoded(NamedTuple):
    """An image, perhaps shrunk, and the upright size of the original."""

    image: Image
    height: int
    width: int


def open_picture(source: Picture) -> Image:
    """A path, a file's bytes, a PIL image or an array as an upright image in mode L or RGB."""
    with quiet_pillow():
        return decode(source).image


def shrunk(image: Image, side: int, **options: Any) -> Image:
    """To fit in a square. Pillow's own thumbnail leaves nothing of a very thin picture."""
    scale = min(side / max(image.size), 1)
    width, height = (max(round(each * scale), 1) for each in image.size)
    return image.resize((width, height), **options)


def is_image(source: object) -> bool:
    """Whether this is a PIL image. There can be none before Pillow has been imported."""
    return isinstance(source, getattr(sys.modules.get("PIL.Image"), "Image", ()))


@contextmanager
def quiet_pillow() -> Iterator[None]:
    """Hide Pillow's warnings about odd metadata and about sizes, which `decode` checks itself."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


def decode(source: Picture, enough: int | None = None, name: str = "The picture") -> Decoded:
    """Decode a picture. It may be shrunk on the way, while both sides keep `enough` pixels."""
    from PIL import Image, UnidentifiedImageError

    if isinstance(source, np.ndarray):
        source = _from_array(source, name)
    elif isinstance(source, Packed):
        name, source = str(source), source.read_bytes()
    elif isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        if not Path(name).is_file():
            raise FileError(f"There is no file {name}. Check the name.")
    elif not isinstance(source, bytes | Image.Image):
        raise DataError(
            f"{name} is of type {type(source).__name__}. "
            "Give a path, a file's bytes, a PIL image or an array."
        )
    try:
        if isinstance(source, Image.Image):
            return _load(source, enough, name, ours=False)
        # Given a path, Pillow maps the file, and scrambles a TIFF that is stored on its side.
        file = io.BytesIO(source) if isinstance(source, bytes) else Path(name).open("rb")  # noqa: SIM115
        with file, Image.open(file, formats=_FORMATS) as image:
            return _load(image, enough, name, ours=True)
    except (WirebrainError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise FileError(
            f"{name} is damaged, or is not a PNG, JPEG, GIF, BMP, PGM, TIFF, WebP or AVIF picture. "
            "Save it again in one of those formats."
        ) from None
    except Exception as error:  # Decoders raise nearly every kind of error on damaged files.
        raise FileError(f"{name} cannot be read ({error}). Save or copy it again.") from error


def to_bytes(values: NDArray[Any]) -> Pixels:
    """Numbers as levels from 0 to 255. White is the first of `WHITES` that covers them."""
    if values.dtype.kind not in "buif":
        raise DataError(f"Pixels must be numbers, but these are of type {values.dtype}.")
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise DataError("Some pixels are NaN or infinite. Replace them with numbers.")
    if values.dtype == np.uint8 and high > 1:
        return values
    # Filters overshoot a little, which must not turn a picture of 0 to 1 black.
    whites = (white for white in WHITES if -0.25 * white <= low and high <= 1.25 * white)
    white = next(whites, None)
    if white is None or (low < 0 and high < white / 4):
        return _levels(values.astype(np.float64) - low, high - low or 1)
    return _levels(values, white)


def _levels(values: NDArray[Any], white: float) -> Pixels:
    scaled = np.multiply(values, 255 / white, dtype=np.float32)
    levels: Pixels = np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
    return levels


def _from_array(values: NDArray[Any], name: str) -> Image:
    from PIL import Image

    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if not values.size or not (values.ndim == 2 or (values.ndim == 3 and values.shape[2] <= 4)):
        raise DataError(
            f"{name} has the shape {values.shape}. "
            "Give (height, width), or (height, width, channels) with up to 4 channels."
        )
    if values.shape[0] * values.shape[1] > MAX_PIXELS:
        raise _too_large(name)
    return Image.fromarray(to_bytes(values))


def _too_large(name: str) -> DataError:
    return DataError(f"{name} has more than {MAX_PIXELS:,} pixels. Save a smaller copy.")


def _load(image: Image, enough: int | None, name: str, *, ours: bool) -> Decoded:
    from PIL import ImageOps

    width, height = image.size
    if width * height > MAX_PIXELS:
        raise _too_large(name)
    if not width * height:
        raise DataError(f"{name} has no pixels.")
    if enough and ours:
        image.draft(None, (enough, enough))
    with _huge_picture if image.width * image.height > _HUGE_PIXELS else nullcontext():
        clear = _clear_colour(image)
        stored_size = image.size
        # Pillow stretches a PGM to 16 bits by its stated maximum.
        whites: tuple[int, ...] = WHITES[2:] if image.mode.startswith("I;16") else ()
        whites = WHITES[3:] if (image.mode, image.format) == ("I", "PPM") else whites
        image = ImageOps.exif_transpose(image)
        if image.size != stored_size:
            width, height = height, width
        if clear is not None:
            image.info["transparency"] = clear
        if whites or image.mode in ("I", "F"):
            image = _to_eight_bits(image, whites)
        image = _opaque(image)
        if enough and (factor := min(image.size) // enough) > 1:
            image = image.reduce(factor)
    return Decoded(image, height, width)


def _clear_colour(image: Image) -> Any:
    """A PNG's transparent colour, which Pillow leaves at the file's depth, at the pixels' depth."""
    clear, tiles = image.info.get("transparency"), getattr(image, "tile", None)
    if clear is None or image.format != "PNG" or not tiles:
        return None
    layout = tiles[0].args
    if layout == "RGB;16B":
        return tuple(level >> 8 for level in clear)
    step = {"L;2": 85, "L;4": 17}.get(layout)
    return clear * step if step and clear * step <= 255 else None


def _to_eight_bits(image: Image, whites: tuple[int, ...]) -> Image:
    from PIL import Image

    values = np.asarray(image)
    white = next((white for white in whites if values.max() <= white), None)
    grey = Image.fromarray(_levels(values, white) if white else to_bytes(np.nan_to_num(values)))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _opaque(image: Image) -> Image:
    """Mode L or RGB, on a white ground, or on a black one if all that shows is light."""
    from PIL import Image

    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    if image.mode != mode + "A":
        image = image.convert(mode + "A")
    alpha = image.getchannel("A")
    most = max(level for level, count in enumerate(alpha.histogram()) if count)
    shown = image.convert("L").histogram(alpha.point(lambda level: 255 * (level > most / 2)))
    all_light = sum(shown[:160]) < 0.005 * sum(shown)
    ground = Image.new(mode, image.size, "black" if all_light else "white")
    ground.paste(image.convert(mode), mask=alpha)
    return ground
