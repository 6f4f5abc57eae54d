"""The brain editor: any wiring, one thought at a time."""

from functools import partial
from typing import Any

from nicegui import ui

from wirebrain.studio.components import Drop, Upload
from wirebrain.studio.controls import bar, files_from, open_model, read_model
from wirebrain.studio.pages.editor import panels
from wirebrain.studio.pages.editor.adding import ask_to_add
from wirebrain.studio.pages.editor.bench import EditorBench
from wirebrain.studio.pages.editor.cases import reopen_cases
from wirebrain.studio.pages.editor.inspector import Inspector
from wirebrain.studio.pages.editor.starters import STARTERS
from wirebrain.studio.parts import box, button, card, text
from wirebrain.studio.scene import MOST_UNFOLDED, dendrite_at, network, part_at, scene_of
from wirebrain.studio.view import View

BENCH = EditorBench


def show(view: View, bench: EditorBench) -> None:
    inspector = Inspector(view, bench)
    with bar(
        view,
        ("Back to rest", bench.rest),
        ("Think", bench.step),
        ("Thoughts", lambda: bench.thoughts),
    ):
        with box("row tight"):
            view.hold_button("Train", bench.train, "trending_down")
            view.hold_button("Teach", bench.teach, "o_school")
            view.button("New weights", bench.new_weights, "o_casino")
        panels.progress(view, bench)
        with box("row tight files"):
            _files(view, bench)
    with view.only_if(box("guide"), lambda: bool(bench.brain.notes.strip())):
        ui.icon("o_assignment")
        view.text(lambda: bench.brain.notes, "prose").props("data-testid=instructions")
    panels.advice(view, bench)
    with box("columns wiring-desk"):
        with card("Inputs"):
            panels.inputs(view, bench)
        with box("card middle canvas", "section"):
            _canvas(view, bench, inspector)
        with box("card inspector", "section"):
            inspector.show()
    with box("columns halves"):
        with card("Over time"):
            panels.trace(view, bench, inspector)
        with card("Learning"):
            panels.learning(view, bench)
    reopen_cases(view, bench)


def _files(view: View, bench: EditorBench) -> None:
    async def begin(starter: str) -> None:
        if await view.may_replace("A new brain"):
            with bench.changing():
                bench.begin(starter)

    async def take(files: list[Upload]) -> None:
        await open_model(view, await read_model(files[0]), files[0][0])

    with button("New", None).props("icon-right=expand_more"), ui.menu():
        for starter in STARTERS:
            handle = view.action(partial(begin, starter), edits=False)
            ui.menu_item(starter, on_click=handle).props("role=menuitem")
    files_from(view, Drop("Open", icon="o_folder_open").props("anywhere"), take)


def _canvas(view: View, bench: EditorBench, inspector: Inspector) -> None:
    def props() -> dict[str, Any]:
        small = (layer for layer in bench.brain.layers if len(layer) <= MOST_UNFOLDED)
        traces = {layer.path: bench.trace_of(layer) for layer in small} if bench.has_memory else {}
        scene = scene_of(bench.brain, traces=traces, size=52 if traces else 46)
        return {"scene": scene, "selected": inspector.chosen, "wiring": True}

    def join(ends: list[str]) -> None:
        bench.connect(part_at(bench.brain, ends[0]), part_at(bench.brain, ends[1]))

    with box("row tight"):
        for kind in ("layer", "stack", "cluster", "memory"):
            add = partial(ask_to_add, view, bench, kind)
            made = view.button(kind.title(), add, "add", "quiet", edits=False)
            made.props["aria-label"] = f"Add a {kind}"
    widget = network(view, props)
    view.on(widget, "choose", inspector.choose, edits=False)
    view.on(widget, "join", join)
    view.on(widget, "cut", lambda ends: bench.brain.remove(dendrite_at(bench.brain, *ends)))
    view.only_if(text("Start with a layer of inputs.", "empty"), lambda: not bench.brain.layers)
    text(
        "Drag from a neuron, or a layer's name, to another to connect them. Dashed dendrites are "
        "delayed: they read the thought before.",
        "hint",
    )
