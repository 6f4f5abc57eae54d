"""A page's work. It lives on the server, once, and every tab is a view of it."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol

from nicegui import background_tasks

from wirebrain.brain import Brain
from wirebrain.errors import WirebrainError
from wirebrain.formats.brain_file import NONSENSE
from wirebrain.messages import message_of
from wirebrain.model.model import Model
from wirebrain.studio.limits import MOST_UNDO_BYTES, MOST_UNDO_STEPS
from wirebrain.studio.store import State, Store

SAVE_DELAY = 0.4  # seconds, so that a burst of changes is written once
GESTURE_SECONDS = 1.5  # changes of one kind that follow this closely are undone together
UNFORESEEN = "Something went wrong in the studio. Your work is kept; the terminal has the details."
_writer = ThreadPoolExecutor(1)  # one thread keeps the writes in order


class Watcher(Protocol):
    @property
    def is_watching(self) -> bool: ...
    async def caught_up(self) -> None: ...
    def refresh(self) -> None: ...
    def complain(self, message: str) -> None: ...
    def storing(self) -> Callable[[], None]: ...


class Bench:
    """All methods run on the event loop, so one tab's change ends before another's begins.

    `drafts` holds text that is being typed in a dialog. It is stored, but is no step for undo.
    """

    page: ClassVar[str]
    play_changes_work: ClassVar[bool] = True

    def __init__(self, store: Store) -> None:
        self.store, self.notice = store, ""
        self.watchers: list[Watcher] = []
        self.past: list[State] = []
        self.future: list[State] = []
        self._gesture: tuple[str, float] = ("", 0.0)
        self._player: asyncio.Task[None] | None = None
        self._is_save_due = False
        self.drafts: dict[str, str] = {}
        self.start()
        if state := store.read(self.page):
            try:
                self._restore(state)
                self.drafts = dict(json.loads(state.get("drafts", b"{}")))
            except NONSENSE:
                store.set_aside(self.page)
                self.start()
                self.notice = "The stored work of this page was unreadable, and is set aside."

    # What each page defines

    def start(self) -> None:
        """Set up the page as a newcomer finds it."""
        raise NotImplementedError

    def describe(self) -> tuple[dict[str, Any], State]:
        """All of the work: settings for JSON, and files by name."""
        raise NotImplementedError

    def restore(self, settings: dict[str, Any], files: State) -> None:
        raise NotImplementedError

    @property
    def brain(self) -> Brain:
        raise NotImplementedError

    def step(self) -> None:
        """What the play button repeats."""
        raise NotImplementedError

    @property
    def frame_seconds(self) -> float:
        return 1 / 30

    def to_save(self) -> tuple[Model, str]:
        """The model to download, and the stem of its file's name."""
        return Model(self.brain), self.page

    def to_edit(self) -> tuple[Model, str]:
        """What the editor gets a copy of."""
        return self.to_save()

    def check_free(self) -> None:
        """Raise if the work may not be changed just now."""

    def check(self) -> None:
        """Raise if a change has left the work as the page cannot have it."""

    def mark_saved(self) -> None:
        """The user has downloaded all of the model."""

    @property
    def at_stake(self) -> str:
        """What `open` would replace that no saved file holds, in words; or "" for nothing."""
        return ""

    def open(self, model: Model, name: str) -> None:
        raise NotImplementedError

    # Changing

    def _state(self) -> State:
        settings, files = self.describe()
        return {**files, "settings": json.dumps(settings).encode()}

    def _restore(self, state: State) -> None:
        self.restore(json.loads(state["settings"]), state)

    @contextmanager
    def changing(self, gesture: str = "") -> Iterator[None]:
        """One step for undo. If it fails, the work is as it was."""
        self.check_free()
        before = self._state()
        try:
            yield
            self.check()
            if self._state() != before:
                last, when = self._gesture
                if not (gesture and gesture == last and time.monotonic() - when < GESTURE_SECONDS):
                    self._remember(before)
                self._gesture = gesture, time.monotonic()
        except Exception:
            if not self._is_in(before):
                self._restore(before)
            raise
        finally:
            self.changed()

    def _is_in(self, state: State) -> bool:
        try:
            return self._state() == state
        except WirebrainError:  # what cannot even be stored has surely changed
            return False

    def _remember(self, state: State) -> None:
        self.future.clear()
        room = MOST_UNDO_BYTES // sum(map(len, state.values()))
        self.past = [*self.past, state][-max(1, min(room, MOST_UNDO_STEPS)) :]

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def _travel(self, source: list[State], other: list[State]) -> None:
        if source:
            self.check_free()
            self.pause()
            other.append(self._state())
            self._restore(source.pop())
            self._gesture = ("", 0.0)
            self.changed()

    def changed(self) -> None:
        """Show the work in every tab, and store it soon."""
        if not self._is_save_due:
            self._is_save_due = True
            background_tasks.create(self._save_soon())
        self.show()

    def show(self) -> None:
        for watcher in self.watchers:
            watcher.refresh()

    def complain(self, message: str) -> None:
        for watcher in self.watchers:
            watcher.complain(message)

    async def _save_soon(self) -> None:
        await asyncio.sleep(SAVE_DELAY)
        await self.save()

    async def save(self) -> None:
        self._is_save_due = False
        receipts = [watcher.storing() for watcher in self.watchers]
        try:
            state = self._state() | {"drafts": json.dumps(self.drafts).encode()}
            await asyncio.wrap_future(_writer.submit(self.store.write, self.page, state))
        except WirebrainError as error:
            self.complain(message_of(error))
        else:
            for receipt in receipts:
                receipt()

    async def close(self) -> None:
        self.pause()
        await self.save()

    # Playing

    @property
    def is_playing(self) -> bool:
        return self._player is not None

    def play_or_pause(self) -> None:
        if self.is_playing:
            self.pause()
        else:
            if self.play_changes_work:
                self._remember(self._state())
            self._player = background_tasks.create(self._play())
        self.show()

    def pause(self) -> None:
        if self._player:
            self._player.cancel()
        self._player = None

    async def _play(self) -> None:
        receipts: list[asyncio.Task[None]] = []
        try:
            while watching := [watcher for watcher in self.watchers if watcher.is_watching]:
                began = time.perf_counter()
                self.step()
                self.changed()
                spent = time.perf_counter() - began
                earlier = receipts
                receipts = [background_tasks.create(each.caught_up()) for each in watching]
                # However slow a step is, the controls get a share of the time.
                await asyncio.sleep(max(self.frame_seconds - spent, spent / 4))
                if earlier:  # a slow browser gets fewer frames, and never a backlog
                    await asyncio.wait(earlier, return_when=asyncio.FIRST_COMPLETED)
        except WirebrainError as error:
            self.complain(message_of(error))
        finally:
            if self._player is asyncio.current_task():
                self._player = None
                self.changed()
