import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from reference import picture_brain, random_brain

import wirebrain as wb
from wirebrain.draw.diagram import to_png, to_svg
from wirebrain.draw.layout import CAPTION, arrange
from wirebrain.draw.outline import outline
from wirebrain.draw.palette import NEGATIVE, POSITIVE


def looped():
    brain = wb.Brain()
    source, out = brain.input("in", ["<b>&", "$x^$\0猫"]), brain.output("mind/act/out", 1)
    brain.connect(source, out, weights=[2, -0.5])
    brain.connect(out, out, weights=1)
    out.frozen = True
    return brain


def elements(brain, tag):
    return list(ElementTree.fromstring(to_svg(brain)).iterfind(f"{{*}}{tag}"))


def test_a_line_shows_sign_size_and_delay():
    lines = {path[0].text: path.attrib for path in elements(looped(), "path") if len(path)}
    assert [line["stroke"] for line in lines.values()] == [NEGATIVE, POSITIVE, POSITIVE]
    widths = [float(lines[hint]["stroke-width"]) for hint in ("-0.5", "1, delayed", "2")]
    assert widths[0] < widths[1] < widths[2]
    assert [hint for hint in lines if "stroke-dasharray" in lines[hint]] == ["1, delayed"]


def test_names_stay_text():
    texts = {text.text for text in elements(looped(), "text")}
    assert {"<b>&", "$x^$\\x00猫", "mind", "act", "tanh, output, frozen"} <= texts


def test_the_png_is_the_same_picture_at_twice_the_size():
    picture = Image.open(io.BytesIO(to_png(looped())))
    width = int(ElementTree.fromstring(to_svg(looped())).get("width"))
    assert picture.width == pytest.approx(2 * width, abs=2)
    red, _, blue = np.asarray(picture.convert("RGB"), int).T
    assert (blue - red > 100).any() and (red - blue > 50).any()


def test_large_layers_and_windows_are_folded():
    brain = wb.Brain.layered([784, 128, 10])
    assert len(elements(brain, "*")) < 50
    assert {"784", "100,352 weights"} <= {text.text for text in elements(brain, "text")}
    assert "3x3 convolution" in to_svg(picture_brain(0))
    assert "empty" in to_svg(wb.Brain())


@pytest.mark.parametrize("seed", range(10))
def test_layers_never_overlap(seed):
    brain = random_brain(seed)
    links = list(dict.fromkeys((each.source, each.target) for each in brain.connections))
    for a, b in combinations(arrange(brain.layers, links).places(), 2):
        upper, lower = sorted((a, b), key=lambda place: place.top)
        assert abs(a.x - b.x) > a.reach + b.reach or upper.top + upper.height < lower.top - CAPTION
    assert len(elements(brain, "path")) > len(links)


def test_the_outline_says_what_is_delayed():
    assert outline(looped()).splitlines() == [
        "Brain: 2 layers, 3 neurons, 4 weights, immediate timing",
        '├─ in: 2 input neurons ("<b>&", "$x^$\\x00猫")',
        "└─ mind (cluster)",
        "   └─ act (stack)",
        "      └─ out: 1 output neuron, tanh, frozen",
        "         ├─ from in: 2 dendrites",
        "         └─ from mind/act/out: 1 dendrite, delayed",
    ]
