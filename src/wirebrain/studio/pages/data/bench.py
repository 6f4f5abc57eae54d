"""The work of "Your data": a table or pictures, the model made of them, and the job under way."""

import asyncio
import hashlib
import itertools
import json
from collections.abc import Callable
from typing import Any

from nicegui import background_tasks

from wirebrain import formats
from wirebrain.data.folders import Packed
from wirebrain.data.tables import open_table
from wirebrain.data.tables.labels import Vocabulary
from wirebrain.errors import DataError, WirebrainError, WiringError, counted
from wirebrain.messages import message_of
from wirebrain.model.kinds import read_training_data
from wirebrain.model.model import Model
from wirebrain.model.training import train
from wirebrain.studio import launch
from wirebrain.studio.bench import UNFORESEEN, Bench
from wirebrain.studio.components import Upload
from wirebrain.studio.controls import stem_of
from wirebrain.studio.limits import MOST_FILES, MOST_UPLOAD_BYTES, check_limit
from wirebrain.studio.pages.data.jobs import TRAINING, Job, Result, learn, report_of, was_corrected
from wirebrain.studio.pages.data.recordings import named_as_table
from wirebrain.studio.pages.data.uploads import Reading, as_source, read_table
from wirebrain.studio.reading_options import read_options
from wirebrain.studio.store import State

Row = dict[str, Any]
SMALL_NET = "small"  # as a `picture_kind`
UNLISTED = (
    "The last model had learnt corrections that are not in this data, so this one lacks them. "
    "Undo brings that model back."
)


def key_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _digest(value: object) -> str:
    return key_of(json.dumps(value, sort_keys=True).encode())


