"""Answering: one thought, a batch, an estimator's row, and exported C."""

import ctypes
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import wirebrain as wb
from benchmarks import fann
from benchmarks.harness import Race, Result, best_time
from benchmarks.peers import made_up_rows, weights_of

SHAPES = ([16, 100, 26], [784, 128, 10])
ROWS, C_ROWS = 16_000, 1000

# Both entrants go through this loop, built with plain -O2 and nothing for the processor at hand.
C_LOOP = """
#include <floatfann.h>
#include "net.h"

double ours(void *unused, float *rows, int count) {
    float outputs[net_OUTPUTS];
    double sum = 0;
    for (int k = 0; k < count; k++) {
        net_run(rows + k * net_INPUTS, outputs);
        sum += outputs[k % net_OUTPUTS];
    }
    return sum;
}

double theirs(struct fann *ann, float *rows, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++) sum += fann_run(ann, rows + k * net_INPUTS)[k % net_OUTPUTS];
    return sum;
}
"""


def _for_fann(sizes: list[int]) -> wb.Brain:
    """FANN 2.2 has neither ReLU nor softmax, so its races use tanh and sigmoid all round."""
    return wb.Brain.layered(sizes, "tanh", "sigmoid")


def _rows(sizes: list[int], count: int) -> Any:
    return made_up_rows(count, sizes[0], sizes[-1])[0]


def _fann_twin(sizes: list[int]) -> fann.Fann:
    """FANN with the weights of `_for_fann`: neuron by neuron, each with its bias last."""
    peer = fann.Fann(sizes)
    hidden, output = (np.vstack(layer).T.ravel() for layer in weights_of(_for_fann(sizes)))
    weights = np.concatenate([2 * hidden, output])  # its default steepness halves a tanh's sum
    links = np.zeros(len(weights), "u4,u4,f4")
    net = ctypes.c_void_p(peer.net)
    peer.library.fann_get_connection_array(net, links.ctypes)
    links["f2"] = weights
    peer.library.fann_set_weight_array(net, links.ctypes, len(links))
    return peer


def _session(brain: wb.Brain) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    from wirebrain.formats import to_bytes

    options = onnxruntime.SessionOptions()
    if hasattr(os, "sched_getaffinity"):  # by itself it counts cores that it may not use
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
    return onnxruntime.InferenceSession(to_bytes(brain, "net.onnx"), options)


def think(sizes: list[int]) -> Result:
    brain, x = _for_fann(sizes), _rows(sizes, 1)[0]
    return Result(best_time(lambda: brain.think(x), 1000), float(brain.think(x).sum()))


def think_fann(sizes: list[int]) -> Result:
    """The bare call: the pointer is made beforehand, and the outputs are not copied."""
    peer, X = _fann_twin(sizes), _rows(sizes, 1)
    run, net, x = peer.library.fann_run, peer.net, X.ctypes.data_as(fann.FloatPointer)
    return Result(best_time(lambda: run(net, x), 1000), float(peer.answers(X).sum()))


def think_onnx(sizes: list[int]) -> Result:
    session, feed = _session(_for_fann(sizes)), {"inputs": _rows(sizes, 1)}
    seconds = best_time(lambda: session.run(["outputs"], feed), 1000)
    return Result(seconds, float(session.run(None, feed)[0].sum()))


def _timed_batch(run: Any) -> Result:
    return Result(best_time(run), float(run()[:, 0].sum()))


def run_batch(sizes: list[int]) -> Result:
    return _timed_batch(partial(wb.Brain.layered(sizes).run, _rows(sizes, ROWS)))


def run_batch_onnx(sizes: list[int]) -> Result:
    session, feed = _session(wb.Brain.layered(sizes)), {"inputs": _rows(sizes, ROWS)}
    return _timed_batch(lambda: session.run(["outputs"], feed)[0])


def _predict_row(estimator: Any) -> Result:
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    X, unseen, y, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    estimator.fit(X, y)
    row = unseen[:1]
    return Result(best_time(lambda: estimator.predict(row), 100), estimator.score(unseen, truth))


def predict_row() -> Result:
    return _predict_row(wb.Classifier(random_state=0))


def predict_row_sklearn() -> Result:
    from sklearn.neural_network import MLPClassifier

    return _predict_row(MLPClassifier(random_state=0))


def from_c(entrant: str) -> Result:
    sizes = SHAPES[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wb.save(_for_fann(sizes), folder / "net.h")
        (folder / "loop.c").write_text(C_LOOP)
        command = "gcc -std=c99 -O2 -shared -fPIC loop.c -o loop.so -lfloatfann -lm"
        subprocess.run(command.split(), cwd=folder, check=True)
        loop = ctypes.CDLL(str(folder / "loop.so"))[entrant]
    loop.restype, X = ctypes.c_double, _rows(sizes, C_ROWS)
    work = partial(loop, ctypes.c_void_p(_fann_twin(sizes).net), X.ctypes, C_ROWS)
    return Result(best_time(work) / C_ROWS, work())


def _races_of(sizes: list[int]) -> dict[str, Race]:
    shape = "-".join(map(str, sizes))
    thinkers = {"Wirebrain": think, "FANN": think_fann, "ONNX Runtime": think_onnx}
    runners = {"Wirebrain": run_batch, "ONNX Runtime": run_batch_onnx}
    return {
        f"{job}-{shape}": Race(title, {k: partial(f, sizes) for k, f in entrants.items()}, "sum")
        for job, title, entrants in (
            ("think", f"One thought of {shape}, from Python", thinkers),
            ("run", f"{ROWS:,} rows through {shape}", runners),
        )
    }


RACES = {
    **_races_of(SHAPES[0]),
    **_races_of(SHAPES[1]),
    "predict": Race(
        "A default classifier of the digits, one row",
        {"Wirebrain": predict_row, "scikit-learn": predict_row_sklearn},
        "accuracy",
    ),
    "c": Race(
        "One row of 16-100-26 in exported C, from a C loop",
        {"Wirebrain": partial(from_c, "ours"), "FANN": partial(from_c, "theirs")},
        "sum",
    ),
}
