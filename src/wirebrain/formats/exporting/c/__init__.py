"""C out: one C99 header that allocates nothing and needs only the standard library."""

import zlib

from wirebrain import __version__
from wirebrain.formats.exporting.c import calls
from wirebrain.formats.exporting.c.brains import add_brain
from wirebrain.formats.exporting.c.text import Header, identifier
from wirebrain.formats.exporting.interface import plan_and_weights
from wirebrain.model.model import Model

_HEADER = """
/* ${p}: a neural network, exported by Wirebrain $version. C99 or C++; link with -lm.
 *
 * Flash: $flash bytes of constants on a 32-bit processor, and a few kilobytes of code.
 * RAM:   $ram bytes $where, and a few hundred for local variables.$state
 *        Nothing is allocated. $threads
 */
#ifndef $guard
#define $guard

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

$body

#endif
"""


def to_header(model: Model, name: str) -> bytes:
    """The source of `name`.h. Every name in it starts with `name`, made fit for C."""
    plan, weights = plan_and_weights(model)
    prefix = identifier(name).lstrip("_")
    header = Header(prefix if prefix[:1].isalpha() else f"brain_{prefix}".rstrip("_"))
    header.size("INPUTS", plan.inputs, "input neurons")
    header.size("OUTPUTS", plan.outputs, "output neurons")
    header.size("WEIGHTS", len(weights), "biases and weights")
    header.size("WORK", calls.work_floats(plan), "floats of scratch memory")
    add_brain(header, plan, weights)
    if not model.is_bare:
        calls.add_predicting(header, plan, model.encoder)
    calls.add_thinking(header, plan, model.is_bare)

    divider = "/* The rest is the implementation. */"
    parts = ["\n".join(header.sizes), *header.declarations, divider, *header.tables, *header.code]
    body, on_stack = "\n\n".join(parts), calls.fits_stack(plan)
    state = f"\n *        The state is another {4 * len(plan.remembered):,} bytes, which you keep."
    text = header.fill(
        _HEADER,
        version=__version__,
        flash=f"{header.flash:,}",
        ram=f"{4 * calls.work_floats(plan):,}",
        where="of stack for the neurons" if on_stack else "of static memory for the neurons",
        state=state if len(plan.remembered) else "",
        threads="Any number of threads may call at once."
        if on_stack
        else "NOT THREAD-SAFE, except for the functions that end in _with.",
        # Two models with one prefix then fail to compile, where one would hide the other.
        guard=f"WIREBRAIN_{header.prefix}_{zlib.crc32(body.encode()):08X}_H",
        body=body,
    )
    return f"{text}\n".encode()
