import ctypes
import ctypes.util
import math
import re
from ctypes import POINTER, c_char_p, c_float, c_int, c_uint, c_void_p

import numpy as np
import pytest
from export_cases import require

import wirebrain as wb
from wirebrain.errors import FileError
from wirebrain.formats import from_bytes, to_bytes

LAYERED = """FANN_FLO_2.1
num_layers=3
learning_rate=0.700000
connection_rate=1.000000
network_type=0
layer_sizes=3 3 2
scale_included=0
neurons (num_inputs, activation_function, activation_steepness)=\
(0, 0, 0) (0, 0, 0) (0, 0, 0) (3, 5, 0.5) (3, 5, 0.5) (0, 5, 0) (3, 3, 0.5) (0, 3, 0)
connections (connected_to_neuron, weight)=(0, 0.125) (1, -0.25) (2, 0.375) \
(0, -0.5) (1, 0.625) (2, -0.75) (3, 0.875) (4, -1) (5, 1.125)
"""
OLDEST = """FANN_FLO_1.1
3 0.700000 1.000000 0 5 3 0.5 0.5
3 3 2
0 0 0 3 3 0 3 0
(0 0.125) (1 -0.25) (2 0.375) (0 -0.5) (1 0.625) (2 -0.75) (3 0.875) (4 -1) (5 1.125)
"""
SCALED = LAYERED.replace(
    "scale_included=0",
    """scale_included=1
scale_mean_in=1000 7
scale_deviation_in=4 0
scale_new_min_in=0 -1
scale_factor_in=0.5 1
scale_mean_out=50
scale_deviation_out=10
scale_new_min_out=0.25
scale_factor_out=0.25""",
)
# The hidden sums for the input (1, -1) are 0.75 and -1.875.
ANSWER = 1 / (1 + math.exp(-(0.875 * math.tanh(0.375) - math.tanh(-0.9375) + 1.125)))


def load(text):
    return from_bytes(text.encode(), "some.net")


def with_commas(text):
    header, rest = text.split("\n", 1)
    return f"{header}\n{rest.replace('.', ',')}"


@pytest.mark.parametrize(
    "text",
    [
        LAYERED,
        OLDEST,
        with_commas(LAYERED),
        with_commas(OLDEST),
        "\ufeff" + LAYERED.replace("\n", "\r\n"),
        LAYERED.replace(", ", ",").replace(") (", ")\n("),
        LAYERED.replace("2.1", "2.0").replace("scale_included=0\n", ""),
        LAYERED.replace("network_type", "unknown=1\nshortcut_connections"),
        LAYERED.replace("(4, -1)", "(999, -1e+000)"),  # a dense net's sources are ignored
    ],
)
def test_every_spelling_gives_the_plain_net(text):
    model = load(text)
    assert model.is_bare
    assert [(x.path, len(x), x.activation) for x in model.brain.layers] == [
        ("in", 2, "linear"),
        ("hidden1", 2, "tanh"),
        ("out", 1, "sigmoid"),
    ]
    assert model.brain.think([1, -1]) == pytest.approx([ANSWER], abs=1e-6)


def test_only_predict_applies_the_scaling_and_a_saved_model_keeps_it():
    model = from_bytes(to_bytes(load(SCALED), "saved.brain"), "saved.brain")
    assert model.brain.think([1, -1]) == pytest.approx([ANSWER], abs=1e-6)
    wanted = ((ANSWER - 0.25) / 0.25 - 1) * 10 + 50
    assert model.predict([[1004, -1]])["prediction"][0] == pytest.approx(wanted)


def test_doubled_connections_add_up_and_a_neuron_without_any_is_one():
    brain = load(
        "FANN_FLO_2.1\nnum_layers=3\nconnection_rate=0.5\nnetwork_type=0\nlayer_sizes=2 2 3\n"
        "neurons=(0,0,0) (0,0,0) (0,3,1) (0,3,1) (3,13,1) (0,3,1) (0,0,0)\n"
        "connections=(0,0.25) (2,-0.5) (0,0.5)"
    ).brain
    assert brain.think([1]).tolist() == [0.25, 1]


