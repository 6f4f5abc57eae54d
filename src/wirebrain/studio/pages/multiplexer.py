"""The multiplexer lesson: two switches, four lamps, forgetting, and its cure."""

from functools import partial
from typing import Any

from wirebrain.brain import Brain
from wirebrain.lessons.multiplexer import SETTINGS, Multiplexer
from wirebrain.lessons.multiplexer_story import RIVALS
from wirebrain.studio.bench import Bench
from wirebrain.studio.controls import Note, bar, guide
from wirebrain.studio.parts import box, card, signed, tagged, text
from wirebrain.studio.scene import network, scene_of
from wirebrain.studio.store import State
from wirebrain.studio.view import Get, View

MODES = {"stored": "Stored cases", "own": "This target", "turns": "All my cases"}
STORED = dict(zip(SETTINGS, ("1000", "0100", "0010", "0001"), strict=True))
DARK = "0000"
BY_HAND, RIVAL, IN_TURN, ADD_BIAS = "Teach by hand", "Set that up", "Teach in turn", "Add biases"
FIRST, SECOND = RIVALS


def flipped(bits: str, index: int) -> str:
    return bits[:index] + "10"[int(bits[index])] + bits[index + 1 :]


class MultiplexerBench(Bench):
    """`own` has the user's cases by setting, and `known` the settings that were once right.

    `taught` has every setting that this brain was ever taught.
    """

    page = "multiplexer"

    def start(self) -> None:
        self.lesson, self.mode, self.by_hand = Multiplexer(), "stored", DARK
        self.own: dict[str, str] = {}
        self.known: list[str] = []
        self.taught: list[str] = []

    def describe(self) -> tuple[dict[str, Any], State]:
        lesson = self.lesson
        return {
            "lesson": [lesson.bias, lesson.switches, lesson.cycles, self.brain.weights.tolist()],
            "teacher": [self.mode, self.by_hand, self.own, self.known],
            "taught": self.taught,
        }, {}

    def restore(self, settings: dict[str, Any], files: State) -> None:
        self.lesson = lesson = Multiplexer()
        lesson.bias, lesson.switches, lesson.cycles, self.brain.weights = settings["lesson"]
        self.mode, self.by_hand, self.own, self.known = settings["teacher"]
        self.taught = settings.get("taught", list(SETTINGS) if lesson.cycles else [])

    @property
    def brain(self) -> Brain:
        return self.lesson.brain

    @property
    def target(self) -> str:
        if self.mode == "own":
            return self.by_hand
        return self.cases.get(self.lesson.switches, DARK)

    @property
    def cases(self) -> dict[str, str]:
        return STORED if self.mode == "stored" else self.own

    def reload(self) -> None:
        self.lesson.reload()
        self.known, self.taught = [], []
        if self.mode == "own":
            self.own = {}

    def flip_switch(self, index: int) -> None:
        self.set_switches(flipped(self.lesson.switches, index))

    def set_switches(self, setting: str) -> None:
        """A target belongs to its setting, and must not be carried over to another."""
        self.lesson.switches, self.by_hand = setting, self.own.get(setting, DARK)

    def set_mode(self, mode: str) -> None:
        """Stored cases that were taught become the user's own, since they can now be forgotten."""
        if self.mode == "stored" != mode and self._was_taught_stored_cases:
            answers, self.own = self.lesson.answers(), STORED | self.own
            self.known = [each for each, lamps in self.own.items() if answers[each] == lamps]
        if self.mode == "own" and self.by_hand != self.own.get(self.lesson.switches, DARK):
            self._keep_case(self.by_hand)
        self.mode, self.by_hand = mode, self.own.get(self.lesson.switches, DARK)

    @property
    def _was_taught_stored_cases(self) -> bool:
        return len(self.taught) == len(SETTINGS)

    def flip_target(self, index: int) -> None:
        target = flipped(self.target, index)
        if self.mode == "turns":
            self._keep_case(target)
        else:
            self.set_mode("own")
        self.by_hand = target

    def _keep_case(self, lamps: str) -> None:
        setting = self.lesson.switches
        if self.own.get(setting) != lamps:
            self.own[setting], self.known = lamps, [s for s in self.known if s != setting]

    def step(self) -> None:
        lesson = self.lesson
        now = (
            {"stored": SETTINGS, "own": [lesson.switches]}.get(self.mode)
            or self.own
            or [lesson.switches]
        )
        self.taught = sorted({*self.taught, *now})
        if self.mode == "stored":
            return lesson.train()
        if self.mode == "own" or not self.own:
            self._keep_case(self.target)
        if self.mode == "own":
            lesson.train(self.target)
        else:
            lesson.train_in_turn(self.own)
        self.known = [s for s in self.own if s in self.known or lesson.answer(s) == self.own[s]]

    def note(self) -> Note:
        lesson, answers = self.lesson, self.lesson.answers()
        wrong = [setting for setting, lamps in self.cases.items() if answers[setting] != lamps]
        if self.mode == "stored":
            if wrong:
                return Note(
                    "Each lamp has one stored case: to light for the setting that it is named "
                    "after. Press Train, or hold it, until a lamp's value passes 0.5."
                )
            return Note("Each setting now lights its own lamp. Flip the switches.", BY_HAND, True)
        if self.mode == "turns":
            return self._note_in_turn(wrong)
        if lesson.lamps != self.target:
            return Note(f"Train until the lamps show {self.target} for switches {lesson.switches}.")
        if lost := next((setting for setting in wrong if setting in self.known), None):
            return Note(
                f"It forgot! {lost} now gives {answers[lost]} instead of {self.own[lost]}. Both "
                "answers live in the same weights, so learning one wore the other away.",
                IN_TURN,
            )
        is_opposite = int(answers[SECOND], 2) ^ int(answers[FIRST], 2) == 0b1111
        if self.own == {FIRST: RIVALS[FIRST]} and self.taught == [FIRST] and is_opposite:
            return Note(
                f"Learnt. Nobody taught {SECOND}, yet it gives {answers[SECOND]}, the opposite. "
                f"What if it should give {RIVALS[SECOND]}?",
                RIVAL,
                is_success=True,
            )
        if wrong:
            return Note(
                f"The lamps match this target, but {wrong[0]} gives {answers[wrong[0]]} where its "
                f"case is {self.own[wrong[0]]}.",
                IN_TURN,
            )
        return Note("The lamps match the target. Choose another setting and target.", "", True)

    def _note_in_turn(self, wrong: list[str]) -> Note:
        if not self.own:
            return Note("Give each setting of the switches a target, by clicking the target lamps.")
        if not wrong:
            return Note(
                "All your cases hold at once. Taught in turn, none wears another away.", "", True
            )
        for setting, opposite in zip(SETTINGS, reversed(SETTINGS), strict=True):
            both = int(self.own.get(setting, DARK), 2) & int(self.own.get(opposite, DARK), 2)
            if both and not self.lesson.bias:
                return Note(
                    f"Taking turns cannot help yet: one lamp is to light for both {setting} and "
                    f"{opposite}. Opposite signals give opposite sums, unless a bias lifts both.",
                    ADD_BIAS,
                )
        return Note("Each cycle now visits all your cases. Train until every one is right.")

    def take_offer(self, offer: str) -> None:
        self.pause()
        if offer == ADD_BIAS:
            self.lesson.bias = True
        elif offer == IN_TURN:
            self.mode = "turns"
        else:
            self.mode, self.lesson.switches = "own", FIRST if offer == BY_HAND else SECOND
            self.by_hand = RIVALS[self.lesson.switches]
            if offer == BY_HAND:
                self.lesson.bias = False
                self.reload()


