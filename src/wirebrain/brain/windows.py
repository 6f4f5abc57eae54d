"""Adding convolution and pooling layers."""

import math
from typing import Any

from wirebrain.brain import checks
from wirebrain.brain.connecting import given_weights, random_weights
from wirebrain.brain.records import Geometry, LayerRecord, Pair, Window
from wirebrain.brain.wiring import Wiring
from wirebrain.engine.plan import Activation
from wirebrain.errors import OptionError, WiringError

MOST_WINDOW_WORK, LONGEST = 10**10, 2**20


def _pair(value: Any, name: str, least: int = 1, most: Pair = (LONGEST, LONGEST)) -> Pair:
    both = tuple(value) if checks.is_list(value) else (value, value)
    if len(both) != 2:
        raise OptionError(f"{name} must be one number or (down, across), not {value!r}.")
    return checks.whole(both[0], name, least, most[0]), checks.whole(both[1], name, least, most[1])


def geometry_of(size: Any, stride: Any, padding: Any, dilation: Any = 1) -> Geometry:
    """Each is a number or (down, across). `padding` may also be "same" or "valid"."""
    bare = Geometry(
        _pair(size, "size"), _pair(stride, "stride"), (0, 0), _pair(dilation, "dilation")
    )
    most = bare.reach(0) - 1, bare.reach(1) - 1
    if isinstance(padding, str):
        is_same = checks.choice(padding, "padding", ("same", "valid")) == "same"
        padding = (most[0] // 2, most[1] // 2) if is_same else 0
    return bare._replace(padding=_pair(padding, "padding", 0, most))


def add_window(
    wiring: Wiring,
    path: str,
    kind: str,
    source: LayerRecord,
    *,
    filters: int | None,
    geometry: Geometry,
    activation: Activation,
    has_bias: bool,
    weights: Any = None,
) -> LayerRecord:
    """Add a convolution or pooling layer, with the window that feeds it."""
    if source.shape is None:
        raise WiringError(
            f'"{source.path}" is not a picture. Declare it with shape=(height, width, channels).'
        )
    if activation == Activation.SOFTMAX:
        raise WiringError("A convolution or pooling layer cannot be softmax. Add a layer after it.")
    height, width = (
        (source.shape[k] + 2 * geometry.padding[k] - geometry.reach(k)) // geometry.stride[k] + 1
        for k in range(2)
    )
    if min(height, width) < 1:
        raise WiringError(
            f"A window of {geometry.reach(0)} x {geometry.reach(1)} does not fit in "
            f'"{source.path}", which is '
            f"{source.shape[0]} x {source.shape[1]}. Use a smaller one."
        )
    shape = height, width, filters or source.shape[2]
    fan_in = geometry.taps * (source.shape[2] if filters else 1)
    count = fan_in * (filters or 0)
    wiring.check_room(math.prod(shape), count + shape[2])
    if math.prod(shape) * fan_in > MOST_WINDOW_WORK:
        raise WiringError(
            f"This layer would take over {MOST_WINDOW_WORK:,} operations a thought. "
            "Use a smaller window, or fewer filters."
        )
    given = given_weights(weights, (*geometry.size, source.shape[2], shape[2]))
    layer = wiring.add_layer(path, "hidden", math.prod(shape), activation, False, shape)
    layer.window = Window(kind, source, layer, geometry)
    wiring.set_has_bias(layer, has_bias)
    if given is None:
        given = random_weights(wiring, layer, fan_in, count)
    layer.window.at = wiring.append_weights(given, count)
    wiring.blocks.append(layer.window)
    wiring.connector = None
    return layer
