"""The playground: points on a plane, a network to reshape, and its decision map."""

import json
from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from wirebrain import formats
from wirebrain.brain import Brain
from wirebrain.data.tables import open_table
from wirebrain.lessons.maps import neuron_maps, plane
from wirebrain.lessons.playground import ACTIVATIONS, MOST_LAYERS, MOST_NEURONS, Playground
from wirebrain.lessons.points import SHAPES, SPAN, Points, PointTable, made_points
from wirebrain.model.model import Model
from wirebrain.studio.bench import Bench
from wirebrain.studio.components import Curves, Drop, Plane, Upload, heat
from wirebrain.studio.controls import bar, files_from, legend
from wirebrain.studio.parts import box, card, text
from wirebrain.studio.reading_options import Choices, read_options, read_or_ask
from wirebrain.studio.scene import network, scene_of
from wirebrain.studio.store import State
from wirebrain.studio.view import Get, View

SOURCES = {"circles": "Circles", "xor": "XOR", "spirals": "Spirals", "hand": "By hand"}
RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
SPEEDS = {1: "Slow", 4: "Brisk", 20: "Fast"}  # epochs in each step
MAP_CELLS, SMALL_MAP_CELLS = 96, 24
CHART_EVERY = 6  # steps; a chart costs the browser more than all the maps together


class PlaygroundBench(Bench):
    """`hand` keeps the points placed by hand, and `upload` the table, while others are shown."""

    page = "playground"

    def start(self) -> None:
        self.game, self.source, self.noise, self.speed = Playground(), "circles", 0.1, 1
        self.hand, self.pen = Points(), "blue"
        self.upload: Upload | None = None
        self.table: PointTable | None = None
        self.reading: Choices = {}
        self.columns: list[str] = []
        self._steps = 0
        self._take_points()

    def describe(self) -> tuple[dict[str, Any], State]:
        game, files = self.game, {"brain": formats.to_bytes(self.brain, "playground.brain")}
        if self.upload:
            files["table"] = self.upload[1]
        return {
            "game": [game.rate, game.activation, game.epochs, game.losses],
            "choices": [self.source, self.noise, self.speed, self.pen, self.columns],
            "hand": [self.hand.places.tolist(), self.hand.is_blue.tolist()],
            "table": self.upload and self.upload[0],
            "reading": self.reading,
        }, files

    def restore(self, settings: dict[str, Any], files: State) -> None:
        game, (places, is_blue) = self.game, settings["hand"]
        game.rate, game.activation, game.epochs, game.losses = settings["game"]
        game.brain = formats.from_bytes(files["brain"], "The playground").brain
        self.source, self.noise, self.speed, self.pen, self.columns = settings["choices"]
        self.hand = Points(np.array(places, np.float32).reshape(-1, 2), np.array(is_blue, bool))
        upload = (settings["table"], files["table"]) if "table" in files else None
        if (upload, reading := settings["reading"]) != (self.upload, self.reading):
            self.table = upload and self.read_table(upload, reading)
            self.upload, self.reading = upload, reading
        self._take_points()

    @property
    def brain(self) -> Brain:
        return self.game.brain

    def to_save(self) -> tuple[Model, str]:
        return self.game.as_model(), self.page

    def to_edit(self) -> tuple[Model, str]:
        return Model(self.game.in_data_units()), self.page

    def step(self) -> None:
        self.game.train(self.speed)
        self._steps += 1

    @property
    def chart_key(self) -> object:
        return self._steps // CHART_EVERY if self.is_playing else self.game.losses[-1:]

    def _take_points(self) -> None:
        if self.source in SHAPES:
            points = made_points(self.source, self.noise)
        elif self.source == "table" and self.table:
            *axes, colouring = self.columns
            if colouring not in self.table.colourings or not self.table.numbers.keys() >= set(axes):
                self.columns = self.table.likely_columns()  # a later version reads it otherwise
            points = self.table.points(*self.columns)
        else:
            points = self.hand
        kinds = np.where(points.is_held_out, "held", "").tolist()
        rows = zip(
            points.places.astype(float).round(3).tolist(), points.is_blue, kinds, strict=True
        )
        self.game.points = points
        self.drawn_points = json.dumps([[*place, int(blue), kind] for place, blue, kind in rows])

    def change(self, setting: str, value: object) -> None:
        """Change the data. The brain goes on from what it knows."""
        setattr(self, setting, value)
        self._take_points()
        if not len(self.game.points.places):
            self.pause()

    def place(self, place: list[float]) -> None:
        self.change("hand", self.hand.with_point(place[0], place[1], self.pen == "blue"))

    def read_table(self, upload: Upload, reading: Choices) -> PointTable:
        with self.store.as_file(*upload) as path:
            return PointTable(open_table(path, read_options(reading)))

    def use_table(self, upload: Upload, reading: Choices, table: PointTable) -> None:
        self.upload, self.reading, self.table = upload, reading, table
        self.columns = table.likely_columns()
        self.change("source", "table")
        self.game.reload()

    def set_column(self, index: int, name: str) -> None:
        """A new question gets new weights, or the old answers would be saved under its name."""
        self.change("columns", [*self.columns[:index], name, *self.columns[index + 1 :]])
        self.game.reload()


