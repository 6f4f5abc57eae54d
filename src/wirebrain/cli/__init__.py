"""The `wirebrain` command. Its modules import the library only inside the command that runs."""

import os
import sys

from wirebrain.errors import WirebrainError


def main() -> None:
    # No command multiplies with BLAS, whose threads would only spin and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from wirebrain.cli.app import app

    try:
        app(prog_name="wirebrain")
    except WirebrainError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print(
            "There is not enough memory for this. Use less data or smaller layers.", file=sys.stderr
        )
        sys.exit(2)