def one_neuron(activation):
    return load(
        "FANN_FLO_2.1\nnum_layers=2\nconnection_rate=1\nnetwork_type=1\nlayer_sizes=2 1\n"
        f"neurons=(0,0,0) (0,0,0) (2,{activation},0.5)\nconnections=(0,1) (1,0)"
    ).brain


@pytest.mark.parametrize(
    ("activation", "wanted"),
    [(0, [-300, -1, 2, 300]), (9, [0] * 4), (18, [0, 0, 2, 300]), (19, [-3, -0.01, 2, 300])],
)
def test_sums_are_clipped_as_fann_clips_them(activation, wanted):
    got = one_neuron(activation).run([[-1000], [-2], [4], [1000]])
    assert got[:, 0] == pytest.approx(wanted, rel=1e-6)


def test_a_clipped_net_trains_like_a_plain_one():
    brain, X = one_neuron(0), np.linspace(-1, 1, 64)[:, None]
    assert brain.train(X, 1 - X, epochs=100, learning_rate=0.03).loss[-1] < 1e-4
    assert brain.think([-1000]) == pytest.approx([300])


def test_a_clip_that_no_input_can_reach_adds_no_layers():
    assert len(load(LAYERED.replace("(3, 3, 0.5)", "(3, 0, 0.5)")).brain.layers) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LAYERED.replace("FLO", "FIX"), "fixed-point"),
        (LAYERED.replace("2.1", "3.0"), "FANN_FLO_3.0"),
        (LAYERED[:-5], "9 connections, but has 9, of which 8"),
        (LAYERED.replace("=3 3 2", "=3 999999999 2"), "1,000,000,004 neurons"),
        (LAYERED.replace("(3, 3,", "(999999999, 3,"), "1,000,000,005 connections"),
        (LAYERED.replace("=3 3 2", "=3 -3 2"), "whole numbers"),
        (LAYERED.replace("=3 3 2", "=1 5 2"), "no neurons"),
        (LAYERED.replace("layers=3", "layers=4"), "num_layers"),
        (LAYERED.replace("=1.0", "=0.5").replace("(4, -1)", "(6, -1)"), "neuron 6 reads"),
        (LAYERED.replace("(3, 3,", "(3, 20,"), "activation"),
        (LAYERED.replace("(3, 3, 0.5", "(3, 3, -0.5"), "negative steepness"),
        (LAYERED.replace("(3, 3, 0.5", "(3, 3, 3e38"), "not finite"),
        (LAYERED.replace("0.875", "nan"), "not finite"),
        (LAYERED.replace("0.875", "x"), "not a number"),
        (LAYERED.replace("included=0", "included=1"), "scale_mean_in"),
        (SCALED.replace("1000 7", "1000"), "2 inputs"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(FileError, match=f"some.net.*{re.escape(cause)}"):
        load(text)


def test_garbled_files_load_or_are_refused():
    random, loaded = np.random.default_rng(0), 0
    spares = [
        "",
        "0",
        "1",
        "2",
        "7",
        "19",
        "-1",
        "1e38",
        "1e-44",
        "99999999999",
        "(",
        "\n",
        "=",
        "٣",
    ]
    sparse, shortcut = SCALED.replace("=1.0", "=0.5"), LAYERED.replace("type=0", "type=1")
    for text in [SCALED, OLDEST, sparse, shortcut] * 300:
        parts = re.split(r"([-\d.]+)", text)
        for place in random.integers(2, len(parts), random.integers(1, 4)):
            parts[place] = random.choice(spares)
        try:
            model = load("".join(parts))
        except FileError:
            continue
        assert np.isfinite(model.brain.weights).all()
        model.brain.think(np.zeros(model.brain.plan.inputs))
        loaded += 1
    assert 50 < loaded < 600


@pytest.fixture(scope="module")
def fann():
    library = ctypes.CDLL(require(ctypes.util.find_library("floatfann"), "libfann"))
    for name, returns, *arguments in (
        ("create_sparse_array", c_void_p, c_float, c_uint, POINTER(c_uint)),
        ("create_shortcut_array", c_void_p, c_uint, POINTER(c_uint)),
        ("create_from_file", c_void_p, c_char_p),
        ("set_activation_function", None, c_void_p, c_int, c_int, c_int),
        ("set_activation_steepness", None, c_void_p, c_float, c_int, c_int),
        ("set_weight", None, c_void_p, c_uint, c_uint, c_float),
        ("save", c_int, c_void_p, c_char_p),
        ("run", POINTER(c_float), c_void_p, c_void_p),
        ("destroy", None, c_void_p),
    ):
        function = getattr(library, f"fann_{name}")
        function.restype, function.argtypes = returns, arguments
    return library


def assert_same_as_fann(fann, net, path, X):
    brain = wb.load(path).brain
    wanted = [fann.fann_run(net, x.ctypes.data)[: brain.plan.outputs] for x in X]
    fann.fann_destroy(net)
    np.testing.assert_allclose(brain.run(X), wanted, rtol=0, atol=1e-4)


def saved_net(fann, path, sizes, rate, style, random):
    """A net of libfann's making; without a `rate` it has shortcuts."""
    layers = len(sizes), (c_uint * len(sizes))(*sizes)
    make = fann.fann_create_sparse_array if rate else fann.fann_create_shortcut_array
    net = make(rate, *layers) if rate else make(*layers)
    for layer, size in enumerate(sizes[1:], 1):
        for neuron in range(size):
            activation, steepness = style()
            fann.fann_set_activation_function(net, activation, layer, neuron)
            fann.fann_set_activation_steepness(net, steepness, layer, neuron)
    for source, target in np.ndindex((sum(sizes) + len(sizes),) * 2):
        fann.fann_set_weight(net, source, target, random.normal(0, 0.7))
    assert fann.fann_save(net, bytes(path)) == 0
    return net


@pytest.mark.parametrize("steepness", [0, 0.5, 3, 200])
@pytest.mark.parametrize("activation", range(18))
def test_each_activation_equals_libfann(fann, tmp_path, activation, steepness):
    path, random = tmp_path / "one.net", np.random.default_rng(activation)
    net = saved_net(fann, path, [1, 2], 1, lambda: (activation, steepness), random)
    X = np.float32([*np.linspace(-5, 5, 41), 1e5, -1e5])[:, None]
    assert_same_as_fann(fann, net, path, X)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("sizes", "rate"),
    [([4, 6, 5, 3], 1), ([6, 9, 7, 3], 0.4), ([4, 3, 2, 3], None), ([3, 1, 1, 1, 1, 2], None)],
    ids=["layered", "sparse", "shortcut", "cascade"],
)
def test_each_wiring_equals_libfann(fann, tmp_path, sizes, rate, seed):
    path, random = tmp_path / "mixed.net", np.random.default_rng(seed)

    def style():  # smooth ones, since libfann wires a sparse net differently each time
        return int(random.choice([0, 3, 5, 7, 8, *range(10, 18)])), random.uniform(0.2, 1)

    net = saved_net(fann, path, sizes, rate, style, random)
    assert_same_as_fann(fann, net, path, random.normal(size=(20, sizes[0])).astype(np.float32))


def test_the_oldest_format_equals_libfann(fann, tmp_path):
    (path := tmp_path / "old.net").write_text(OLDEST.replace("5 3 0.5 0.5", "4 6 0.75 0.25"))
    X = np.random.default_rng(0).normal(size=(20, 2)).astype(np.float32)
    assert_same_as_fann(fann, fann.fann_create_from_file(bytes(path)), path, X)
