"""One tab's view of a bench: widgets that read the work through functions, and change it."""

import inspect
import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

from nicegui import ui
from nicegui.elements.mixins.value_element import ValueElement

from wirebrain.errors import WirebrainError
from wirebrain.messages import message_of
from wirebrain.studio.bench import UNFORESEEN, Bench
from wirebrain.studio.components import HoldButton
from wirebrain.studio.parts import box, button, text
from wirebrain.studio.wording import for_page

E = TypeVar("E", bound=ui.element)
Get = Callable[[], Any]
Put = Callable[[Any], object]
Options = Sequence[Any] | Mapping[Any, str]
_UNSET = object()


class View:
    def __init__(self, bench: Bench) -> None:
        self.bench, self._client = bench, ui.context.client
        self._home = box()  # dialogs live here, where no rebuilding removes them
        self._home.style("display: contents")
        self._updates: list[tuple[ui.element, Callable[[], None]]] = []
        self._is_refreshing, self._complaints = False, 0
        self._typed: dict[str, str] = {}  # by the key of its draft, what has yet to be stored
        bench.watchers.append(self)
        self._client.on_delete(lambda: bench.watchers.remove(self))

    @property
    def is_watching(self) -> bool:
        return self._client.has_socket_connection

    async def caught_up(self) -> None:
        """Return once the browser has taken in all that was sent to it, or seems to be gone."""
        with suppress(TimeoutError):
            await self._client.run_javascript("0", timeout=2)

    def refresh(self) -> None:
        self._is_refreshing = True
        try:
            # A part comes before its contents, so stale contents are gone before they are asked.
            for element, update in list(self._updates):
                if not element.is_deleted:
                    update()
            self._updates = [each for each in self._updates if not each[0].is_deleted]
        finally:
            self._is_refreshing = False

    def complain(self, message: str) -> None:
        self._complaints += 1
        self.refresh()  # puts back what a refused change left in its widget
        with self._home:
            ui.notify(
                for_page(message),
                multi_line=True,
                close_button="OK",
                timeout=12_000,
                classes="fault",
            )

    def storing(self) -> Callable[[], None]:
        """The work is about to be stored. After that, the browser can drop its drafts."""
        typed, self._typed = self._typed, {}
        return partial(self._drop_drafts, list(typed.items()))

    def _drop_drafts(self, drafts: Sequence[Sequence[str]]) -> None:
        if drafts and self in self.bench.watchers:
            self._client.run_javascript(f"for (const d of {json.dumps(drafts)}) dropDraft(...d)")

    # Reading

    def watch(self, element: E, get: Get, show: Put) -> E:
        """Call `show` with the value of `get`, now and whenever that changes."""
        shown: Any = _UNSET

        def update() -> None:
            nonlocal shown
            if (value := get()) != shown:
                shown = value
                show(value)

        self._updates.append((element, update))
        update()
        return element

    def props(self, element: E, get: Callable[[], dict[str, Any]]) -> E:
        return self.watch(element, get, element.props.update)

    def text(self, get: Callable[[], str], classes: str = "") -> ui.label:
        label = text("", classes)
        return self.watch(label, get, label.set_text)

    def figure(self, caption: str, get: Callable[[], str], classes: str = "") -> ui.label:
        with box(classes):
            text(caption, "caption")
            return self.text(get, "figure")

    def only_if(self, element: E, get: Callable[[], bool]) -> E:
        return self.watch(element, get, element.set_visibility)

    def part(self, key: Get, build: Callable[[], object], classes: str = "stack") -> ui.element:
        """A box that is built anew whenever its key changes."""
        holder = box(classes)

        def rebuild(_: object) -> None:
            with holder.clear():
                build()

        return self.watch(holder, key, rebuild)

    # Changing

    def action(
        self, work: Callable[..., object], gesture: str = "", *, edits: bool = True
    ) -> Callable[..., Any]:
        """A handler that takes the same arguments. A mistake becomes a message."""

        def handle(*arguments: Any) -> Any:
            if self._is_refreshing:
                return None
            with self.catching(), self.bench.changing(gesture) if edits else nullcontext():
                if inspect.iscoroutine(rest := work(*arguments)):
                    return finish(rest)
            return None

        async def finish(rest: Any) -> None:
            with self.catching(), self._home:
                await rest

        return handle

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except WirebrainError as error:
            self.complain(message_of(error))
        except Exception:
            self.complain(UNFORESEEN)
            raise

    def on(self, element: E, event: str, work: Put, gesture: str = "", *, edits: bool = True) -> E:
        """Hand the one argument of a component's event to `work`."""
        handle = self.action(work, gesture, edits=edits)
        return element.on(event, lambda happened: handle(happened.args))

    def button(
        self, label: str, work: Get, icon: str | None = None, kind: str = "", *, edits: bool = True
    ) -> ui.button:
        handle = self.action(work, edits=edits)
        return button(label, lambda: handle(), icon, kind)

    def hold_button(self, label: str, work: Get, icon: str, *, edits: bool = True) -> HoldButton:
        made, handle = HoldButton(label, icon), self.action(work, label, edits=edits)

        def press() -> None:
            made.run_method("ready")  # which is sent once the work is done
            handle()

        return made.on("press", press)

    def field(self, widget: ValueElement[Any], get: Get, put: Put, gesture: str = "") -> Any:
        """Tie a widget's value to the work, both ways."""
        self.watch(widget, lambda: (get(), self._complaints), lambda v: widget.set_value(v[0]))
        handle = self.action(put, gesture)
        widget.props["data-work"] = True
        return widget.on_value_change(lambda e: None if e.value is None else handle(e.value))

    def keep_draft(self, widget: ValueElement[Any], name: str) -> Callable[[], None]:
        """The browser keeps what is typed until it is stored, or until the result is called."""
        key = f"{zlib.crc32(bytes(self.bench.store.folder)):x}/{self.bench.page}/{name}"
        widget.props["data-draft"] = key

        def note(event: Any) -> None:
            if not self._is_refreshing:
                self._typed[key] = event.value

        widget.on_value_change(note)
        return partial(self._drop_drafts, [[key]])

    def typed(self, widget: ValueElement[Any], name: str, get: Get, put: Put) -> Any:
        """A field of text, none of which a reload or a lost connection can take."""

        def put_or_revert(value: str) -> None:
            try:
                put(value)
            except WirebrainError:  # NiceGUI sends no change back to a field that is being typed in
                widget.run_method("updateValue")
                drop_draft()
                raise

        drop_draft = self.keep_draft(widget, name)
        return self.field(widget, get, put_or_revert, name)

    def switch(self, label: str, get: Get, put: Put) -> Any:
        return self.field(ui.switch(label).props("dense"), get, put)

    def choice(self, label: str, options: Options, get: Get, put: Put) -> Any:
        widget = ui.toggle(_listed(options)).props("unelevated no-caps dense role=group")
        widget.props["aria-label"] = label
        return self.field(widget, get, put)

    def select(self, label: str, options: Options, get: Get, put: Put) -> Any:
        return self.field(select(label, options), get, put)

    def number(self, label: str, get: Get, put: Put, step: float = 0.1) -> Any:
        widget = ui.number(label, step=step).props("dense outlined debounce=600")
        return self.field(widget, lambda: float(f"{get():.5g}"), put, f"number {widget.id}")

    def slider(
        self, label: str, span: tuple[float, float, float], get: Get, put: Put, form: str = "+.2f"
    ) -> ui.element:
        with box("slider") as row:
            text(label, "muted")
            widget = ui.slider(min=span[0], max=span[1], step=span[2]).props("dense")
            widget.props["aria-label"] = label
            self.field(widget, lambda: round(float(get()), 2), put, label)
            self.text(lambda: format(get() + 0, form), "figure")
        return row

    # Asking

    @contextmanager
    def dialog(
        self, title: str, classes: str = "", *, has_typing: bool = False
    ) -> Iterator[ui.dialog]:
        with self._home, ui.dialog(value=True) as dialog, box(f"card sheet {classes}"):
            dialog.on("hide", dialog.delete)
            if has_typing:  # then a stray click or key must not close it
                dialog.props("persistent")
            text(title, "sheet-title")
            yield dialog

    async def may_replace(self, what: str) -> bool:
        """Whether there is no unsaved work, or the user lets it go."""
        if not (at_stake := self.bench.at_stake):
            return True
        with self.dialog("Replace your work?") as dialog:
            text(f"{what} takes the place of {at_stake}.")
            with box("row end"):
                button("Keep my work", lambda: dialog.submit(False)).props("autofocus")
                button("Replace it", lambda: dialog.submit(True), kind="primary")
        return bool(await dialog)


def _listed(options: Options) -> Any:
    return dict(options) if isinstance(options, Mapping) else list(options)


def select(label: str, options: Options, value: Any = None, *, many: bool = False) -> ui.select:
    widget = ui.select(_listed(options), label=label, value=value, multiple=many)
    return widget.props("dense outlined options-dense")
