"""An ONNX graph in the making, and the rows of numbers that flow through it."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from wirebrain import __version__
from wirebrain.engine.arrays import Floats, Indices
from wirebrain.errors import FileError

# Older than the library's defaults, which runtimes refuse.
IR_VERSION, OPSET, ML_OPSET = 8, 17, 3
ML_DOMAIN = "ai.onnx.ml"
MOST_BYTES = 2_000_000_000  # protobuf stops at 2 GiB
ROWS = "rows"


def element_type(dtype: type) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Graph:
    """Tensors go by name. `reserved` holds users' names, which inner tensors must avoid."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._model = helper.make_model(
            helper.make_graph([], "wirebrain", [], []),
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
            producer_name="Wirebrain",
            producer_version=__version__,
        )
        self._graph = self._model.graph
        self._reserved, self._numbers, self._bytes = set(reserved), count(), 0

    def _fresh(self, stem: str) -> str:
        names = (f"{stem}.{number}" for number in self._numbers)
        return next(name for name in names if name not in self._reserved)

    def input(self, name: str, dtype: type, shape: Sequence[int | str], about: str) -> str:
        self._graph.input.append(_described(name, dtype, shape, about))
        return name

    def output(
        self, name: str, tensor: str, dtype: type, shape: Sequence[int | str], about: str
    ) -> None:
        self._graph.node.append(helper.make_node("Identity", [tensor], [name]))
        self._graph.output.append(_described(name, dtype, shape, about))

    def note(self, key: str, text: str) -> None:
        self._model.metadata_props.add(key=key, value=text)

    def _tensor(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand, np.float32 if type(operand) in (int, float) else None)
        self._bytes += array.nbytes
        if self._bytes > MOST_BYTES:
            raise FileError("This brain is too large for ONNX's limit of 2 GB. Export it as C.")
        name = self._fresh("constant")
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def __call__(self, op: str, *operands: Any, **attributes: Any) -> str:
        """Add a node. An operand is a tensor's name or a constant; Python's numbers are float32."""
        name, sources = self._fresh(op.lower()), [self._tensor(each) for each in operands]
        self._graph.node.append(helper.make_node(op, sources, [name], **attributes))
        return name

    def cast(self, tensor: str, dtype: type) -> str:
        return self("Cast", tensor, to=element_type(dtype))

    def reshape(self, tensor: str, *shape: int) -> str:
        """Give each row this shape."""
        return self("Reshape", tensor, np.array([0, *shape], np.int64))

    def columns(self, tensor: str, places: Any) -> str:
        return self("Gather", tensor, np.asarray(places, np.int32), axis=1)

    def to_bytes(self) -> bytes:
        if any(node.domain == ML_DOMAIN for node in self._graph.node):
            self._model.opset_import.append(helper.make_opsetid(ML_DOMAIN, ML_OPSET))
        return bytes(self._model.SerializeToString())


def _described(
    name: str, dtype: type, shape: Sequence[int | str], about: str
) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type(dtype), [ROWS, *shape], about)


class Frame:
    """A float32 for each slot and row, though ONNX cannot change a tensor in place.

    Each slot is a column of the tensor that was last written to it, or else still a constant.
    """

    def __init__(self, graph: Graph, slots: int) -> None:
        self._graph = graph
        self._tensors: list[str] = []
        self._widths: list[int] = []
        self._homes, self._columns = np.full(slots, -1), np.zeros(slots, np.int64)
        self._constants = np.zeros(slots, np.float32)

    def set_constants(self, slots: Indices, values: Floats) -> None:
        self._constants[slots] = values

    def write(self, slots: Indices, tensor: str) -> None:
        self._homes[slots], self._columns[slots] = len(self._tensors), np.arange(len(slots))
        self._tensors.append(tensor)
        self._widths.append(len(slots))

    def addend(self, slots: Indices) -> str | Floats:
        """`read`, but without the axis of rows if these slots are the same in every row."""
        return self._constants[slots] if (self._homes[slots] < 0).all() else self.read(slots)

    def read(self, slots: Indices) -> str:
        """A tensor of (rows, slots)."""
        graph = self._graph
        if len(constant := slots[self._homes[slots] < 0]):
            rows = graph("Shape", self._tensors[0], end=1)
            shape = graph("Concat", rows, np.array([len(constant)], np.int64), axis=0)
            self.write(constant, graph("Expand", self._constants[constant], shape))
        homes, which = np.unique(self._homes[slots], return_inverse=True)
        tensors = [self._tensors[home] for home in homes]
        starts = np.cumsum([0, *(self._widths[home] for home in homes)])
        whole = tensors[0] if len(tensors) == 1 else graph("Concat", *tensors, axis=1)
        places = starts[which] + self._columns[slots]
        is_whole = len(places) == starts[-1] and (places == np.arange(len(places))).all()
        return whole if is_whole else graph.columns(whole, places)
