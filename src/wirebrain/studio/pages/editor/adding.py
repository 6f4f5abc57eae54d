"""The dialog that adds a layer, a stack of layers, a cluster of stacks, or a gated memory."""

import itertools
from collections.abc import Sequence

from nicegui import ui

from wirebrain.brain import Brain, checks
from wirebrain.engine.plan import Activation
from wirebrain.errors import OptionError
from wirebrain.studio.limits import MOST_LAYER_NEURONS, MOST_LAYERS, check_limit
from wirebrain.studio.pages.editor.bench import EditorBench
from wirebrain.studio.parts import box, button, text
from wirebrain.studio.view import View, select

ACTIVATIONS = [each.name.lower() for each in Activation if each <= Activation.SOFTMAX]
NOTHING = ""  # no layer has this path
SIZES = {"layer": ("Neurons", "3"), "memory": ("Cells", "2")}
HINTS = {
    "layer": 'Neurons: a count, or names with commas between. A name such as "eyes/left/edges" '
    "puts the layer in a cluster and a stack.",
    "stack": "A stack is a chain of hidden layers. Give their sizes, such as 4, 3.",
    "cluster": "A cluster holds stacks side by side. Give the sizes of each stack's layers.",
    "memory": "A stack of gates and product neurons that can hold a value for many thoughts. "
    'Its layer "out" has the answer.',
}


def _words(typed: str) -> list[str]:
    if words := [word.strip() for word in typed.split(",") if word.strip()]:
        return words
    raise OptionError("Give the neurons: a count, such as 4.")


def _size(word: str) -> int:
    if not (word.isdecimal() and len(word) < 12):
        raise OptionError(f'A size must be a whole number, not "{word[:30]}".')
    check_limit(int(word), MOST_LAYER_NEURONS, "neurons in a layer")
    return int(word)


def _join(bench: EditorBench, source: str, target: str) -> None:
    if source and target:
        bench.connect(bench.brain[source], bench.brain[target])


def add_layer(brain: Brain, path: str, role: str, typed: str, activation: str) -> None:
    words = _words(typed)
    check_limit(len(words), MOST_LAYER_NEURONS, "neurons in a layer")
    is_count = len(words) == 1 and words[0].lstrip("-").isdecimal()
    neurons = _size(words[0]) if is_count else words
    if role == "input":
        brain.input(path, neurons)
    else:
        getattr(brain, role)(path, neurons, activation)


def add_stacks(
    bench: EditorBench, paths: Sequence[str], typed: str, activation: str, source: str, target: str
) -> None:
    brain, sizes = bench.brain, [_size(word) for word in _words(typed)]
    check_limit(len(brain.layers) + len(paths) * len(sizes), MOST_LAYERS, "layers")
    for path in paths:
        made = [brain.hidden(f"{path}/layer{n}", k, activation) for n, k in enumerate(sizes, 1)]
        for pair in itertools.pairwise([source, *(layer.path for layer in made), target]):
            _join(bench, *pair)


def ask_to_add(view: View, bench: EditorBench, kind: str) -> None:
    brain, is_layer = bench.brain, kind == "layer"
    unused = next(f"{kind}{n}" for n in itertools.count(1) if f"{kind}{n}" not in brain)
    sources = {NOTHING: "nothing"} | {layer.path: layer.path for layer in brain.layers}
    targets = {
        path: name for path, name in sources.items() if not path or brain[path].role != "input"
    }

    def add() -> None:
        path, brain = name.value.strip(), bench.brain
        if is_layer:
            add_layer(brain, path, role.value, neurons.value, activation.value)
            _join(bench, NOTHING if role.value == "input" else source.value, path)
            _join(bench, path, target.value)
        elif kind == "memory":
            if not source.value:
                raise OptionError('A memory needs a layer to read. Choose one under "Reads from".')
            out = getattr(brain, cell.value)(path, source.value, _size(neurons.value.strip()))
            _join(bench, out.path, target.value)
        else:
            count = checks.whole(int(stacks.value or 0), "The number of stacks", 1, MOST_LAYERS)
            paths = [path] if kind == "stack" else [f"{path}/stack{n + 1}" for n in range(count)]
            add_stacks(bench, paths, neurons.value, activation.value, source.value, target.value)
        dialog.close()

    with view.dialog(f"Add a {kind}") as dialog:
        dialog.props("no-backdrop-dismiss")
        with box("fields").style("--field: 150px"):
            name = ui.input("Name", value=unused).props("dense outlined autofocus")
            label, usual = SIZES.get(kind, ("Sizes", "3, 2"))
            neurons = ui.input(label, value=usual)
            neurons.props("dense outlined")
            role = select(
                "Role", ("input", "hidden", "output"), "hidden" if brain.inputs else "input"
            )
            stacks = ui.number("Stacks", value=2, min=1, precision=0).props("dense outlined")
            role.visible, stacks.visible = is_layer, kind == "cluster"
            activation = select("Activation", ACTIVATIONS, "tanh")
            cell = select("Kind", {"gru": "GRU", "lstm": "LSTM"}, "gru")
            activation.visible, cell.visible = kind != "memory", kind == "memory"
            before = [layer.path for layer in brain.layers if layer.role != "output"]
            source = select("Reads from", sources, before[-1] if before else NOTHING)
            target = select("Feeds", targets, NOTHING)
            if is_layer:
                for widget in (activation, source):
                    widget.bind_enabled_from(role, "value", lambda chosen: chosen != "input")
        text(HINTS[kind], "hint")
        with box("row end"):
            button("Cancel", dialog.close)
            view.button("Add", add, kind="primary")
