"""The side panel: all that can be read and set on the chosen part of the brain."""

from functools import partial
from typing import Any

from nicegui import ui

from wirebrain.brain import Dendrite, Group, Layer, Neuron
from wirebrain.brain.wiring import parents
from wirebrain.errors import NotFoundError, counted
from wirebrain.model.model import Model
from wirebrain.studio.components import Heat, heat
from wirebrain.studio.pages.editor.adding import ACTIVATIONS
from wirebrain.studio.pages.editor.bench import EditorBench
from wirebrain.studio.pages.editor.cases import edit_cases
from wirebrain.studio.pages.editor.progress import case_count
from wirebrain.studio.parts import box, signed, tagged, text, typing_area
from wirebrain.studio.scene import MOST_UNFOLDED, as_picture, id_of, name_of, part_at
from wirebrain.studio.view import View, select

DENDRITES_AT_ONCE = 8
DELAYS = {"auto": "if it loops", "yes": "always", "no": "never"}


class Inspector:
    """What is chosen belongs to the tab, not to the work."""

    def __init__(self, view: View, bench: EditorBench) -> None:
        self.view, self.bench, self._id, self._first = view, bench, "", 0

    @property
    def part(self) -> Any:
        try:
            return part_at(self.bench.brain, self._id) if self._id else None
        except NotFoundError:
            return None

    @property
    def chosen(self) -> str:
        return "" if self.part is None else self._id

    def choose(self, id_: str, first: int = 0) -> None:
        self._id, self._first = id_, first
        self.view.refresh()

    def show(self) -> None:
        def key() -> object:
            brain = self.bench.brain
            layers = [(each.path, len(each), each.has_bias, each.names) for each in brain.layers]
            return self.bench.model, layers, len(brain.weights), self.chosen, self._first

        self.view.part(key, self._build)

    def _build(self) -> None:
        part = self.part
        if part is None:
            return self._brain()
        with box("row even"):
            self._link("The whole brain", "", "arrow_back", "icon")
            text(name_of(part) if isinstance(part, Neuron) else part.path, "title")
            self.view.button("Rename", partial(self._rename, part), "o_edit", "icon", edits=False)
            self.view.button("Remove", partial(self._remove, part), "delete_outline", "icon")
        if isinstance(part, Group):
            text(f"A {part.kind} of {counted(len(part.layers), 'layer')}.", "muted")
            self._switch("Frozen", part, "frozen")
            return self._tree(part.layers)
        (self._layer if isinstance(part, Layer) else self._neuron)(part)
        self._connecting(part)

    def _rename(self, part: Any) -> None:
        def rename() -> None:
            self.bench.rename(part, typed.value)
            self._id = f"/{typed.value.strip()}" if isinstance(part, Group) else id_of(part)
            dialog.close()

        name = part.name or str(part.index) if isinstance(part, Neuron) else part.path
        with self.view.dialog("Rename") as dialog:
            typed = ui.input("Name", value=name).props("dense outlined autofocus")
            typed.on("focus", js_handler="(event) => event.target.select()")
            with box("row end"):
                self.view.button("Cancel", dialog.close, edits=False)
                self.view.button("Rename it", rename, kind="primary")

    def _remove(self, part: Any) -> None:
        self.bench.remove(part)
        self._id = ""

    def _link(
        self, label: str, id_: str, icon: str | None = None, kind: str = "quiet"
    ) -> ui.button:
        return self.view.button(label, partial(self.choose, id_), icon, kind, edits=False)

    def _switch(self, label: str, part: object, name: str) -> None:
        self.view.switch(label, partial(getattr, part, name), partial(setattr, part, name))

    def _number(self, label: str, part: object, name: str) -> None:
        self.view.number(label, partial(getattr, part, name), partial(setattr, part, name))

    def _activation(self, part: Layer | Neuron) -> None:
        chosen = select("Activation", ACTIVATIONS)
        self.view.watch(
            chosen,
            lambda: part.activation,
            lambda name: chosen.set_options(list(dict.fromkeys([*ACTIVATIONS, name]))),
        )
        self.view.field(chosen, lambda: part.activation, partial(setattr, part, "activation"))

    def _brain(self) -> None:
        bench, brain = self.bench, self.bench.brain
        tagged("h2", "The whole brain")
        neurons = counted(sum(map(len, brain.layers)), "neuron")
        text(f"{neurons}, {counted(len(brain.weights), 'weight')}, {brain.timing} timing", "muted")
        if not bench.model.is_bare:
            text(
                "It comes with a preparation of its data, which fixes its inputs and outputs.",
                "hint",
            )
            self.view.button("Use the brain alone", lambda: setattr(bench, "model", Model(brain)))
        self._tree(brain.layers)
        notes = typing_area("Instructions, saved with the brain", 4)
        self.view.typed(notes, "notes", lambda: brain.notes, partial(setattr, brain, "notes"))

    def _tree(self, layers: list[Layer]) -> None:
        links: dict[str, tuple[str, str]] = {}
        for layer in layers:
            links |= {path: (f"/{path}", "o_layers") for path in parents(layer.path)}
            links[layer.path] = id_of(layer), "o_view_agenda"
        with box("tree"):
            for path, (id_, icon) in links.items():
                *groups, name = path.split("/")
                self._link(name, id_, icon).style(f"margin-left: {18 * len(groups)}px")

    def _layer(self, layer: Layer) -> None:
        view = self.view
        with box("row apart"):
            text(counted(len(layer), f"{layer.role} neuron"), "muted")
            view.button("Add a neuron", partial(self.bench.grow, layer), "add", "quiet")
        with box("row even"):
            number = ui.number("Neuron number", value=0, min=0, max=len(layer) - 1, precision=0)
            number.props("dense outlined")
            view.button(
                "Show", lambda: self.choose(id_of(layer[int(number.value or 0)])), edits=False
            )
        if layer.role == "input":
            return
        with box("fields"):
            self._activation(layer)
            self._number("Fires above", layer, "threshold")
            self._switch("Biases", layer, "has_bias")
            self._switch("Multiplies", layer, "multiplies")
            self._switch("Frozen", layer, "frozen")
        brain = self.bench.brain
        sources = dict.fromkeys(each.source for each in brain.connections if each.target == layer)
        if sources:
            tagged("h2", "Reads from")
        for source in sources:
            with box("row even"):
                text(source.path)
                view.button(
                    "Disconnect", partial(brain.disconnect, source, layer), "link_off", "icon"
                )
        self._cases(layer)

    def _neuron(self, neuron: Neuron) -> None:
        view, layer = self.view, neuron.layer
        with box("scores"):
            if layer.role != "input":
                view.figure("product" if layer.multiplies else "sum", lambda: signed(neuron.sum, 3))
            view.figure("axon", lambda: signed(neuron.axon, 3, beside=layer.threshold))
            self._link("Its layer", id_of(layer))
        if layer.role == "input":
            return
        with box("fields"):
            self._activation(neuron)
            if layer.has_bias:
                self._number("Bias", neuron, "bias")
        self._stencil(neuron)
        self._dendrites(neuron.dendrites)
        self._cases(neuron)

    def _stencil(self, neuron: Neuron) -> None:
        for each in self.bench.brain.connections:
            if (
                each.kind == "dense"
                and each.target == neuron.layer
                and len(each.source) > MOST_UNFOLDED
            ):
                picture = partial(lambda c: as_picture(c.source, c.weights[:, neuron.index]), each)
                self.view.props(Heat(), partial(lambda get: {"map": heat(get(), None)}, picture))

    def _dendrites(self, dendrites: list[Dendrite]) -> None:
        view, first = self.view, self._first if self._first < len(dendrites) else 0
        with box("row apart"):
            tagged("h2", counted(len(dendrites), "dendrite"))
            if len(dendrites) > DENDRITES_AT_ONCE:
                with box("row tight"):
                    for label, icon, start in (
                        ("Earlier dendrites", "chevron_left", first - DENDRITES_AT_ONCE),
                        ("Later dendrites", "chevron_right", first + DENDRITES_AT_ONCE),
                    ):
                        turn = partial(self.choose, self._id, start)
                        made = view.button(label, turn, icon, "icon", edits=False)
                        made.enabled = 0 <= start < len(dendrites)
        for dendrite in dendrites[first : first + DENDRITES_AT_ONCE]:
            with box("row even"):
                name = name_of(dendrite.source) + (", delayed" if dendrite.delayed else "")
                self._number(f"From {name}", dendrite, "weight")
                reading = partial(lambda each: f"reads {signed(each.value)}", dendrite)
                view.text(reading, "hint").style("flex: none")
                cut = partial(self.bench.brain.remove, dendrite)
                view.button(f"Remove the dendrite from {name}", cut, "link_off", "icon")

    def _cases(self, part: Layer | Neuron) -> None:
        view = self.view

        def count() -> int:
            return case_count(part) if isinstance(part, Layer) else len(part.cases)

        with box("row apart"):
            view.text(lambda: counted(count(), "case"), "caption")
            with box("row tight"):
                view.button(
                    "Edit cases",
                    partial(edit_cases, view, self.bench, part),
                    kind="quiet",
                    edits=False,
                )
                view.only_if(
                    view.button("Clear", part.clear_cases, kind="quiet"), lambda: count() > 0
                )

    def _connecting(self, part: Layer | Neuron) -> None:
        brain, targets = self.bench.brain, {}
        for layer in brain.layers:
            if layer.role != "input":
                targets[id_of(layer)] = f"all of {layer.path}"
                if len(layer) <= MOST_UNFOLDED:
                    targets |= {id_of(neuron): name_of(neuron) for neuron in layer}
        if not targets:
            return

        def connect() -> None:
            delay = {"yes": True, "no": False}.get(delayed.value)
            self.bench.connect(part, part_at(brain, target.value), delay)

        tagged("h2", "Send its axons" if isinstance(part, Layer) else "Send its axon")
        target = select("To", targets, next(iter(targets)))
        with box("row even"):
            delayed = select("Delayed", DELAYS, "auto")
            self.view.button("Connect", connect, "add_link")