def show(view: View, bench: MultiplexerBench) -> None:
    with bar(
        view,
        ("Reload the brain", bench.reload),
        ("Train", bench.step),
        ("Cycles", lambda: bench.lesson.cycles),
    ):
        view.choice("What to teach", MODES, lambda: bench.mode, bench.set_mode)
        view.switch("Bias", lambda: bench.lesson.bias, lambda on: setattr(bench.lesson, "bias", on))
    guide(view, bench.note, bench.take_offer)
    with box("columns three"):
        with card("Switches and lamps"):
            _board(view, bench)
        with card("Network", "middle"):
            network(view, lambda: _scene(bench))
            view.text(lambda: _biases(bench.lesson), "hint")
        with card("Every setting"):
            _settings(view, bench)


def _scene(bench: MultiplexerBench) -> dict[str, Any]:
    _ = bench.lesson.axons  # the thought that the scene shows
    return {"scene": scene_of(bench.brain, numbers=True, size=48)}


def _biases(lesson: Multiplexer) -> str:
    if lesson.bias:
        return "Biases: " + ", ".join(map(signed, lesson.layer.biases))
    return "Squares show axon values, and links their weights. Click a link to change it."


def _lamps(view: View, bits: Get, classes: str = "") -> Any:
    with box(f"lamps {classes}").props("role=img") as row:
        for index in range(4):
            lit = partial(lambda i: {"data-on": bits()[i : i + 1] == "1"}, index)
            view.props(box("lamp"), lit)
    return view.props(row, lambda: {"aria-label": bits() or "none"})