class DataBench(Bench):
    """`classes` lists each class's pictures by their keys in `pictures` and `file_names`.

    A table's corrections are kept by the question that they answer: its sheet, target and task.
    """

    page = "data"

    def start(self) -> None:
        self.job: Job | None = None
        self._task: asyncio.Task[None] | None = None
        self._is_closing = False
        self.clear()

    def clear(self, name: str = "model") -> None:
        self.name, self._is_saved = stem_of(name), False
        self.reading: Reading | None = None
        self.classes: dict[str, list[str]] = {}
        self.pictures: dict[str, bytes] = {}
        self.file_names: dict[str, str] = {}
        self.picture_kind: str | None = None
        self._corrections: dict[str, list[Row]] = {}
        self._insisted: list[str] = []  # the questions with a correction that looked like a slip
        self.result: Result | None = None
        self._made_of = ""  # the digest of the data that the model has learnt

    def describe(self) -> tuple[dict[str, Any], State]:
        reading, result = self.reading, self.result
        files = {key: self.pictures[key] for keys in self.classes.values() for key in keys}
        names = {key: self.file_names[key] for key in files if key in self.file_names}
        if reading:
            files["table"] = reading.upload[1]
        if result:
            files |= {"model": result.content, "report": result.report.encode()}
        return {
            "version": 2,
            "about": [self.name, self._is_saved, self._made_of],
            "pictures": [self.classes, names, self.picture_kind],
            "table": reading and [reading.upload[0], reading.choices],
            "corrections": [self._corrections, self._insisted],
            "result": [result.notices, result.stopped_at] if result else [[], None],
        }, files

    def restore(self, settings: dict[str, Any], files: State) -> None:
        if not settings["table"]:
            self.reading = None
        else:
            wanted = (settings["table"][0], files["table"]), settings["table"][1]
            if not self.reading or (self.reading.upload, self.reading.choices) != wanted:
                self.reading = read_table(self.store, *wanted)
        first, settings = settings, settings if "version" in settings else self._upgraded(settings)
        self.name, self._is_saved, self._made_of = settings["about"]
        self.classes, self.file_names, self.picture_kind = settings["pictures"]
        self._corrections, self._insisted = settings["corrections"]
        self.pictures = {key: files[key] for keys in self.classes.values() for key in keys}
        self.result = None
        if content := files.get("model"):
            model = formats.from_bytes(content, "The model")
            self.result = Result(model, content, files["report"].decode(), *settings["result"])
            if first is not settings and self._was_current(first):
                self.adopt_data()

    def _upgraded(self, first: dict[str, Any]) -> dict[str, Any]:
        """From the settings of 0.1.0, which had no version."""
        (name, _, is_saved), (classes, corrections) = first["about"], first["examples"]
        return {
            "about": [name, is_saved, ""],
            "pictures": [classes, {}, None],
            "corrections": [{self.question: corrections} if corrections else {}, []],
            "result": [first["notices"], None],
        }

    def _was_current(self, first: dict[str, Any]) -> bool:
        if self.reading:
            return bool(self.reading.choices == first["trained_with"])
        return set(self.to_save()[0].targets[0].classes) == set(self.by_class())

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
    def has_data(self) -> bool:
        return bool(self.reading or self.classes)

    @property
    def at_stake(self) -> str:
        data = "your table" if self.reading else counted(len(self.pictures), self.noun)
        if corrections := sum(map(len, self._corrections.values())):
            data += f" and {counted(corrections, 'correction')}"
        parts = ["a model that you have not saved"] if self.result and not self._is_saved else []
        if self.reading or self.pictures:
            parts.append(f"{data}, which no saved model holds")
        return ", and of ".join(parts)

    def open(self, model: Model, name: str) -> None:
        if model.is_bare:
            raise DataError(
                f"{name} is a bare brain, with no data of its own. Open it in the editor."
            )
        self.clear(name)
        self.result, self._is_saved = Result.of(model, report_of(model, name), []), True

    # Pictures

    def add_class(self) -> None:
        names = (f"Class {number}" for number in itertools.count(len(self.classes) + 1))
        self.classes[next(name for name in names if name not in self.classes)] = []

    def rename_class(self, old: str, new: str) -> None:
        new = new if new.strip() else old  # an empty box is on its way to the next name
        if (
            new.strip().casefold()
            in {name.strip().casefold() for name in self.classes if name != old}
            and new != old
        ):
            raise DataError(f'There is already a class "{new}". Give each a name of its own.')
        self.classes = {new if name == old else name: keys for name, keys in self.classes.items()}

    def add_pictures(self, name: str, pictures: list[Upload]) -> None:
        """A drawing has no file name."""
        for file_name, picture in pictures:
            self.pictures[key := key_of(picture)] = picture
            self.classes.setdefault(name, []).append(key)
            if file_name:
                self.file_names.setdefault(key, file_name.rpartition("/")[2])

    def add_frame(self, name: str, frame: Upload) -> None:
        """A thing held before a plain wall could be taken for a drawing."""
        self.add_pictures(name, [frame])
        self.picture_kind = self.picture_kind or "photograph"

    def remove_picture(self, name: str, key: str) -> None:
        if key in self.classes.get(name, ()):
            self.classes[name].remove(key)

    def files_of(self, name: str) -> list[Upload]:
        return [(self.file_names.get(key, ""), self.pictures[key]) for key in self.classes[name]]

    def by_class(self) -> dict[str, list[bytes | Packed]]:
        return {
            name: list(itertools.starmap(as_source, self.files_of(name)))
            for name, keys in self.classes.items()
            if keys
        }

    @property
    def has_recordings(self) -> bool:
        return any(
            named_as_table(self.file_names.get(key, ""))
            for key in itertools.islice(self.pictures, 1)
        )

    @property
    def noun(self) -> str:
        """For what the classes hold."""
        return "recording" if self.has_recordings else "picture"

    def _picture_options(self) -> dict[str, Any]:
        if self.has_recordings:
            return {}
        if self.picture_kind == SMALL_NET:
            return {"pictures": "photograph", "pretrained": "none"}
        return {"pictures": self.picture_kind, "pretrained": launch.pretrained}

    # Corrections

    @property
    def target(self) -> list[str]:
        data = self.reading and self.reading.data
        return [each.name for each in data.targets] if data else []

    @property
    def question(self) -> str:
        """Sheets are told apart by their first rows, whether they were chosen or guessed."""
        reading = self.reading
        if not reading or not reading.data:
            return ""
        tasks = [bool(each.classes) for each in reading.data.targets]
        return _digest([reading.names, reading.preview, self.target, tasks])

    @property
    def corrections(self) -> list[Row]:
        return self._corrections.get(self.question, [])

    def remove_correction(self, row: Row) -> None:
        self._corrections[self.question] = [each for each in self.corrections if each != row]

    # Learning

    def _data_digest(self) -> str:
        if self.reading:
            choices = self.reading.choices
            told = {
                name: value
                for name, value in choices.items()
                if name not in ("target", "task", "sheet")
            }
            return _digest([self.question, told, self.corrections])
        return _digest([self.classes, self.picture_kind])

    def adopt_data(self) -> None:
        """The model counts as made of the data as it now is."""
        self._made_of = self._data_digest()

    @property
    def is_stale(self) -> bool:
        """Whether the data has changed since the model learnt it."""
        return bool(self.result and self.has_data and self._made_of != self._data_digest())

    def train(self) -> None:
        if self.job:  # a double click
            return
        reading, pictures, corrections = self.reading, self.by_class(), self.corrections
        options, insists = self._picture_options(), self.question in self._insisted
        if reading and not reading.data:
            raise DataError(reading.problem or "First choose the column to predict.")
        if not reading and len(pictures) < 2:
            raise DataError("Give examples of at least two classes first. Five of each is a start.")
        empty = [name for name, keys in self.classes.items() if not keys]
        loses_corrections = (
            reading and not corrections and self.result and was_corrected(self.result.model)
        )

        def work(job: Job) -> Result:
            data = (reading and reading.data) or read_training_data(pictures, job.watch, **options)
            job.notices += [UNLISTED] if loses_corrections else []
            if not reading:  # a table's card shows its own
                job.notices += [
                    f'"{name}" has no {self.noun}s, so it is no answer yet.' for name in empty
                ]
                job.notices += [data.remark, *data.notices]
            model = train(data, progress=job.hear, notify=job.notices.append)
            report = report_of(model, self.name)
            if reading and corrections and job.stopped_at is None:
                self._learn_rows(model, reading, corrections, job, insists)
            return Result.of(model, report, job.notices, job.stopped_at)

        self._run(TRAINING, work)

    def _learn_rows(
        self, model: Model, reading: Reading, rows: list[Row], job: Job, insists: bool
    ) -> None:
        gaps = dict.fromkeys(reading.names)  # for columns that were left out at the time
        rows = [gaps | row for row in rows]
        with self.store.as_file(*reading.upload) as old:
            table = open_table(old, read_options(reading.choices))
            learn(model, rows, table, job, insists=insists)
        job.notices[:] = [each for each in job.notices if not each.startswith(f"{table.name}, ")]

    def correct(self, example: Row | Upload, answer: str, *, insists: bool = False) -> None:
        """Learn one more example, while rehearsing all the data."""
        self.check_free()
        assert self.result
        before, model = self.result, formats.from_bytes(self.result.content, self.name)
        reading, old, target = self.reading, self.by_class(), model.targets[0]
        if self.is_stale:
            raise DataError("The data has changed since this model was made. Press Train first.")
        if not (reading or old or model.kept):
            raise DataError(
                "This model came without its data, so one more example would make it forget the "
                'rest. Drop the data that it learnt from on the card "Data" first.'
            )
        known = list(dict.fromkeys([*target.classes, *self.classes]))
        if (place := Vocabulary(known).find(answer)) >= 0:  # "Circle" is no class beside "circle"
            answer = known[int(place)]
        if isinstance(example, dict):
            others = [row for row in self.corrections if not _is_about(row, example)]
            rows = [*others, example | {target.name: answer}]
        insists |= self.question in self._insisted

        def work(job: Job) -> Result:
            if not isinstance(example, dict):
                learn(model, {answer: [as_source(*example)]}, old or None, job, insists=insists)
            elif reading:
                self._learn_rows(model, reading, rows, job, insists)
            else:
                learn(model, rows, None, job, insists=insists)
            return Result.of(model, before.report, job.notices, before.stopped_at)

        def keep() -> None:
            if isinstance(example, dict):
                self._corrections[self.question] = rows
                self._insisted = sorted({*self._insisted, *[self.question] * insists})
            elif old:
                key = key_of(example[1])
                for name in self.classes:  # it may have been filed under the wrong class
                    self.remove_picture(name, key)
                self.add_pictures(answer, [example])

        self._run("Learning the correction", work, keep)

    def _run(
        self, title: str, work: Callable[[Job], Result], keep: Callable[[], None] = lambda: None
    ) -> None:
        """The job belongs to the server, so it goes on when its page is reloaded or closed."""
        self.check_free()
        self.job = job = Job(title)

        async def follow() -> None:
            running = asyncio.create_task(asyncio.to_thread(work, job))
            try:
                while not running.done():
                    self.show()
                    await asyncio.wait([running], timeout=self.frame_seconds)
                self.job, result = None, running.result()
                if job.stopped_at is not None and self._has_better_than(job):
                    self.complain("Stopped. The model stays as it was before.")
                    return
                with self.changing():
                    self.result, self._is_saved = result, False
                    keep()
                    self.adopt_data()
            except WirebrainError as error:
                self.complain(message_of(error))
            except Exception:
                self.complain(UNFORESEEN)
                raise
            finally:
                self.job, job.is_stopped = None, True
                self.show()

        self._task = background_tasks.create(follow())

    def _has_better_than(self, stopped: Job) -> bool:
        """Half a run replaces only a model of other data, while undo can bring that back."""
        if not self.result:
            return False
        is_further = (self.result.stopped_at or 1) > (stopped.stopped_at or 0)
        return self._is_closing or stopped.title != TRAINING or (is_further and not self.is_stale)

    def stop(self) -> None:
        if self.job:
            self.job.is_stopped = True

    async def close(self) -> None:
        self._is_closing = True
        self.stop()
        if self._task:
            await asyncio.wait([self._task])
        await super().close()


def _is_about(correction: Row, example: Row) -> bool:
    return all(correction.get(name) == value for name, value in example.items())