def show(view: View, bench: PlaygroundBench) -> None:
    game = bench.game
    with bar(
        view, ("New weights", game.reload), ("Step", bench.step), ("Epoch", lambda: game.epochs)
    ):
        view.select("Learning rate", RATES, lambda: game.rate, partial(setattr, game, "rate"))
        view.select(
            "Activation", ACTIVATIONS, lambda: game.activation, partial(setattr, game, "activation")
        )
        view.choice("Speed", SPEEDS, lambda: bench.speed, partial(setattr, bench, "speed"))
    with box("columns play"):
        with card("Data"):
            _sources(view, bench)
            view.part(
                lambda: (bench.source, id(bench.table)), lambda: _source_settings(view, bench)
            )
        with card("Network", "middle"):
            view.part(lambda: len(game.hidden), lambda: _shape(view, game), "row shape")
            network(view, lambda: _scene(game))
            text(
                "Each square shows what one neuron answers, all over the plane. Click a link to "
                "set its weight. Reshaping keeps what was learnt.",
                "hint",
            )
        with card("Answer", "answer"):
            view.on(view.props(Plane(), lambda: _plane(bench)), "place", bench.place, "place")
            view.part(lambda: game.points.colours, lambda: legend(*game.points.colours))
            _scores(view, bench)


def _scene(game: Playground) -> dict[str, Any]:
    size = 60 if max(map(len, game.brain.layers)) <= 6 else 44
    maps = neuron_maps(game.brain, SPAN, SMALL_MAP_CELLS)
    return {"scene": scene_of(game.brain, maps=maps, size=size)}


def _plane(bench: PlaygroundBench) -> dict[str, Any]:
    answers = bench.brain.run(plane(SPAN, MAP_CELLS)).reshape(MAP_CELLS, -1)
    return {
        "map": heat(2 * answers - 1),
        "points": bench.drawn_points,
        "span": SPAN,
        "axes": bench.game.points.axes,
        "ticks": [bench.game.points.ticks(axis) for axis in (0, 1)],
        "placing": bench.source == "hand",
    }


def _thumbnail(source: str) -> None:
    if source not in SHAPES:
        ui.icon("gesture" if source == "hand" else "o_table_chart")
        return
    points = made_points(source)
    dots = "".join(
        f'<circle cx="{x:.2f}" cy="{-y:.2f}" r=".15" class="{"blue" if is_blue else "orange"}"/>'
        for (x, y), is_blue in zip(points.places[:200], points.is_blue, strict=False)
    )
    ui.html(f'<svg viewBox="-3 -3 6 6">{dots}</svg>', sanitize=False).classes("art")


