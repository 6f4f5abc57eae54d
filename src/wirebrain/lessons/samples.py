"""Real sample data to try the commands on, from the sets that ship with scikit-learn."""

from pathlib import Path
from typing import Any

import numpy as np

from wirebrain.errors import FileError
from wirebrain.files import replacing, write_file

HELD_BACK = 5  # one row in this many goes to the test file
CREDITS = """\
These data sets ship with scikit-learn, whose documentation describes them in full.

digits    Handwritten digits of 8x8 pixels. E. Alpaydin and C. Kaynak, 1998; UCI Machine Learning
          Repository. The folders digits and digits-test hold the same digits as pictures.
wine      The chemistry of wines from three cultivars. M. Forina and others, PARVUS; UCI Machine
          Learning Repository.
diabetes  Ten measurements, and the progress of the disease a year later. B. Efron, T. Hastie,
          I. Johnstone and R. Tibshirani, "Least Angle Regression", 2004.

Each NAME-test holds a fifth of the rows, none of which is in NAME.
"""


def _write_table(path: Path, data: Any, rows: Any) -> None:
    from wirebrain.data.tables import write_csv

    columns = dict(zip(data.feature_names, data.data[rows].T, strict=True))
    names = getattr(data, "target_names", None)
    columns["target"] = data.target[rows] if names is None else names[data.target[rows]]
    with replacing(path) as stream:
        write_csv([columns], stream)


def _write_pictures(folder: Path, digits: Any, rows: Any) -> None:
    from PIL import Image

    for row in rows:
        home = folder / str(digits.target[row])
        home.mkdir(parents=True, exist_ok=True)
        paper = np.rint(255 - digits.images[row] * 255 / 16).astype(np.uint8)
        Image.fromarray(paper).save(home / f"{row:04}.png")


def write_samples(folder: Path) -> list[Path]:
    """Write the samples that `folder` lacks, and return their paths. Nothing is replaced."""
    from sklearn import datasets

    from wirebrain.lessons import write_files

    sets = {
        "digits": datasets.load_digits(),
        "wine": datasets.load_wine(),
        "diabetes": datasets.load_diabetes(scaled=False),
    }
    written = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in sets.items():
            order = np.random.default_rng(0).permutation(len(data.target))
            test, train = np.split(order, [len(order) // HELD_BACK])
            for stem, rows in ((name, train), (f"{name}-test", test)):
                if not (path := folder / f"{stem}.csv").exists():
                    _write_table(path, data, rows)
                    written.append(path)
                if name == "digits" and not (path := folder / stem).exists():
                    _write_pictures(path, data, rows)
                    written.append(path)
    except OSError as error:
        raise FileError(
            f"Cannot write in {folder}: {error.strerror}. Choose another folder."
        ) from error
    if not (path := folder / "CREDITS.txt").exists():
        write_file(path, CREDITS.encode())
    return written + write_files(folder)
