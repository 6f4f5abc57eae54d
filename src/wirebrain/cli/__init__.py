"""The `wirebrain` command. Its modules import the library only inside the command that runs."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

from wirebrain.errors import WirebrainError
from wirebrain.messages import message_of

MISTAKE, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def main() -> None:
    # No command multiplies with BLAS, whose threads would only spin and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects, and collecting among them takes a tenth of a command.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows gives files and pipes a code page that lacks most of what users' names hold.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    for name in {"SIGTERM", "SIGHUP"}.intersection(dir(signal)):
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:  # nohup's choice stands
            # Leaving by an exception lets half-written files be removed.
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except WirebrainError as error:
        _fail(message_of(error))
    except MemoryError:
        _fail("There is not enough memory for this. Use less data or smaller layers.")
    except OSError as error:
        # Python would try the unwritten output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        _fail(f"Cannot use {error.filename or 'the output'}: {error.strerror or error}.")


def _run() -> None:
    from wirebrain.cli.app import app

    try:
        app(prog_name="wirebrain")
    finally:
        gc.freeze()
        sys.stdout.flush()


def _fail(message: str) -> NoReturn:
    from wirebrain.cli.common import say

    say(message)
    sys.exit(MISTAKE)
