"""Stopping, resuming, diverging, threads, and what training refuses."""

import _thread
import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import picture_brain, random_brain, random_data

import wirebrain as wb
from wirebrain.brain.learn import passes, session, set_up
from wirebrain.brain.learn.examples import Feed
from wirebrain.errors import DataError, DivergedError, WiringError

FOREVER = 10**15


def problem(rows=200, inputs=6, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, inputs)).astype(np.float32)
    return X, (X[:, :3] + random.normal(size=(rows, 3))).argmax(axis=1)


def net(output="softmax", activation="relu"):
    return wb.Brain.layered([6, 40, 3], activation, output)


def test_early_stopping_ends_on_the_best_epochs_weights():
    brain, held_out, seen = net(), problem(seed=1), []
    history = brain.train(
        *problem(40),
        epochs=500,
        learning_rate=0.02,
        validation=held_out,
        patience=7,
        progress=lambda report: seen.append((report.epoch, brain.weights)),
    )
    best = int(np.argmin(history.validation_loss)) + 1
    assert history.best_epoch == best
    assert len(history.loss) == len(history.validation_loss) == best + 7 < 500
    assert_array_equal(brain.weights, dict(seen)[best])
    assert brain.loss(*held_out) == pytest.approx(min(history.validation_loss))


def test_progress_reports_each_epoch_and_only_false_stops():
    reports, answers = [], [None, 0, True, np.zeros(3), "", np.False_]

    def progress(report):
        reports.append(report)
        return answers[report.epoch - 1] if report.done * 10 > report.epoch - 1e-9 > 0 else None

    brain, twin = net(), net()
    history = brain.train(*problem(), 10, 200, progress=progress)
    assert [(r.epoch, r.epochs, r.loss) for r in reports] == [
        (epoch, 10, loss) for epoch, loss in enumerate(history.loss, 1)
    ]
    assert [r.done for r in reports] == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    assert twin.train(*problem(), 6, 200).loss == history.loss
    assert_array_equal(brain.weights, twin.weights)


def test_a_long_epoch_reports_and_can_stop_part_way(monkeypatch):
    monkeypatch.setattr(session, "SLICE_WORK", 1)
    brain, reports = net(), []
    history = brain.train(*problem(), progress=lambda report: bool(reports.append(report)))
    assert (reports[0].epoch, reports[0].loss, history.loss) == (0, None, [])
    assert reports[0].done == pytest.approx(32 / 200 / 100)
    assert (brain.weights != net().weights).any()


def test_zero_epochs_change_nothing():
    brain = net()
    assert brain.train(*problem(), 0).loss == []
    assert_array_equal(brain.weights, net().weights)


@pytest.mark.parametrize("optimizer", ["adam", "sgd", "rprop"])
def test_two_calls_equal_one_and_twins_go_on_alike(optimizer):
    brain, whole = random_brain(3), random_brain(3)
    data, options = random_data(brain, 0, 40), {"optimizer": optimizer, "dropout": 0.1}
    losses = brain.train(*data, 2, **options).loss
    twins = brain.copy(), copy.deepcopy(brain), pickle.loads(pickle.dumps(brain))
    expected = whole.train(*data, 5, **options).loss
    for each in (brain, *twins):
        assert losses + each.train(*data, 3, **options).loss == expected
        assert_array_equal(each.weights, whole.weights)


def test_the_length_of_slices_changes_no_bit(monkeypatch):
    brain, sliced, options = net(), net(), {"schedule": "one_cycle", "dropout": 0.1}
    losses = brain.train(*problem(), 4, **options).loss
    monkeypatch.setattr(session, "SLICE_WORK", 1)
    monkeypatch.setattr(session, "SLICE_SECONDS", 0)
    assert sliced.train(*problem(), 4, **options).loss == losses
    assert_array_equal(brain.weights, sliced.weights)


