"""Names for the kinds of array that kernels take, and memory laid out for them."""

import ctypes
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

# Each names a dtype and a number of dimensions, from which a kernel's signature is made. In a
# kernel's arguments the arrays are also contiguous and writable.
Floats = Annotated[NDArray[np.float32], np.float32, 1]
Floats2 = Annotated[NDArray[np.float32], np.float32, 2]
Floats3 = Annotated[NDArray[np.float32], np.float32, 3]
Doubles2 = Annotated[NDArray[np.float64], np.float64, 2]
Indices = Annotated[NDArray[np.int64], np.int64, 1]
ShortIndices = Annotated[NDArray[np.int32], np.int32, 1]
Indices2 = Annotated[NDArray[np.int64], np.int64, 2]
Flags = Annotated[NDArray[np.bool_], np.bool_, 1]
Pictures = Annotated[NDArray[np.uint8], np.uint8, 4]  # (pictures, height, width, channels)
Record = Any  # one element of a structured array, whose fields kernels read as attributes

CACHE_LINE = 64


def aligned_zeros(count: int) -> Floats:
    """Zeros that start on a cache line, so that no whole vector straddles two."""
    spare = np.zeros(count + CACHE_LINE // 4, np.float32)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(spare.data)) % CACHE_LINE // 4
    return spare[skip : skip + count]


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit
