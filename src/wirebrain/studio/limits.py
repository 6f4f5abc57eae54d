"""What the studio takes on. The library and the command line go much further."""

from wirebrain.errors import DataError

MOST_UPLOAD_BYTES = 200 * 2**20
MOST_FILES = 20_000
MOST_LAYER_NEURONS = 4096  # in a layer made here
MOST_LAYERS = 200
MOST_WEIGHTS = 5_000_000
MOST_NEURONS = 1_000_000
MOST_UNDO_STEPS, MOST_UNDO_BYTES = 200, 200 * 2**20


def check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise DataError(
            f"The studio takes up to {most:,} {what}, and this makes {count:,}. "
            "Use fewer, or work from Python or the command line."
        )
