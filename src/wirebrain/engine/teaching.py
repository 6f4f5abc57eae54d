"""The local teaching rule, for neurons that share their cases and their activation."""

from wirebrain.engine.activations import activate, softmax
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.engine.compiling import kernel
from wirebrain.engine.matmul import Extent, Matrix, copy, row_matmul
from wirebrain.engine.plan import Activation
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import fma, load, load_part, splat, store, total


@kernel
def teach(
    weights: Floats,
    present: Floats2,
    cases: Floats2,
    wanted: Floats2,
    got: Floats,
    activation: int,
    rate: float,
    cycles: int,
) -> float:
    """For each case in turn: think, then weight += rate * value * (wanted - got).

    `weights` is a flat (dendrites + 1, neurons rounded up to whole vectors), with the biases last.
    `present` is 1 where a weight exists; if all dendrites do, it holds the biases' row alone.
    `cases` is (rows, dendrites), `wanted` (rows, neurons), and `got` scratch for one row.
    Returns the sum of the squared errors that the last cycle met.
    """
    (rows, dendrites), neurons, stride = cases.shape, wanted.shape[1], present.shape[1]
    biases, sparse = dendrites * stride, len(present) > 1
    squares = splat(0)
    for _ in range(cycles):
        squares = splat(0)
        for row in range(rows):
            copy(got, 0, weights, biases, stride)
            case = Matrix(cases[row], 0, 0, 1, 0)
            size = Extent(1, stride, dendrites, 1, 1)
            if dendrites:
                row_matmul(Matrix(got, 0, 0, 1, 0), case, Matrix(weights, 0, stride, 1, 0), size)
            if activation == Activation.SOFTMAX:
                softmax(got, got, 0, neurons, 1)
            else:
                activate(activation, got, got, 0, stride)
            for j in range(0, neurons, WIDTH):
                error = load_part(wanted, row * neurons + j, neurons - j)
                error -= load_part(got, j, neurons - j)
                push, squares = error * rate, fma(error, error, squares)
                has_bias = load(present, present.size - stride + j)
                store(weights, biases + j, fma(push, has_bias, load(weights, biases + j)))
                for i in range(dendrites):
                    at = i * stride + j
                    reach = push * load(present, at) if sparse else push
                    store(weights, at, fma(reach, cases[row, i], load(weights, at)))
    return float(total(squares))
