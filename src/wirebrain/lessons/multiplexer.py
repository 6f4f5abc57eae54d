"""Two switches and four lamps: each lamp is to light for one setting of the switches."""

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.errors import DataError

SETTINGS = ("00", "01", "10", "11")
NOTES = (
    "Each lamp is to light for the setting of the switches that it is named after.\n"
    "A switch is -1 when off and 1 when on. Teach it 39 cycles, then think about -1 -1."
)


def levels(bits: str, count: int) -> Floats:
    """Digits as signals: "01" is [-1, 1]."""
    if not isinstance(bits, str) or len(bits) != count or set(bits) - {"0", "1"}:
        raise DataError(f'Give {count} digits of 0 or 1, such as "{"1":0>{count}}", not {bits!r}.')
    return np.array([2 * int(bit) - 1 for bit in bits], np.float32)


class Multiplexer:
    """Set `switches` to a text such as "01", call `train`, and read `lamps`."""

    def __init__(self, bias: bool = False) -> None:
        self._switches = SETTINGS[0]
        self._build(bias)

    def _build(self, bias: bool) -> None:
        self.brain, self.cycles = Brain(notes=NOTES), 0
        switches = self.brain.input("switches", ["left", "right"])
        self.layer: Layer = self.brain.output("lamps", SETTINGS, "tanh", bias)
        self.brain.connect(switches, self.layer, weights=0)
        for setting in SETTINGS:
            self.layer[setting].add_case(levels(setting, 2), 1)

    def reload(self) -> None:
        """Forget all that was learnt. The switches and the bias switch stay as they are."""
        self._build(self.bias)

    @property
    def bias(self) -> bool:
        """Whether the lamps have biases. Switching it keeps the weights."""
        return self.layer.has_bias

    @bias.setter
    def bias(self, value: bool) -> None:
        self.layer.has_bias = value

    @property
    def switches(self) -> str:
        return self._switches

    @switches.setter
    def switches(self, setting: str) -> None:
        levels(setting, 2)
        self._switches = setting

    @property
    def axons(self) -> Floats:
        """The lamps' values for the present switches."""
        return self.brain.think(levels(self._switches, 2))

    @property
    def lamps(self) -> str:
        """Which lamps are lit for the present switches, such as "0100"."""
        return self.answer(self._switches)

    @property
    def weights(self) -> Floats2:
        """(switches, lamps)."""
        return self.brain.connections[0].weights.copy()

    def answer(self, setting: str) -> str:
        """Which lamps a setting lights."""
        axons = self.brain.run(levels(setting, 2)[None])[0]
        return "".join(str(int(axon > self.layer.threshold)) for axon in axons)

    def answers(self) -> dict[str, str]:
        return {setting: self.answer(setting) for setting in SETTINGS}

    def train(self, wanted: str | None = None, cycles: int = 1) -> None:
        """Teach the stored cases or, by hand, the `wanted` lamps for the present switches."""
        if wanted is None:
            self.brain.teach(cycles)
            self.cycles += cycles
        else:
            self.train_in_turn({self._switches: wanted}, cycles)

    def train_in_turn(self, cases: dict[str, str], cycles: int = 1) -> None:
        """Teach several of your own cases, such as {"01": "0101"}, one after another."""
        inputs = [levels(setting, 2) for setting in cases]
        self.layer.teach(inputs, [levels(lamps, 4) for lamps in cases.values()], cycles)
        self.cycles += cycles
