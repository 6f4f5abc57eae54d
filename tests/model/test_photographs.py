import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from photographs import jpeg, view, whole, write_views
from PIL import Image

import wirebrain as wb
from wirebrain import formats
from wirebrain.data.pretrained import Network
from wirebrain.errors import FileError, OptionError
from wirebrain.formats.brain_file import checksum_of
from wirebrain.formats.exporting import onnx_inputs
from wirebrain.model.kinds.pictures.bursts import bursts
from wirebrain.model.tuning import tune
from wirebrain.report import report_page

FRESH = [view(subject, seed) for subject in ("flower", "temple") for seed in (50, 51)]
TRUTH = ["flower", "flower", "temple", "temple"]
NOISE = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    return write_views(tmp_path_factory.mktemp("views"))


@pytest.fixture(scope="module")
def model(views):
    return wb.train(views, keep=6, notify=len)


def is_pretrained(model):
    return "DINOv2" in model.encoder.about


def test_a_handful_of_photographs_is_enough(model):
    answers = model.predict(FRESH)
    assert is_pretrained(model) and answers["prediction"].tolist() == TRUTH
    assert answers["confidence"].min() > 0.8
    assert (model.summary.scores[0].value, model.summary.scores[0].rows) == (1, 12)


def test_pictures_unlike_any_class_get_low_confidence_and_one_notice(model):
    notices = []
    strange = [NOISE, np.zeros((90, 90)), Image.new("RGB", (9, 9), "orange")]
    answers = model.predict(
        [*strange, b"junk", FRESH[0]], min_confidence=0.6, probabilities=True, notify=notices.append
    )
    assert answers["prediction"].isna().tolist() == [True] * 4 + [False]
    np.testing.assert_allclose(
        answers.filter(like="probability").sum(axis=1), [1, 1, 1, 0, 1], atol=1e-6
    )
    assert [each.endswith('"picture 1", "picture 2", "picture 3".') for each in notices] == [
        False,
        True,
    ]


def test_a_picture_gets_the_same_answer_in_any_company_and_from_any_copy(model):
    alone = model.predict(FRESH[:1])["confidence"][0]
    saved = formats.from_bytes(formats.to_bytes(model, "m.brain"), "m")
    for each in (model, saved, pickle.loads(pickle.dumps(model))):
        assert each.predict(np.stack(FRESH))["confidence"][0] == pytest.approx(alone, rel=1e-6)


def test_new_classes_and_corrections_look_only_at_the_new_pictures(model, views, monkeypatch):
    model, calls, features = pickle.loads(pickle.dumps(model)), [], Network.features
    monkeypatch.setattr(Network, "features", lambda *each: calls.append(1) or features(*each))
    model.learn({"lake": [view("lake", seed) for seed in range(3)]}, views, notify=len)
    model.learn({"temple": [NOISE]}, notify=len)
    assert len(calls) <= 4
    answers = model.predict([*FRESH, view("lake", 9), NOISE])
    assert answers["prediction"].tolist() == [*TRUTH, "lake", "temple"]
    assert answers["confidence"].min() > 0.45


def test_tuning_searches_the_head(tmp_path):
    found = tune(write_views(tmp_path, seeds=range(12)), trials=4, notify=len)
    assert (
        len(found.leaderboard) == 4 and found.model.predict(FRESH)["prediction"].tolist() == TRUTH
    )


