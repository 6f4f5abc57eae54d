"""The `.brain` format: safetensors, with one JSON description."""

import json
import zlib

import numpy as np
import safetensors
import safetensors.numpy

from wirebrain.brain import schema
from wirebrain.errors import FileError, WirebrainError
from wirebrain.model.model import Model

FORMAT_VERSION = 3  # a bare brain that needs nothing newer is still written as 1
KEY = "wirebrain"  # one key, because safetensors writes several in no fixed order
# What a description that is valid JSON, but nonsense, makes its readers raise.
NONSENSE = (
    WirebrainError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


def _text(description: schema.Description) -> str:
    return json.dumps(description, sort_keys=True, separators=(",", ":"), allow_nan=False)


def checksum_of(description: schema.Description, arrays: schema.Arrays) -> int:
    """The CRC-32 of the description (without this checksum) and of the arrays, by name."""
    forms = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    checksum = zlib.crc32((_text(description) + _text(forms)).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum


def to_brain_file(model: Model) -> bytes:
    brain, brain_arrays = schema.describe(model.brain)
    extras, extra_arrays = model.describe_extras()
    # safetensors stores wrong values, in silence, for an array that is not contiguous.
    arrays = {
        name: np.ascontiguousarray(array) for name, array in (brain_arrays | extra_arrays).items()
    }
    version = FORMAT_VERSION if extras or not schema.fits_first_format(model.brain) else 1
    description = {"format": version, "brain": brain, **extras}
    if not np.isfinite(arrays["weights"]).all():
        raise FileError(
            "Some weights are not finite, so this brain cannot be saved. Set them first."
        )
    text = _text(description | {"checksum": checksum_of(description, arrays)})
    return bytes(safetensors.numpy.save(arrays, {KEY: text}))


def from_brain_file(content: bytes, name: str) -> Model:
    try:
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        if KEY not in header.get("__metadata__", ()):
            raise ValueError("it is another program's safetensors file")
        description = json.loads(header["__metadata__"][KEY])
        version = description["format"]
        if version in range(1, FORMAT_VERSION + 1):
            arrays = safetensors.numpy.load(content)
            if description.pop("checksum") != checksum_of(description, arrays):
                raise ValueError("it has changed since it was saved")
            return Model.with_extras(
                schema.restore(description["brain"], arrays), description, arrays
            )
        if not version > FORMAT_VERSION:
            raise ValueError(f"there is no format {version}")
    except (*NONSENSE, safetensors.SafetensorError) as error:
        is_plain = isinstance(error, WirebrainError) or type(error) is ValueError
        cause = str(error).rstrip(".") if is_plain else "it is cut off or garbled"
        raise FileError(f"{name} is damaged ({cause}). Copy or train it again.") from error
    raise FileError(
        f"{name} has format {version}, from a newer Wirebrain; this one reads up to format "
        f"{FORMAT_VERSION}. Upgrade Wirebrain to open it."
    )