def _sources(view: View, bench: PlaygroundBench) -> None:
    def tile(source: str, name: str) -> Any:
        with box("source", "button") as made:
            _thumbnail(source)
            text(name)
        made.on("click", view.action(lambda: bench.change("source", source)), args=[])
        return view.props(made, lambda: {"aria-pressed": bench.source == source})

    async def take(files: list[Upload]) -> None:
        def read(reading: Choices) -> tuple[Choices, PointTable]:
            return reading, bench.read_table(files[0], reading)

        if found := await read_or_ask(view, files[0], read):
            with bench.changing():
                bench.use_table(files[0], *found)

    with box("sources"):
        for source, name in SOURCES.items():
            tile(source, name)
        view.only_if(tile("table", "Your table"), lambda: bench.table is not None)
    files_from(view, Drop("Open a table").props("anywhere"), take)


def _source_settings(view: View, bench: PlaygroundBench) -> None:
    if bench.source == "hand":
        pens = {"orange": "Orange", "blue": "Blue"}
        view.choice("Colour", pens, lambda: bench.pen, partial(setattr, bench, "pen"))
        text("Click or drag on the map to place points.", "hint")
        view.button("Clear", lambda: bench.change("hand", Points()), "o_backspace", "quiet")
    elif bench.source == "table" and bench.table:
        choices = (bench.table.numbers, bench.table.numbers, bench.table.colourings)
        for index, label in enumerate(("Across", "Up", "Blue where")):
            get = partial(lambda index: bench.columns[index], index)
            view.select(label, list(choices[index]), get, partial(bench.set_column, index))
    else:
        noise = partial(bench.change, "noise")
        view.slider("Noise", (0, 0.6, 0.02), lambda: bench.noise, noise, ".2f").classes("tall")
    text("Every fourth point is held out of training, to test on. Those have a dark rim.", "hint")


def _stepper(
    view: View, name: str, count: Get, span: tuple[int, int], less: Get, more: Get
) -> None:
    with box("stepper"):
        down = view.button(f"Remove a {name}", less, "remove", "icon")
        view.text(lambda: str(count()), "figure")
        up = view.button(f"Add a {name}", more, "add", "icon")
    view.watch(down, lambda: count() > span[0], down.set_enabled)
    view.watch(up, lambda: count() < span[1], up.set_enabled)


def _shape(view: View, game: Playground) -> None:
    def neurons(index: int) -> None:
        _stepper(
            view,
            f"neuron in layer {index + 1}",
            lambda: len(game.hidden[index]),
            (1, MOST_NEURONS),
            lambda: game.remove_neuron(game.hidden[index]),
            lambda: game.add_neuron(game.hidden[index]),
        )

    with box("row tight"):
        text("Hidden layers", "muted")
        layers = (0, MOST_LAYERS)
        _stepper(view, "layer", lambda: len(game.hidden), layers, game.remove_layer, game.add_layer)
    if game.hidden:
        with box("row tight"):
            text("Neurons", "muted")
            for index in range(len(game.hidden)):
                neurons(index)


def _scores(view: View, bench: PlaygroundBench) -> None:
    game = bench.game

    def shown(measure: Any, held_out: bool, form: str) -> str:
        return "none" if (value := measure(held_out)) is None else format(value, form)

    def curves() -> dict[str, list[tuple[float, float]]]:
        return {
            "training": [(epoch, loss) for epoch, loss, _ in game.losses],
            "held out": [(epoch, loss) for epoch, _, loss in game.losses if loss is not None],
        }

    with box("scores"):
        for name, get in {
            "Training loss": partial(shown, game.loss, False, ".3f"),
            "Held-out loss": partial(shown, game.loss, True, ".3f"),
            "Held-out right": partial(shown, game.accuracy, True, ".0%"),
        }.items():
            view.figure(name, get).props(f"data-testid={name.lower().replace(' ', '-')}")
    chart = Curves("epoch", low=0).classes("short")
    view.watch(chart, lambda: bench.chart_key, lambda _: chart.show(curves()))


BENCH = PlaygroundBench