def test_a_short_call_sees_changes_made_since_the_last():
    brain, settings = net(), {"out": wb.LayerSettings()}
    for change in (
        lambda: None,
        lambda: settings.update(out=wb.LayerSettings(pace=0.1)),
        lambda: setattr(brain["hidden1"], "frozen", True),
        lambda: setattr(brain["hidden1"][2], "activation", "sine"),
        lambda: setattr(brain["out"][0], "bias", 2),
    ):
        change()
        twin = brain.copy()
        for each in (brain, twin):
            each.train(*problem(), 1, layers=settings)
        assert_array_equal(brain.weights, twin.weights)


def wide():
    return wb.Brain.layered([60, 130, 70, 3]), *problem(1061, 60)


def looped():
    brain = wb.Brain()
    loop = brain.hidden("loop", 40)
    brain.connect(brain.input("in", 3), loop)
    brain.connect(loop, loop)
    brain.connect(loop, brain.output("out", 2), pairs=(range(40), [0, 1] * 20))
    return brain, *random_data(brain, 0, 261, 9)


def pictures():
    brain = picture_brain(0)
    return brain, *random_data(brain, 0, 270, 1)


@pytest.fixture
def made_passes(monkeypatch):
    made = []

    class Recorded(passes.Passes):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            made.append(self)

    monkeypatch.setattr(set_up, "Passes", Recorded)
    return made


@pytest.mark.parametrize("portions", [False, True])
@pytest.mark.parametrize("make", [wide, looped, pictures])
def test_the_same_bits_on_any_number_of_threads(make, portions, monkeypatch, made_passes):
    if portions:
        monkeypatch.setattr(passes, "SLICE_WORK", 1)
    results = []
    for threads in (1, 2, 3):
        brain, X, Y = make()
        batch_size = len(X) - 5 if portions else 256  # either way the last batch is short
        history = brain.train(X, Y, 2, batch_size, dropout=0.1, threads=threads)
        results.append((history.loss, brain.weights.tobytes()))
    assert len(made_passes[1].spaces) == 2
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("portions", [False, True])
def test_shards_and_portions_add_up_to_the_whole_gradient(portions, monkeypatch, made_passes):
    brain, X, Y = wide()
    before, gradient, loss = brain.weights, brain.gradient(X, Y), brain.loss(X, Y)
    if portions:
        monkeypatch.setattr(passes, "SLICE_WORK", 1)
    history = brain.train(X, Y, 1, len(X), 1.0, "sgd", threads=2)
    assert len(made_passes[-1].gradients) > 1
    assert (len(made_passes[-1].batches) > 1) == portions
    assert history.loss == pytest.approx([loss], rel=1e-5)
    assert_allclose(before - brain.weights, gradient, atol=2e-6)
    assert brain.loss(X, Y) == pytest.approx(-np.log(brain.run(X)[range(len(X)), Y]).mean(), 1e-5)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_feed_trains_as_its_array_does(threads, monkeypatch):
    monkeypatch.setattr(passes, "FED_FLOATS", 60 * 600)
    (brain, X, Y), fed, positions = wide(), wide()[0], []

    def make(rows, position):
        positions.extend(range(position, position + len(rows)))
        return X[rows]

    options = {"batch_size": 256, "row_weights": np.arange(len(X)) % 4}
    losses = brain.train(X, Y, 3, threads=1, **options).loss
    for epochs in (slice(0, 2), slice(2, 3)):
        count = epochs.stop - epochs.start
        history = fed.train(Feed(len(X), make), Y, count, threads=threads, **options)
        assert history.loss == losses[epochs]
    assert_array_equal(fed.weights, brain.weights)
    assert sorted(positions) == list(range(3 * len(X)))


def test_a_feed_of_the_wrong_width_never_reaches_a_kernel():
    X, Y = problem()
    with pytest.raises(DataError, match="feed"):
        net().train(Feed(len(X), lambda rows, _: X[rows, :2]), Y)


