import gzip
import struct
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from wirebrain.data.pictures import Preparation, holds_pictures, read_labelled, read_unlabelled
from wirebrain.errors import DataError, FileError, WirebrainError

AS_IS = Preparation("photograph", 8, 8, 1)
STACK = np.random.default_rng(0).integers(0, 256, (4, 8, 8), np.uint8)


def put(folder, *names):
    for level, name in enumerate(names, 1):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), level).save(folder / name)


def idx(array, shape=None):
    shape = shape or array.shape
    return struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + array.tobytes()


@pytest.fixture
def idx_file(tmp_path):
    (tmp_path / "a-labels-idx1-ubyte").write_bytes(idx(np.array([10, 2, 2, 63], np.uint8)))
    path = tmp_path / "a-images-idx3-ubyte.gz"
    path.write_bytes(gzip.compress(idx(STACK)))
    return path


def test_a_folder_as_people_keep_it(tmp_path):
    put(tmp_path, "10/a.png", "2/deep/er/b.PNG", "63/c.bmp", "loose.png", ".cache/d.png")
    for stray in (".DS_Store", "2/Thumbs.db", "2/notes.txt", "2/._b.png", "10/broken.jpg"):
        (tmp_path / stray).write_text("not a picture")
    (tmp_path / "63" / "up").symlink_to(tmp_path)
    found = read_labelled(tmp_path)
    assert found.classes == ("2", "10", "63")
    assert found.labels.tolist() == [0, 1, 2]
    assert found.pixels[:, 0, 0, 0].tolist() == [2, 1, 3]
    loose, broken = found.notices
    assert "loose.png" in loose and "broken.jpg" in broken


def test_known_classes_keep_their_indices(tmp_path):
    put(tmp_path, "b/1.png")
    found = read_labelled(tmp_path, preparation=AS_IS, classes=("z", "c"))
    assert (found.classes, found.labels.tolist()) == (("z", "c", "b"), [2])


def test_single_empty_and_unreadable_classes(tmp_path):
    put(tmp_path, "cats/1.png")
    with pytest.raises(DataError, match='one class, "cats"'):
        read_labelled(tmp_path)
    with pytest.raises(DataError, match="no subfolders"):
        read_labelled(tmp_path / "cats")
    (tmp_path / "dogs").mkdir()
    with pytest.raises(DataError, match='no pictures in the class "dogs"'):
        read_labelled(tmp_path)
    (tmp_path / "dogs" / "rex.heic").write_text("?")
    with pytest.raises(DataError, match=r'"dogs" can be read.*rex\.heic'):
        read_labelled(tmp_path)


def test_a_damaged_picture_keeps_its_row(tmp_path):
    put(tmp_path, "c.png", "a/z.png")
    (tmp_path / "b.png").write_text("?")
    (batch,) = read_unlabelled(tmp_path, Preparation("drawing", 28, 28, 1))
    assert batch.files == tuple(str(tmp_path / name) for name in ("a/z.png", "b.png", "c.png"))
    assert batch.readable.tolist() == batch.blank.tolist() == [True, False, True]
    assert "b.png" in batch.notices[0]


def test_nothing_to_predict(tmp_path):
    with pytest.raises(DataError, match="no pictures"):
        list(read_unlabelled(tmp_path, AS_IS))
    with pytest.raises(FileError, match="no file or folder"):
        list(read_unlabelled(tmp_path / "gone.png", AS_IS))


def test_every_kind_of_source_gives_the_same_pixels(idx_file):
    images = [Image.fromarray(one) for one in STACK]
    for source in (idx_file, [str(idx_file)], STACK, STACK / 255, list(STACK), images):
        pixels = np.concatenate([batch.pixels for batch in read_unlabelled(source, AS_IS)])
        np.testing.assert_array_equal(pixels[..., 0], STACK)


def test_idx_arrays_and_lists_with_labels(idx_file):
    given = [10, 2, 2, 63]
    for source, labels in ((idx_file, None), (STACK, given), (list(STACK), given)):
        found = read_labelled(source, labels=labels)
        assert (found.classes, found.labels.tolist()) == (("2", "10", "63"), [1, 0, 0, 2])
        np.testing.assert_array_equal(found.pixels[..., 0], STACK)


def test_labels_must_match(idx_file):
    with pytest.raises(DataError, match="4 pictures"):
        read_labelled(STACK, labels=[1, 2])
    idx_file.write_bytes(idx(STACK[:3]))
    with pytest.raises(FileError, match="4 labels, but there are 3 pictures"):
        read_labelled(idx_file)
    with pytest.raises(FileError, match="No labels"):
        read_labelled(idx_file.rename(idx_file.with_name("digits")))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (idx(STACK, (2**32 - 1,) * 3), "less than"),
        (gzip.compress(idx(STACK, (10**6, 28, 28))), "less than"),
        (gzip.compress(idx(STACK) + bytes(10**6)), "more than"),
    ],
    ids=["huge header", "huge gzipped header", "gzip bomb"],
)
def test_idx_counts_are_checked(idx_file, content, complaint):
    idx_file.write_bytes(content)
    with pytest.raises(FileError, match=complaint):
        list(read_unlabelled(idx_file, AS_IS))


def test_fuzzed_idx_is_read_whole_or_refused(idx_file):
    rng = np.random.default_rng(0)
    refused = 0
    for trial in range(300):
        content = bytearray(gzip.compress(idx(STACK), mtime=0) if trial % 2 else idx(STACK))
        content[rng.integers(24 if trial % 3 else len(content))] = rng.integers(256)
        idx_file.write_bytes(content[: rng.integers(len(content))] if trial % 5 == 0 else content)
        try:
            assert read_labelled(idx_file, preparation=AS_IS).pixels.shape == (4, 8, 8, 1)
        except WirebrainError:
            refused += 1
    assert 100 < refused < 300


def test_holds_pictures(tmp_path, idx_file):
    table = tmp_path / "table.csv.gz"
    table.write_bytes(gzip.compress(b"a,b\n1,2\n"))
    image = Image.new("L", (2, 2))
    assert not holds_pictures(tmp_path)
    (tmp_path / "empty").mkdir()
    for source in (
        tmp_path / "empty",
        "a.JPG",
        idx_file,
        image,
        [image, "a.png"],
        {"a": [image], "b": []},
    ):
        assert holds_pictures(source)
    for source in (table, "gone.csv", [], [[1, 2]], {"a": [1]}, {"a": ["x" * 999]}, STACK[0], None):
        assert not holds_pictures(source)


def test_pillow_is_imported_only_when_needed():
    code = "import sys, wirebrain.data.pictures as p; p.holds_pictures([1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in modules and "PIL" not in modules


def test_drawings_of_mixed_sizes_keep_their_order_and_their_pixels():
    rng = np.random.default_rng(0)
    sides = [20, 200, 28, 20, 130, 28, 20]
    pictures = [(255 * rng.random((side, side)) ** 9).astype(np.uint8) for side in sides]
    read = read_labelled(pictures, labels=sides, kind="drawing")
    np.testing.assert_array_equal(read.pixels, [read.preparation.prepare(p) for p in pictures])
