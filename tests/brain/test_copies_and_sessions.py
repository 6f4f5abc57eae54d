import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from reference import picture_brain, random_brain

import wirebrain as wb
from wirebrain.brain.learn.settings import Settings
from wirebrain.errors import WiringError
from wirebrain.formats import from_bytes, to_bytes


def saved(brain):
    return to_bytes(brain, "m.brain")


@pytest.mark.parametrize("make", [random_brain, picture_brain])
def test_a_copy_is_equal_and_shares_nothing_that_changes(make):
    brain = make(3)
    last = brain.outputs[0]
    brain.connect(last, named := brain.output("named", ["a", "b"]), pairs=([0, 0], [0, 1]))
    named[0].add_case([1], 1)
    twin, content = brain.copy(), saved(brain)
    assert saved(twin) == content
    twin["named"][0].add_case([2], 0)
    twin["named"][1].activation = "relu"
    twin.connections[0].weights = 7
    twin["named"].grow(["c"])
    twin.connect(twin.inputs[0][0], twin["named"][2])
    twin.remove(twin["named"][1])
    assert saved(brain) == content


def test_a_draft_counts_only_once_published_and_old_views_follow():
    brain = wb.Brain.layered([2, 3, 2])
    hidden, connection, content = brain["hidden1"], brain.connections[1], saved(brain)
    with brain.draft() as (draft, publish):
        draft["hidden1"].grow(2)
        with pytest.raises(WiringError, match="is learning"):
            hidden.grow(1)
        assert saved(brain) == content
        publish()
    assert saved(brain) == saved(draft)
    assert (len(hidden), connection.weights.shape) == (5, (5, 2))
    np.testing.assert_array_equal(brain.think([1, 2]), draft.think([1, 2]))


def test_a_session_trains_as_train_does():
    X, Y = np.random.default_rng(0).normal(size=(50, 2)), np.arange(50) % 2
    brain, twin = wb.Brain.layered([2, 3, 2]), wb.Brain.layered([2, 3, 2])
    with brain.session(X, Y, Settings(epochs=7)) as session:
        with pytest.raises(WiringError, match="is learning"):
            brain.train(X, Y)
        while session.step():
            pass
    assert session.history.loss == twin.train(X, Y, 7).loss
    assert saved(brain) == saved(twin)


@pytest.mark.parametrize("read", [lambda brain: brain.plan, saved])
def test_other_threads_never_meet_a_half_published_draft(read):
    brain, done = wb.Brain.layered([2, 3, 3, 2]), threading.Event()

    def keep_reading():
        while not done.is_set():
            if isinstance(content := read(brain), bytes):
                from_bytes(content, "m.brain")

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(keep_reading)
        try:
            for _ in range(150):
                with brain.draft() as (twin, publish):
                    twin["in"].grow()
                    publish()
                assert brain.plan.inputs == len(brain["in"])
        finally:
            done.set()
            sys.setswitchinterval(usual)
        reader.result()
