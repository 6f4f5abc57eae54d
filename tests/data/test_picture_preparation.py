import io
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from wirebrain.data.pictures import Preparation, read_labelled
from wirebrain.errors import FileError, OptionError

DRAWING = Preparation("drawing", 28, 28, 1)


def glyph(side=120, pen=6):
    image = Image.new("L", (side, side), 255)
    points = np.array([(0.3, 0.2), (0.7, 0.2), (0.4, 0.8), (0.65, 0.7)]) * side
    ImageDraw.Draw(image).line(points.ravel().tolist(), fill=0, width=pen)
    return image


def cornered(image):
    canvas = Image.new("L", (400, 300), 255)
    canvas.paste(cropped(image))
    return canvas


def cropped(image):
    return image.crop(ImageOps.invert(image).getbbox())


def photographed(image):
    shade = np.linspace(230, 130, 400) * (0.3 + 0.7 * np.asarray(cornered(image)) / 255)
    shade += np.random.default_rng(0).normal(0, 3, shade.shape)
    shade[250:253, 350:353] = shade[20:22, 300:302] = 30
    file = io.BytesIO()
    Image.fromarray(shade.astype(np.uint8)).save(file, "JPEG", quality=50)
    return file.getvalue()


def on_glass(image):
    return Image.merge("LA", [Image.new("L", image.size), ImageOps.invert(image)])


@pytest.mark.parametrize("change", [cornered, cropped, photographed, lambda image: image.reduce(2)])
def test_a_drawing_survives_being_moved_shrunk_or_photographed(change):
    before, after = DRAWING.prepare(glyph()), DRAWING.prepare(change(glyph()))
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.95


@pytest.mark.parametrize(
    "change", [ImageOps.invert, on_glass, lambda i: i.convert("RGB"), lambda i: i.convert("P")]
)
def test_polarity_and_mode_change_nothing(change):
    np.testing.assert_array_equal(DRAWING.prepare(change(glyph())), DRAWING.prepare(glyph()))


def test_a_large_filled_shape_fills_twenty_of_twenty_eight_in_the_middle():
    picture = np.full((50, 90), 255, np.uint8)
    picture[5:45, 5:85] = 0
    expected = np.zeros((28, 28), bool)
    expected[9:19, 4:24] = True
    np.testing.assert_array_equal(DRAWING.prepare(picture)[..., 0] > 100, expected)


def test_a_tiny_glyph_that_covers_most_of_the_border():
    letter = np.zeros((8, 8), np.uint8)
    letter[:, 0] = letter[0] = letter[-1] = letter[4, :6] = 255
    padded = DRAWING.prepare(np.pad(letter, 6))
    for picture in (letter, 255 - letter):
        np.testing.assert_allclose(DRAWING.prepare(picture), padded, atol=1)


@pytest.mark.parametrize("rows", ["#.# ### #.#", "### #.. ### ..# ###", "#.# #.# ### #.# #.#"])
def test_a_bold_glyph_without_a_margin_is_not_taken_for_its_ground(rows):
    cells = np.array([[255 * (cell == "#") for cell in row] for row in rows.split()], np.uint8)
    letter = np.kron(cells, np.ones((6, 6), np.uint8)).repeat([1] * 6 + [2] * 6 + [1] * 6, axis=1)
    assert letter.mean() > 128
    padded = DRAWING.prepare(np.pad(letter, 4))
    for picture in (letter, 255 - letter):
        np.testing.assert_allclose(DRAWING.prepare(picture), padded, atol=1)


def test_a_fine_pen_on_a_large_canvas_stays_strong():
    fine = DRAWING.prepare(glyph(2000, pen=2))
    assert np.count_nonzero(fine > 150) > 40
    assert np.corrcoef(fine.ravel(), DRAWING.prepare(glyph()).ravel())[0, 1] > 0.9


def test_the_dot_of_an_i_is_not_a_speck():
    picture = np.zeros((100, 100), np.uint8)
    picture[40:80, 50:53] = picture[28:31, 50:53] = 255
    inked_rows = DRAWING.prepare(picture).max(axis=(1, 2)) > 60
    assert np.count_nonzero(np.diff(inked_rows)) == 4


@pytest.mark.parametrize(
    "blank",
    [
        np.full((1, 1), 255, np.uint8),
        np.zeros((30, 20), np.uint8),
        np.zeros((64, 64, 4), np.uint8),
        np.linspace(150, 230, 200) + np.random.default_rng(0).normal(0, 4, (200, 200)),
    ],
)
def test_a_blank_is_all_zeros(blank):
    np.testing.assert_array_equal(DRAWING.prepare(blank), np.zeros((28, 28, 1)))


@pytest.mark.parametrize("preparation", [DRAWING, Preparation("photograph", 8, 12, 3)])
@pytest.mark.parametrize("shape", [(1, 9), (28, 28), (50, 41), (8, 12, 3), (9, 9, 4)])
def test_a_stack_gives_the_same_as_one_by_one(preparation, shape):
    rng = np.random.default_rng(0)
    stack = (255 * rng.random((5, *shape)) ** 6).astype(np.uint8)
    one_by_one = [preparation.prepare(picture) for picture in stack]
    np.testing.assert_array_equal(preparation.prepare_stack(stack), one_by_one)


def chosen(picture, **options):
    return read_labelled({"a": [picture], "b": [picture]}, **options).preparation


def scene(height, width, channels):
    coarse = np.random.default_rng(0).integers(0, 256, (6, 6, channels), np.uint8)
    return Image.fromarray(coarse.squeeze()).resize((width, height)).convert("RGB")


def test_kind_size_and_colour_follow_the_pictures():
    shaded = np.pad(np.tile(np.linspace(80, 250, 20, dtype=np.uint8), (20, 1)), 4)
    assert chosen(glyph()) == chosen(photographed(glyph())) == DRAWING
    assert chosen(shaded) == Preparation("photograph", 28, 28, 1)
    assert chosen(scene(480, 640, 3)) == Preparation("photograph", 40, 56, 3)
    assert chosen(scene(64, 64, 1)) == Preparation("photograph", 32, 32, 1)
    assert chosen(scene(10, 18, 1), kind="photograph") == Preparation("photograph", 8, 16, 1)
    assert chosen(glyph(), kind="photograph", size=(6, 9)) == Preparation("photograph", 6, 9, 1)


@pytest.mark.parametrize("options", [{"kind": "photo"}, {"size": 0}, {"size": (1, 2, 3)}])
def test_bad_options(options):
    with pytest.raises(OptionError):
        chosen(glyph(), **options)


def test_json_round_trip():
    preparation = Preparation("photograph", 40, 56, 3)
    assert Preparation.from_json(json.loads(json.dumps(preparation.to_json()))) == preparation


@pytest.mark.parametrize(
    "change",
    [{"kind": []}, {"height": 10**9}, {"width": 2.5}, {"width": True}, {"channels": 2}, {"x": 1}],
)
def test_damaged_json(change):
    with pytest.raises(FileError, match="damaged"):
        Preparation.from_json(DRAWING.to_json() | change)
