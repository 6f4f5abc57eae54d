"""Just enough of libfann, through ctypes, to race against it."""

import ctypes
import ctypes.util
from ctypes import POINTER, c_float, c_int, c_uint, c_void_p
from typing import Any

import numpy as np

INCREMENTAL, BATCH, RPROP = 0, 1, 2
SIGMOID, TANH = 3, 5
FloatPointer = POINTER(c_float)


class Fann:
    """A layered net with tanh hidden neurons and sigmoid outputs."""

    def __init__(self, sizes: list[int], connection_rate: float = 1.0) -> None:
        self.library = library = ctypes.CDLL(
            ctypes.util.find_library("floatfann") or "libfloatfann"
        )
        for name, returns, *arguments in (
            ("fann_create_sparse_array", c_void_p, c_float, c_uint, POINTER(c_uint)),
            ("fann_create_train", c_void_p, c_uint, c_uint, c_uint),
            ("fann_set_activation_function_hidden", None, c_void_p, c_int),
            ("fann_set_activation_function_output", None, c_void_p, c_int),
            ("fann_set_training_algorithm", None, c_void_p, c_int),
            ("fann_set_learning_rate", None, c_void_p, c_float),
            ("fann_train_epoch", c_float, c_void_p, c_void_p),
            ("fann_run", FloatPointer, c_void_p, FloatPointer),
        ):
            getattr(library, name).restype, getattr(library, name).argtypes = returns, arguments
        layers = (c_uint * len(sizes))(*sizes)
        self.net = library.fann_create_sparse_array(connection_rate, len(sizes), layers)
        self.outputs = sizes[-1]
        library.fann_set_activation_function_hidden(self.net, TANH)
        library.fann_set_activation_function_output(self.net, SIGMOID)

    def trainer(self, X: Any, labels: Any, algorithm: int, rate: float) -> Any:
        """A function that trains one epoch and returns the mean squared error."""

        class Data(ctypes.Structure):
            _fields_ = (
                *(("errno", c_int), ("log", c_void_p), ("message", c_void_p)),
                *(("rows", c_uint), ("width", c_uint), ("outputs", c_uint)),
                *(("input", POINTER(FloatPointer)), ("output", POINTER(FloatPointer))),
            )

        Y = np.eye(self.outputs, dtype=np.float32)[labels]
        data = self.library.fann_create_train(len(X), X.shape[1], self.outputs)
        view = Data.from_address(data)
        ctypes.memmove(view.input[0], X.ctypes.data, X.nbytes)
        ctypes.memmove(view.output[0], Y.ctypes.data, Y.nbytes)
        self.library.fann_set_training_algorithm(self.net, algorithm)
        self.library.fann_set_learning_rate(self.net, rate)
        return lambda: self.library.fann_train_epoch(self.net, data)

    def answers(self, X: Any) -> Any:
        rows = (self.library.fann_run(self.net, x.ctypes.data_as(FloatPointer)) for x in X)
        return np.array([row[: self.outputs] for row in rows])
