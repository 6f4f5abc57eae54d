"""The work of "Your data": a table or pictures, the model made of them, and the job under way."""

import asyncio
import hashlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from nicegui import background_tasks

from wirebrain import formats
from wirebrain.brain import Progress
from wirebrain.data.tables import open_table
from wirebrain.errors import DataError, WirebrainError, WiringError
from wirebrain.messages import message_of
from wirebrain.model.kinds import read_training_data
from wirebrain.model.model import Model
from wirebrain.model.training import train
from wirebrain.studio.bench import UNFORESEEN, Bench
from wirebrain.studio.controls import stem_of
from wirebrain.studio.limits import MOST_FILES, MOST_UPLOAD_BYTES, check_limit
from wirebrain.studio.pages.data.uploads import Reading, read_table
from wirebrain.studio.reading_options import Choices, read_options
from wirebrain.studio.store import State
from wirebrain.studio.wording import for_page

Row = dict[str, Any]


@dataclass
class Job:
    """Training or learning in another thread, which writes here what the page shows."""

    title: str
    done: float = 0.0
    losses: dict[int, tuple[float | None, float | None]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    is_stopped: bool = False

    def hear(self, progress: Progress) -> bool:
        self.done = progress.done
        self.losses = self.losses | {progress.epoch: (progress.loss, progress.validation_loss)}
        return not self.is_stopped


@dataclass(frozen=True, eq=False)
class Result:
    """A model that no longer changes, with its file and its report."""

    model: Model
    content: bytes
    report: str
    notices: list[str]

    @classmethod
    def of(cls, model: Model, title: str, notices: list[str]) -> "Result":
        from wirebrain.report import report_page

        report = report_page(model, model.held_out, title)
        return cls(
            model, formats.to_bytes(model, "model.brain"), report, list(map(for_page, notices))
        )


def _learn(model: Model, new: Any, old: Any, job: Job) -> None:
    learnt = model.learn(new, old, progress=job.hear, notify=job.notices.append)
    job.notices.append(str(learnt))


class DataBench(Bench):
    """`classes` lists each class's pictures by their keys in `pictures`."""

    page = "data"

    def start(self) -> None:
        self.job: Job | None = None
        self._task: asyncio.Task[None] | None = None
        self.clear()

    def clear(self, name: str = "model") -> None:
        self.name, self.has_own_examples, self._is_saved = stem_of(name), False, False
        self.reading: Reading | None = None
        self.classes: dict[str, list[str]] = {}
        self.pictures: dict[str, bytes] = {}
        self.corrections: list[Row] = []
        self.result: Result | None = None
        self._trained_with: Choices | None = None

    def describe(self) -> tuple[dict[str, Any], State]:
        reading, result = self.reading, self.result
        files = {key: self.pictures[key] for keys in self.classes.values() for key in keys}
        if reading:
            files["table"] = reading.upload[1]
        if result:
            files |= {"model": result.content, "report": result.report.encode()}
        return {
            "about": [self.name, self.has_own_examples, self._is_saved],
            "examples": [self.classes, self.corrections],
            "table": reading and [reading.upload[0], reading.choices],
            "trained_with": self._trained_with,
            "notices": result.notices if result else [],
        }, files

    def restore(self, settings: dict[str, Any], files: State) -> None:
        self.name, self.has_own_examples, self._is_saved = settings["about"]
        self.classes, self.corrections = settings["examples"]
        self._trained_with = settings["trained_with"]
        self.pictures = {key: files[key] for keys in self.classes.values() for key in keys}
        if not settings["table"]:
            self.reading = None
        else:
            wanted = (settings["table"][0], files["table"]), settings["table"][1]
            if not self.reading or (self.reading.upload, self.reading.choices) != wanted:
                self.reading = read_table(self.store, *wanted)
        self.result = None
        if content := files.get("model"):
            model = formats.from_bytes(content, "The model")
            self.result = Result(model, content, files["report"].decode(), settings["notices"])

    def check_free(self) -> None:
        if self.job:
            raise WiringError("The model is learning. Wait for that to end, or press Stop.")

    def check(self) -> None:
        keys = [key for keys in self.classes.values() for key in keys]
        self.pictures = {key: self.pictures[key] for key in keys}
        check_limit(len(keys), MOST_FILES, "pictures")
        size = sum(map(len, self.pictures.values()))
        check_limit(size >> 20, MOST_UPLOAD_BYTES >> 20, "MB of pictures")

    def to_save(self) -> tuple[Model, str]:
        if not self.result:
            raise DataError("There is no model yet. Give some data, and press Train.")
        return self.result.model, self.name

    def mark_saved(self) -> None:
        self._is_saved = True

    @property
    def is_unsaved(self) -> bool:
        return self.has_own_examples or (self.result is not None and not self._is_saved)

    def open(self, model: Model, name: str) -> None:
        if model.is_bare:
            raise DataError(
                f"{name} is a bare brain, with no data of its own. Open it in the editor."
            )
        self.clear(name)
        self.result, self._is_saved = Result.of(model, name, []), True

    # Pictures

    def add_class(self) -> None:
        names = (f"Class {number}" for number in itertools.count(len(self.classes) + 1))
        self.classes[next(name for name in names if name not in self.classes)] = []

    def rename_class(self, old: str, new: str) -> None:
        new = new if new.strip() else old  # an empty box is on its way to the next name
        if new != old and new in self.classes:
            raise DataError(f'There is already a class "{new}". Give each a name of its own.')
        self.classes = {new if name == old else name: keys for name, keys in self.classes.items()}

    def add_pictures(self, name: str, pictures: list[bytes]) -> None:
        for picture in pictures:
            self.pictures[key := hashlib.sha256(picture).hexdigest()[:24]] = picture
            self.classes.setdefault(name, []).append(key)

    def by_class(self) -> dict[str, list[bytes]]:
        return {
            name: [self.pictures[k] for k in keys] for name, keys in self.classes.items() if keys
        }

    # Learning

    @property
    def target(self) -> list[str]:
        data = self.reading and self.reading.data
        return [each.name for each in data.targets] if data else []

    @property
    def is_stale(self) -> bool:
        """Whether the model answers another question than the data now asks."""
        if not self.result:
            return False
        if self.reading:
            return self.reading.choices != self._trained_with
        return bool(self.classes and set(self.result.model.targets[0].classes) - set(self.classes))

    def train(self) -> None:
        reading, pictures, corrections = self.reading, self.by_class(), list(self.corrections)
        if reading and not reading.data:
            raise DataError(reading.problem or "First choose the column to predict.")
        if not reading and len(pictures) < 2:
            raise DataError("Give examples of at least two classes first. Five of each is a start.")

        def work(job: Job) -> Model:
            data = (reading and reading.data) or read_training_data(pictures)
            if not reading:  # a table's card shows its own
                job.notices += [data.remark, *data.notices]
            model = train(data, progress=job.hear, notify=job.notices.append)
            if reading and corrections and not job.is_stopped:
                self._learn_rows(model, reading, corrections, job)
            return model

        def keep() -> None:
            self._trained_with = reading.choices if reading else None

        self._run("Training", work, keep)

    def _learn_rows(self, model: Model, reading: Reading, rows: list[Row], job: Job) -> None:
        gaps = dict.fromkeys(reading.names)  # for columns that were left out at the time
        rows = [gaps | row for row in rows]
        with self.store.as_file(*reading.upload) as old:
            _learn(model, rows, open_table(old, read_options(reading.choices)), job)

    def correct(self, example: Row | bytes, answer: Any) -> None:
        """Learn one more example, while rehearsing all the data."""
        self.check_free()
        model = formats.from_bytes(formats.to_bytes(self.to_save()[0], "twin.brain"), self.name)
        reading, old = self.reading, self.by_class()
        if self.is_stale:
            raise DataError("The data has changed since this model was made. Press Train first.")
        if not (reading or old or model.kept):
            raise DataError(
                "This model came without its data, so one more example would make it forget the "
                "rest. Train it here, or use `wirebrain learn --with`."
            )
        if isinstance(example, bytes):
            new: Any = {str(answer): [example]}
        else:
            others = [row for row in self.corrections if not example.items() <= row.items()]
            new = [*others, example | {model.targets[0].name: answer}]

        def work(job: Job) -> Model:
            if reading:
                self._learn_rows(model, reading, new, job)
            else:
                _learn(model, new, old or None, job)
            return model

        def keep() -> None:
            self.has_own_examples = True
            if not isinstance(example, bytes):
                self.corrections = new
            elif old:
                self.add_pictures(str(answer), [example])

        self._run("Learning the correction", work, keep)

    def _run(
        self, title: str, work: Callable[[Job], Model], keep: Callable[[], None] = lambda: None
    ) -> None:
        """The job belongs to the server, so it goes on when its page is reloaded or closed."""
        self.check_free()
        self.job = job = Job(title)

        async def follow() -> None:
            running = asyncio.create_task(
                asyncio.to_thread(lambda: Result.of(work(job), self.name, job.notices))
            )
            try:
                while not running.done():
                    self.show()
                    await asyncio.wait([running], timeout=self.frame_seconds)
                self.job = None
                with self.changing():
                    self.result, self._is_saved = running.result(), False
                    keep()
            except WirebrainError as error:
                self.complain(message_of(error))
            except Exception:
                self.complain(UNFORESEEN)
                raise
            finally:
                self.job, job.is_stopped = None, True
                self.show()

        self._task = background_tasks.create(follow())

    def stop(self) -> None:
        if self.job:
            self.job.is_stopped = True

    async def close(self) -> None:
        self.stop()
        if self._task:
            await asyncio.wait([self._task])
        await super().close()