def test_onnx_holds_the_network_and_answers_alike(model, monkeypatch):
    monkeypatch.setitem(os.environ, "ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    content, pictures = formats.to_bytes(model, "m.onnx"), [*FRESH, view("lake", 0), NOISE]
    session = onnxruntime.InferenceSession(content)
    labels, chances = session.run(None, onnx_inputs(model, pictures))
    expected = model.predict(pictures, probabilities=True, notify=len)
    assert labels.tolist() == expected["prediction"].tolist()
    np.testing.assert_allclose(chances, expected.filter(like="probability"), atol=2e-3)
    assert (
        len(content) < 25e6
        and "Apache" in session.get_modelmeta().custom_metadata_map["pretrained"]
    )


@pytest.mark.parametrize("name", ["m.h", "m.xml"])
def test_an_export_with_no_room_for_the_network_says_what_to_do(model, views, name):
    with pytest.raises(OptionError, match="pretrained='none'"):
        formats.to_bytes(model, name)
    assert formats.to_bytes(wb.train(views, pretrained="none", epochs=1, notify=len), name)


@pytest.mark.parametrize("option", [{"size": 24}, {"filters": (4,)}, {"warp": 0}, {"mirror": True}])
def test_a_setting_of_the_small_net_asks_for_one(views, option):
    assert not is_pretrained(wb.train(views, epochs=1, notify=len, **option))
    with pytest.raises(OptionError, match="Choose one"):
        wb.train(views, pretrained=views, **option)


def test_the_report_shows_mistaken_photographs(model):
    evaluation = model.evaluate({"flower": [FRESH[2]], "temple": [FRESH[3]]})
    assert report_page(model, evaluation, "views").count('<figure><img src="data:image/png') == 1


def test_a_small_net_wins_where_the_network_is_blind():
    """The network was trained to ignore changes of light."""

    def lit(seed, gain):
        picture = np.asarray(view("lake", seed, 96)) * 1.0
        return np.uint8(np.clip(picture - picture.mean((0, 1)) + 128 + gain, 0, 255))

    notices = []
    pictures = {
        "cool": [lit(k, (-3, 0, 3)) for k in range(24)],
        "warm": [lit(k + 24, (3, 0, -3)) for k in range(24)],
    }
    model = wb.train(pictures, notify=notices.append)
    assert not is_pretrained(model) and model.summary.scores[0].value > 0.9
    assert "a small net from nothing is tried" in notices[0]


def test_tiny_pictures_get_the_network_only_where_it_does_better():
    random = np.random.default_rng(0)
    plain = {
        name: list(random.integers(low, low + 60, (15, 20, 20, 3), np.uint8))
        for name, low in (("dim", 20), ("bright", 170))
    }
    assert not is_pretrained(wb.train(plain, pictures="photograph"))
    tiny = {
        name: [view(name, seed, 64) for seed in range(20)] for name in ("flower", "temple", "lake")
    }
    assert is_pretrained(wb.train(tiny, epochs=2, batch_size=8, notify=len))


def film(subject, seed, frames=8):
    """A view that drifts by a pixel a frame."""
    scene = view(subject, seed, 200)
    return [jpeg(scene.crop((k, k, 180 + k, 180 + k))) for k in range(frames)]


def test_frames_of_a_film_do_not_flatter_the_score():
    """Both classes show the same flower, so only recalling a burst could tell them apart."""
    pictures = {
        name: [frame for seed in seeds for frame in film("flower", seed)]
        for name, seeds in (("a", range(10)), ("b", range(10, 20)))
    }
    notices = []
    (score,) = wb.train(pictures, notify=notices.append).summary.scores
    assert "small net from nothing is tried" in notices[0]
    assert score.how.endswith("in whole bursts") and score.value < 0.8
    model = wb.train(old := {"a": [view("flower", 20)], "b": [view("flower", 21)]}, notify=len)
    assert model.learn(pictures, old, notify=len).after[0].value < 0.8


def test_copies_of_learnt_pictures_are_not_scored(tmp_path):
    write_views(tmp_path / "train")
    write_views(tmp_path / "test", seeds=range(4, 7))
    notices = []
    assert wb.train(tmp_path, notify=notices.append).summary.scores[0].rows == 2
    assert any(each.startswith('4 pictures in "test" also') for each in notices)


def test_one_burst_a_class_gives_no_score_but_a_model(tmp_path):
    for name in ("flower", "temple"):
        (tmp_path / name).mkdir()
        for seed in range(6):
            view(name, seed).save(tmp_path / name / f"burst-a1-{seed:03}.jpg")
    notices = []
    model = wb.train(tmp_path, notify=notices.append)
    assert not model.summary.scores and "more than one burst" in notices[0]
    assert model.predict(FRESH)["prediction"].tolist() == TRUTH


def test_separate_pictures_are_no_bursts():
    random, labels = np.random.default_rng(0), np.arange(200) % 2
    # As from a fixed camera over a conveyor: all much alike, and the classes close.
    features = (
        1 + 0.05 * labels[:, None] * random.normal(size=50) + 0.1 * random.normal(size=(200, 50))
    )
    assert bursts([f"{k}.jpg" for k in range(200)], labels, features) is None


def refilled(network, **changes):
    """The committed file of format 3, which is stored without its 22 MB network."""
    content = (Path(__file__).parents[1] / "formats/saved/pretrained.headless").read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    description = json.loads(header["__metadata__"]["wirebrain"])
    arrays = safetensors.numpy.load(content) | {
        f"encoder.{name}": array for name, array in (network.arrays | changes).items()
    }
    description["checksum"] = checksum_of(description, arrays)
    return formats.from_bytes(
        safetensors.numpy.save(arrays, {"wirebrain": json.dumps(description)}), "m"
    )


def test_a_saved_model_opens_whole(model):
    answers = refilled(model.encoder.inputs.network).predict(
        [whole("flower"), whole("lake")], notify=len
    )
    assert answers["prediction"].tolist() == ["flower", "temple"]
    assert answers["confidence"].tolist() == pytest.approx([0.991, 0.504], abs=0.01)


@pytest.mark.parametrize("name", ["expand.weights", "positions", "centre", "prototypes"])
def test_arrays_of_the_wrong_size_never_reach_a_kernel(model, name):
    short = np.ascontiguousarray(model.encoder.to_arrays()[name][..., :-1])
    with pytest.raises(FileError, match="damaged"):
        refilled(model.encoder.inputs.network, **{name: short})
