"""Pictures as they are handed round: in zip files, split into parts, or listed in a table."""

import io
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw

import wirebrain as wb
from wirebrain.data.pictures import open_picture, read_labelled
from wirebrain.errors import DataError
from wirebrain.model.kinds import read_training_data


def draw(path, shape, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.new("L", (48, 48), 255)
    pen = ImageDraw.Draw(image)
    (pen.rectangle if shape == "box" else pen.ellipse)((4, 4, 20 + size, 40 - size), width=2)
    image.save(path)


def fill(folder, count, first=0):
    for shape in "box", "ring":
        for k in range(first, first + count):
            draw(folder / shape / f"{k}.png", shape, k)


def classes_and_count(source, **options):
    data = read_training_data(source, **options)
    return data.targets[0].classes, len(data.batch)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_zip_reads_as_its_folder(tmp_path, is_wrapped):
    fill(folder := tmp_path / "all" / "shapes", 3)
    (folder / "box").rename(folder / "Kästen")
    packed = shutil.make_archive(tmp_path / "a", "zip", folder.parent if is_wrapped else folder)
    one, other = read_labelled(folder), read_labelled(packed)
    assert one.classes == other.classes == ("Kästen", "ring")
    assert_array_equal(one.pixels, other.pixels)
    assert other.files[-1] == f"{packed}/{'shapes/' * is_wrapped}ring/2.png"


@pytest.mark.parametrize(
    ("learnt", "scored"), [("train", "test"), ("seg_train", "Validation"), ("viele", "wenige")]
)
def test_parts_are_learnt_and_scored(tmp_path, learnt, scored):
    fill(tmp_path / learnt, 8)
    fill(tmp_path / scored, 3, first=8)
    model = wb.train(tmp_path, epochs=10, ensemble=1, notify=lambda _: None)
    score = model.summary.scores[0]
    assert (model.targets[0].classes, model.summary.rows) == (("box", "ring"), 16)
    assert (score.how, score.rows) == (f'pictures in "{scored}"', 6)
    assert score.value == model.evaluate(tmp_path / scored)["accuracy"]
    assert model.evaluate(tmp_path, notify=lambda _: None)["rows"] == 6


@pytest.mark.parametrize(
    ("inner", "more"), [(("train", "test"), 2), (("day1", "day2"), 2), (("indoor", "outdoor"), 0)]
)
def test_classes_with_subfolders_stay_classes(tmp_path, inner, more):
    for shape, count in ("box", 2), ("ring", 2 + more):
        for name, k in ((name, k) for name in inner for k in range(count)):
            draw(tmp_path / shape / name / f"{k}.png", shape, k)
    assert classes_and_count(tmp_path) == (("box", "ring"), 8 + 2 * more)


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("filename,label", "{}.png"),
        ("id,shape", "{}"),
        ("path,shape", "images\\{}.png"),
        ("", "{}.png"),
    ],
)
def test_a_table_gives_the_classes(tmp_path, header, cell):
    shapes = ["ring", "box", "box", "ring", "ring", "box"]
    for k, shape in enumerate(shapes):
        draw(tmp_path / "set" / "images" / f"{10 - k}.png", shape, k)
    lines = [f"{cell.format(10 - k)},{shape}" for k, shape in enumerate(shapes)]
    (table := tmp_path / "set" / "labels.csv").write_text("\n".join([header, *lines]).strip())
    packed = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "set")
    for source in table, table.parent, packed:
        data = read_training_data(source)
        assert [data.targets[0].classes[int(k)] for k in data.batch.truth[:, 0]] == shapes
    model = wb.train(table, epochs=40, ensemble=1, notify=lambda _: None)
    answers = model.predict(table)
    assert answers["file"].tolist() == [cell.format(10 - k) for k in range(6)]
    assert answers["prediction"].tolist() == shapes


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_a_list_is_one_however_its_lines_end(tmp_path, end):
    for k in range(8):
        draw(tmp_path / f"{k}.png", ("box", "ring")[k % 2], k)
    rows = [f"{k}.png,{('box', 'ring')[k % 2]}" for k in range(8)]
    (tmp_path / "labels.csv").write_bytes(end.join(["file,label", *rows]).encode())
    assert read_training_data(tmp_path / "labels.csv").noun == "picture"


def test_a_list_with_more_columns_or_without_its_pictures(tmp_path):
    rows = [f"{k}.png,{k * 7 % 5 + 0.5},{('box', 'ring')[k % 2]}" for k in range(8)]
    (tmp_path / "wide.csv").write_text("\n".join(["file,age,shape", *rows]))
    for k in range(8):
        draw(tmp_path / "images" / f"{k}.png", ("box", "ring")[k % 2], k)
    assert read_training_data(tmp_path, target="shape").noun == "picture"
    wide = read_training_data(tmp_path / "wide.csv", target="shape")
    assert wide.noun == "row" and '"file" names pictures, which are not' in wide.notices[-1]
    (tmp_path / "lost.csv").write_text("file,label\na.png,box\nb.png,ring\n")
    with pytest.raises(DataError, match=r'"a\.png", but they are not beside it'):
        read_training_data(tmp_path / "lost.csv")


RAMP = (np.arange(24 * 40).reshape(24, 40) // 4).astype(np.uint8)


def test_a_tiff_on_its_side(tmp_path):
    Image.fromarray(np.rot90(RAMP)).save(tmp_path / "a.tif", tiffinfo={274: 6})
    for source in tmp_path / "a.tif", (tmp_path / "a.tif").read_bytes():
        assert_array_equal(open_picture(source), RAMP)


@pytest.mark.parametrize("white", [4095, 65535])
@pytest.mark.parametrize("form", ["TIFF", "PNG"])
def test_deep_pictures(white, form):
    levels, file = np.rint(RAMP * (white / 255)).astype(np.uint16), io.BytesIO()
    Image.fromarray(levels).save(file, form)
    assert_array_equal(open_picture(file.getvalue()), RAMP)
    assert_array_equal(open_picture(levels), RAMP)


def test_avif_and_mpo(tmp_path):
    image = Image.fromarray(RAMP).convert("RGB")
    for name in "one", "two":
        (tmp_path / name).mkdir()
        image.save(tmp_path / name / "a.avif", quality=95)
        image.save(tmp_path / name / "b.mpo", save_all=True, append_images=[image.rotate(180)])
    assert len(read_labelled(tmp_path).pixels) == 4
    for path in (tmp_path / "one").iterdir():
        assert abs(np.asarray(open_picture(path).convert("L"), int) - RAMP).mean() < 2