def _board(view: View, bench: MultiplexerBench) -> None:
    def toggle(classes: str, label: str, bits: Get, flip: Any, index: int) -> None:
        made = box(classes, "button").props(f'role=switch aria-label="{label}"')
        made.on("click", view.action(lambda: flip(index)), args=[])
        view.props(made, lambda: dict.fromkeys(("aria-checked", "data-on"), bits()[index] == "1"))

    def caption(name: str, bits: Get) -> None:
        with box("row apart"):
            text(name, "muted")
            view.text(bits, "figure").props(f"data-testid={name.lower()}")

    with box("board"):
        caption("Switches", lambda: bench.lesson.switches)
        with box("lamps"):
            for index, side in enumerate(("Left switch", "Right switch")):
                toggle("rocker", side, lambda: bench.lesson.switches, bench.flip_switch, index)
        caption("Lamps", lambda: bench.lesson.lamps)
        _lamps(view, lambda: bench.lesson.lamps)
        caption("Target", lambda: bench.target)
        with box("lamps"):
            for index in range(4):
                label = f"Target lamp {index + 1}"
                toggle("lamp target", label, lambda: bench.target, bench.flip_target, index)


def _settings(view: View, bench: MultiplexerBench) -> None:
    def add_row(setting: str) -> None:
        def verdict() -> dict[str, Any]:
            wanted = bench.cases.get(setting)
            return {
                "data-right": wanted and wanted == bench.lesson.answer(setting),
                "data-current": setting == bench.lesson.switches,
            }

        with view.props(box(tag="tr"), verdict):
            with box(tag="td"):
                view.button(setting, partial(bench.set_switches, setting), kind="quiet")
            with box(tag="td"):
                _lamps(view, lambda: bench.lesson.answer(setting), "small")
            with box(tag="td"):
                wanted = _lamps(view, lambda: bench.cases.get(setting, ""), "small wanted")
                view.only_if(wanted, lambda: setting in bench.cases)
            box("verdict", "td")

    with box("plain roomy", "table"):
        with box(tag="tr"):
            for name in ("switches", "lamps", "case", ""):
                tagged("th", name)
        for setting in SETTINGS:
            add_row(setting)
    text("A switch sends -1 when off and +1 when on.", "hint")
    forget = view.button("Clear my cases", lambda: bench.own.clear(), kind="quiet")
    view.only_if(forget, lambda: bench.mode != "stored" and bool(bench.own))


BENCH = MultiplexerBench
