import pytest

import wirebrain as wb
from wirebrain.model.model import Model
from wirebrain.studio.pages.editor.adding import add_layer
from wirebrain.studio.pages.editor.bench import EditorBench
from wirebrain.studio.pages.editor.starters import STARTERS
from wirebrain.studio.store import Store


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_two_hidden_neurons_learn_xor_nine_times_in_ten(tmp_path, activation):
    store, learnt = Store(tmp_path), 0
    bench = EditorBench(store)
    for seed in range(50):
        bench.open(Model(brain := wb.Brain(seed=seed)), "xor")
        add_layer(brain, "in", "input", "2", "")
        add_layer(brain, "middle", "hidden", "2", "tanh")
        add_layer(brain, "out", "output", "1", activation)
        bench.connect(brain["in"], brain["middle"])
        bench.connect(brain["middle"], brain["out"])
        bench.examples, bench.repeats = "0 0 -> 0\n0 1 -> 1\n1 0 -> 1\n1 1 -> 0", 100
        while bench.cycles < 600:
            bench.train()
        learnt += bench.examples_met() == (4, 4)
    store.close()
    assert learnt >= 45


def test_the_gate_starter_holds_a_value():
    brain, _ = STARTERS["A gate that holds a value"]()
    thoughts = [[0.7, 1], *[[-1, 0]] * 30, [-0.4, 1], [1, 0]]
    held = [brain.think(each)[0] for each in thoughts]
    assert held == pytest.approx([0.7] * 31 + [-0.4] * 2, abs=0.01)