@pytest.mark.parametrize("output", ["softmax", "sigmoid", "tanh", "linear"])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("optimizer", ["adam", "sgd", "rprop"])
def test_a_huge_rate_diverges_and_keeps_good_weights(optimizer, activation, output):
    brain, (X, classes) = net(output, activation), problem()
    Y = np.eye(3)[classes]
    brain.train(X, Y, 30)
    good = brain.weights
    with pytest.raises(DivergedError, match=r"diverged.*learning rate"):
        brain.train(X, Y, 5, learning_rate=1e6, optimizer=optimizer)
    assert_array_equal(brain.weights, good)
    assert brain.train(X, Y, 5).loss[-1] < net(output, activation).loss(X, Y)


def test_weights_that_must_be_large_are_not_divergence():
    brain = wb.Brain.layered([1, 1], output="linear")
    x = np.linspace(-1, 1, 64)[:, None]
    brain.train(x, 17_000 + 5_000 * x, 200, learning_rate=0.05, optimizer="sgd")
    assert_allclose(brain.weights, [17_000, 5_000], rtol=1e-4)


def while_training(brain, X, Y, act, **options):
    """Train on this thread until `act`, which starts once weights are changing, has returned."""
    started, before = threading.Event(), brain.weights

    def wait_and_act():
        started.wait(60)
        return act()

    with ThreadPoolExecutor(1) as pool:
        acting = pool.submit(wait_and_act)
        progress = options.pop("progress", lambda: None)
        brain.train(
            X,
            Y,
            FOREVER,
            progress=lambda _: (progress(), started.set(), not acting.done())[-1],
            **options,
        )
    assert (brain.weights != before).any()
    return acting.result()


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_keeps_what_was_learnt(threads):
    brain, X, Y = wide()
    first_loss, before, over = brain.loss(X, Y), brain.weights, threading.Event()

    def interrupt():
        while not over.wait(0.02):
            if (brain.weights != before).any():
                return _thread.interrupt_main()

    (watcher := threading.Thread(target=interrupt)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            brain.train(X, Y, FOREVER, 256, threads=threads)
    finally:
        over.set()
        watcher.join()
    assert brain.loss(X, Y) < first_loss
    brain["hidden1"].grow()
    assert brain.train(X, Y, 1).loss[0] < first_loss


def test_other_threads_see_only_whole_published_weights():
    brain, X, Y = wide()
    twin, published = brain.copy(), [brain.weights]

    def read():
        answers = set()
        while len(answers) < 12:
            answers |= {brain.think(X[0]).tobytes(), brain.run(X[:70])[0].tobytes()}
        return answers

    seen = while_training(
        brain, X, Y, read, batch_size=256, progress=lambda: published.append(brain.weights)
    )
    for weights in published:
        twin.weights = weights
        seen.discard(twin.think(X[0]).tobytes())
    assert not seen


EDITS = {
    "train": lambda b: b.train(*problem(), 1),
    "teach": lambda b: b["out"].teach(np.ones(40), [1, 0, 0]),
    "correct": lambda b: b["out"].correct([1, 0, 0]),
    "add a case": lambda b: b["out"].add_case(np.ones(40), [1, 0, 0]),
    "add a layer": lambda b: b.hidden("more", 2),
    "connect": lambda b: b.connect("in", "out"),
    "disconnect": lambda b: b.disconnect("in", "hidden1"),
    "remove": lambda b: b.remove("hidden1"),
    "grow": lambda b: b["hidden1"].grow(),
    "graft": lambda b: b.graft(net(), "other"),
    "weights": lambda b: setattr(b, "weights", b.weights),
    "connection": lambda b: setattr(b.connections[0], "weights", 0),
    "dendrite": lambda b: setattr(b["out"][0].dendrites[0], "weight", 0),
    "bias": lambda b: setattr(b["out"][0], "bias", 0),
    "biases": lambda b: setattr(b["out"], "biases", 0),
    "has_bias": lambda b: setattr(b["out"], "has_bias", False),
    "activation": lambda b: setattr(b["out"], "activation", "tanh"),
    "threshold": lambda b: setattr(b["out"], "threshold", 0),
    "frozen": lambda b: setattr(b["out"], "frozen", True),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_or_second_learner_is_refused_until_training_ends(edit):
    brain = net()
    with pytest.raises(WiringError, match="is learning"):
        while_training(brain, *problem(), lambda: edit(brain))
    edit(brain)


def test_training_refuses_weights_that_only_a_step_connects_to_the_loss():
    brain, (X, Y) = net(activation="step"), problem()
    with pytest.raises(WiringError, match=r"hidden1\[0\].*step"):
        brain.train(X, Y, 1)
    brain["hidden1"].frozen = True
    losses = brain.train(X, Y, 9).loss
    assert losses[-1] < losses[0]
    with pytest.raises(WiringError, match="step"):
        net("step").train(X, np.eye(3)[Y], 1)


def test_a_way_round_the_step_is_enough():
    brain = wb.Brain()
    chain = [brain.input("in", 1), brain.hidden("a", 2), brain.hidden("gate", 1, "step")]
    chain.append(brain.output("out", 1))
    for k in range(3):
        brain.connect(chain[k], chain[k + 1])
    brain["gate"].frozen = True
    brain.connect(brain["a"][0], "out")
    with pytest.raises(WiringError, match=r"a\[1\]"):
        brain.train([[1]], [[1]], 1)
    brain.connect(brain["a"][1], "out", delay=True)
    brain.train([[[1], [1]]], [[[1], [1]]], 1)
    assert brain["a"].biases.all()


def test_eight_looped_neurons_learn_running_parity():
    def parity(random, sequences, steps):
        bits = random.integers(0, 2, (sequences, steps, 1))
        return 2.0 * bits - 1, bits.cumsum(axis=1) % 2

    right = 0
    for seed in range(10):
        brain, random = wb.Brain(seed=seed), np.random.default_rng(seed)
        loop = brain.hidden("loop", 8)
        brain.connect(brain.input("bit", 1), loop)
        brain.connect(loop, loop)
        brain.connect(loop, brain.output("odd", 1, "sigmoid"))
        brain.train(*parity(random, 1500 * 32, 10), 1, 32, 0.01)
        X, Y = parity(random, 100, 100)
        right += ((brain.run(X) > 0.5) == Y).all()
    assert right >= 7


def test_padding_that_is_masked_out_does_not_count():
    brain = random_brain(1)
    X, Y = random_data(brain, 0, 2, 6)
    mask = np.arange(6) < np.array([[6], [2]])
    expected = (6 * brain.gradient(X[:1], Y[:1]) + 2 * brain.gradient(X[1:, :2], Y[1:, :2])) / 8
    Y[1, 2:] = np.nan
    assert_allclose(brain.gradient(X, Y, mask), expected, atol=1e-5)


def test_a_net_on_every_pixel_of_a_camera_trains():
    brain, random = wb.Brain(), np.random.default_rng(0)
    brain.connect(brain.input("camera", 307_200), brain.output("out", 2, "softmax"))
    classes = np.arange(12) % 2
    X = random.random((12, 307_200), np.float32) - 0.5
    X[:, :150_000] += 0.2 * classes[:, None] - 0.1
    brain.train(X[:8], classes[:8], 3)
    assert_array_equal(brain.run(X).argmax(axis=1), classes)


def test_inputs_that_saturate_their_neurons_are_named_with_the_repair():
    X = np.linspace(1000, 9000, 50)[:, None]
    with pytest.warns(wb.WirebrainWarning, match='saturate the tanh neurons of "hidden1".*Scale'):
        wb.Brain.layered([1, 8, 1], "tanh", "linear").train(X, X / 9000, 1)
    wb.Brain.layered([1, 8, 1], "tanh", "linear").train((X - X.mean()) / X.std(), X / 9000, 1)
    small = wb.Brain.layered([1, 8, 1], "tanh", "linear")
    small.connections[0].weights = 1e-4
    small.train(X, X / 9000, 1)
