from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import wirebrain as wb
from wirebrain.data.pictures import Preparation, read_labelled

DRAWING = Preparation("drawing", 28, 28)
Y, X = np.mgrid[:120, :120]
INSET = np.minimum(np.minimum(X, 119 - X), np.minimum(Y, 119 - Y))


def zigzag():
    picture = Image.new("L", (120, 120), 255)
    ImageDraw.Draw(picture).line([40, 30, 80, 34, 45, 90, 82, 84], 0, 4)
    return np.asarray(picture)


def alike(a, b):
    return np.corrcoef(DRAWING.prepare(a).ravel(), DRAWING.prepare(b).ravel())[0, 1]


PAPERS = {
    "ruled": np.where(Y % 25 == 7, 170, 255),
    "ruled in black": np.where(Y % 25 == 7, 0, 255),
    "ruled askew": np.where((Y + 0.06 * X) % 25 < 2, 130, 255),
    "squared": np.where((Y % 12 == 5) | (X % 12 == 3), 160, 255),
    "box at the edge": np.where(INSET < 2, 0, 255),
    "box": np.where(INSET == 8, 0, 255),
    "scanner's edge": np.where(X > 116, 40, 255),
    "table round a corner": np.where((X > 108) | (Y < 6), 15, 255),
    "shadow": np.where(X > 62, 175, 255),
    "deep shadow over rules": np.where(X + Y > 125, 0.5, 1) * np.where(Y % 25 == 7, 180, 255),
}


@pytest.mark.parametrize("paper", PAPERS)
@pytest.mark.parametrize("is_chalk", [False, True])
def test_the_paper_makes_no_difference(paper, is_chalk):
    picture = np.uint8(zigzag() / 255 * PAPERS[paper])
    assert alike(255 - picture if is_chalk else picture, zigzag()) > 0.97
    assert read_labelled({"z": [picture], "s": [picture[::-1]]}).preparation.kind == "drawing"


def test_empty_ruled_paper_is_blank():
    assert not DRAWING.prepare(np.uint8(PAPERS["ruled"])).any()


def typed(letter, font):
    picture, fonts = Image.new("L", (220, 220), 255), Path(matplotlib.get_data_path(), "fonts/ttf")
    ImageDraw.Draw(picture).text((30, 30), letter, 0, ImageFont.truetype(fonts / font, 110))
    rows, columns = np.nonzero(np.asarray(picture) < 128)
    return np.asarray(picture)[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "DejaVuSerif.ttf"])
@pytest.mark.parametrize("letter", "li=-!EFHLTPDZ4+#Ξ□●")
def test_a_tight_crop_keeps_all_its_strokes(letter, font):
    tight = typed(letter, font)
    assert alike(tight, np.pad(tight, 40, constant_values=255)) > 0.85


def test_a_drawn_box_round_a_mark_is_part_of_the_drawing():
    picture = np.uint8(np.where((INSET >= 10) & (INSET < 14), 0, zigzag()))
    assert alike(picture, np.pad(picture, 100, constant_values=255)) > 0.97


def test_a_model_from_before_goes_on_seeing_lines_as_ink():
    stored = {"kind": "drawing", "height": 28, "width": 28, "channels": 1}
    before, boxed = Preparation.from_json(stored), np.uint8(zigzag() / 255 * PAPERS["box"])
    assert np.corrcoef(before.prepare(boxed).ravel(), before.prepare(zigzag()).ravel())[0, 1] < 0.5
    assert Preparation.from_json(before.to_json()) == before


def stroke(colour, seed, is_ring=False):
    random, picture = np.random.default_rng(seed), Image.new("RGB", (100, 80), (240, 238, 230))
    pen, ends = ImageDraw.Draw(picture), [*random.uniform(10, 30, 2), *random.uniform(50, 70, 2)]
    pen.ellipse(ends, None, colour, 4) if is_ring else pen.line(ends, colour, 4)
    return picture


def test_classes_that_differ_only_in_colour_are_learnt():
    colours = ["red", "green", "blue", "gold", "black"]
    model = wb.train(
        {c: [stroke(c, seed) for seed in range(8)] for c in colours}, epochs=60, notify=len
    )
    assert model.predict([stroke(c, 99) for c in colours])["prediction"].tolist() == colours


def test_pens_picked_at_random_are_ignored():
    pens = ["red", "green", "blue"] * 3
    shapes = {str(ring): [stroke(c, k, ring) for k, c in enumerate(pens)] for ring in (0, 1)}
    assert read_labelled(shapes).preparation == DRAWING


def test_a_hairline_is_a_drawing():
    dash = np.full((300, 300), 255, np.uint8)
    dash[150, 20:280] = 0
    assert read_labelled({"-": [dash], "|": [dash.T]}).preparation == DRAWING
