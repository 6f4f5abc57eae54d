"""Whole commands, from start to exit, with the kernels already compiled."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Race, Result, best_time
from benchmarks.peers import made_up_rows

WIREBRAIN = [sys.executable, "-m", "wirebrain"]
TRAIN_SCRIPT = """
import pickle, pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X = pd.read_csv("wine.csv")
y = X.pop("target")
model = make_pipeline(SimpleImputer(), StandardScaler(), MLPClassifier())
X_train, X_test, y_train, y_test = train_test_split(X, y)
print(model.fit(X_train, y_train).score(X_test, y_test))
pickle.dump(model.fit(X, y), open("wine.pickle", "wb"))
"""
PREDICT_SCRIPT = """
import pickle, sys, pandas as pd
X = pd.read_csv("wine-test.csv").drop(columns="target")
pd.Series(pickle.load(open("wine.pickle", "rb")).predict(X)).to_csv(sys.stdout)
"""
EPOCHS_SCRIPT = """
import numpy as np, wirebrain as wb
X = np.random.default_rng(0).standard_normal((64000, 54), np.float32)
wb.Brain.layered([54, 128, 128, 7]).train(X, X[:, :7].argmax(1), 40, 128)
"""
TEXT_SCRIPT = """
import pickle, pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
data = pd.read_csv("data")
words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
model = make_pipeline(make_union(words, letters), LogisticRegression(C=20, max_iter=300))
pickle.dump(model.fit(data["text"], data["target"]), open("model.pickle", "wb"))
"""
TRAIN = [*WIREBRAIN, "train", "wine.csv", "-o", "wine.brain"]


def _start(command: list[str], folder: str) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)


def run_command(command: list[str], folder: str) -> float:
    """Returns the peak memory in GB."""
    _, status, usage = os.wait4(_start(command, folder).pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return usage.ru_maxrss / 2**20


def _script(text: str) -> list[str]:
    return [sys.executable, "-c", text]


def on_samples(command: list[str], *before: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        for each in ([*WIREBRAIN, "examples", "."], *before):
            run_command(each, folder)
        return Result(best_time(lambda: run_command(command, folder)))


def four_trainings(together: bool) -> Result:
    command = _script(EPOCHS_SCRIPT)
    run_command(command, ".")
    start = time.perf_counter()
    if together:
        for process in [_start(command, ".") for _ in range(4)]:
            process.wait()
    else:
        for _ in range(4):
            run_command(command, ".")
    return Result(time.perf_counter() - start)


def _write_table(folder: Path, rows: int) -> None:
    from wirebrain.data.tables import write_csv

    X, labels = made_up_rows(rows, 50, 5)
    columns = {f"x{number}": column.round(4) for number, column in enumerate(X.T)}
    with (folder / "data").open("wb") as stream:
        write_csv([columns | {"target": labels}], stream)


def _write_texts(folder: Path, rows: int) -> None:
    """Twelve made-up words of Zipf's frequencies, of which three belong to one of 60 classes."""
    from wirebrain.data.tables import write_csv

    random = np.random.default_rng(0)
    letters = random.choice(list("eeettaaooiinnsshrdlucmfwypvbgk"), (20_000, 9))
    words = np.array(["".join(each[: 2 + k % 7]) for k, each in enumerate(letters)])
    labels = random.integers(60, size=rows)
    chosen = random.zipf(1.3, (rows, 12)) % len(words)
    chosen[:, :3] = 100 + 10 * labels[:, None] + random.integers(30, size=(rows, 3))
    texts = np.array([" ".join(each) for each in words[random.permuted(chosen, axis=1)]])
    with (folder / "data").open("wb") as stream:
        write_csv([{"text": texts, "target": np.char.add("c", labels.astype(str))}], stream)


def _write_categories(folder: Path) -> None:
    from wirebrain.data.tables import write_csv

    codes = np.random.default_rng(0).integers(26, size=(2000, 950))
    columns = {f"c{k}": (each + 97).astype(np.uint32).view("U1") for k, each in enumerate(codes)}
    with (folder / "data").open("wb") as stream:
        write_csv([columns | {"target": codes[0] + codes[1] > 25}], stream)


def _write_photographs(folder: Path, count: int) -> None:
    """Random crops of the two photographs that scikit-learn ships."""
    from PIL import Image
    from sklearn.datasets import load_sample_images

    random, photographs = np.random.default_rng(0), load_sample_images().images
    for number in range(count):
        home, (left, top) = folder / "data" / str(number % 2), random.integers(0, (320, 187))
        home.mkdir(parents=True, exist_ok=True)
        crop = Image.fromarray(photographs[number % 2][top : top + 240, left : left + 320])
        crop.resize((640, 480)).save(home / f"{number}.jpg")


def on_made_up(
    write: Callable[[Path], None], predicting: bool, script: str = "", flags: tuple[str, ...] = ()
) -> Result:
    """One run, with its peak memory."""
    train = (
        _script(script) if script else [*WIREBRAIN, "train", "data", "-o", "model.brain", *flags]
    )
    with tempfile.TemporaryDirectory() as folder:
        # A child inherits its parent's peak, so another process writes the data.
        if not (writer := os.fork()):
            write(Path(folder))
            os._exit(0)
        os.waitpid(writer, 0)
        if predicting:
            run_command([*train, "--seconds", "1"], folder)
        start = time.perf_counter()
        peak = run_command(
            [*WIREBRAIN, "predict", "model.brain", "data"] if predicting else train, folder
        )
        return Result(time.perf_counter() - start, peak)


def _large(
    title: str, write: Callable[[Path], None], predicting: bool = False, *flags: str
) -> Race:
    return Race(
        title, {"Wirebrain": partial(on_made_up, write, predicting, flags=flags)}, "peak GB", False
    )


RACES = {
    "help": Race("`wirebrain --help`", {"Wirebrain": partial(on_samples, [*WIREBRAIN, "--help"])}),
    "train": Race(
        "`wirebrain train` on 143 wines",
        {
            "Wirebrain": partial(on_samples, TRAIN),
            "a pandas and scikit-learn script": partial(on_samples, _script(TRAIN_SCRIPT)),
        },
    ),
    "predict": Race(
        "`wirebrain predict` on 35 wines",
        {
            "Wirebrain": partial(
                on_samples, [*WIREBRAIN, "predict", "wine.brain", "wine-test.csv"], TRAIN
            ),
            "a pickled pipeline": partial(
                on_samples, _script(PREDICT_SCRIPT), _script(TRAIN_SCRIPT)
            ),
        },
    ),
    "four": Race(
        "Four trainings at once",
        {"Wirebrain": partial(four_trainings, True), "in turn": partial(four_trainings, False)},
        one_core_too=False,
    ),
    "million-train": _large(
        "`train` on 1,000,000 rows of 50 columns", partial(_write_table, rows=10**6)
    ),
    "million-predict": _large("`predict` on them", partial(_write_table, rows=10**6), True),
    "texts": Race(
        "`train` on 3,000 short texts in 60 classes",
        {
            name: partial(on_made_up, partial(_write_texts, rows=3000), False, script)
            for name, script in (("Wirebrain", ""), ("TF-IDF in scikit-learn", TEXT_SCRIPT))
        },
        "peak GB",
        False,
    ),
    "many-texts": _large("`train` on 100,000 of them", partial(_write_texts, rows=10**5)),
    "categories": _large("`train` on 950 rows of 2,000 category columns", _write_categories),
    "photographs": _large(
        "A small net on 2,000 JPEGs of 640x480",
        partial(_write_photographs, count=2000),
        False,
        "--pretrained",
        "none",
    ),
}
