import random
import re

import numpy as np
import pandas as pd
import pytest
from reference import picture_brain, random_brain

import wirebrain as wb
from wirebrain.draw.outline import outline
from wirebrain.formats.xml.reading import from_xml
from wirebrain.formats.xml.writing import to_xml
from wirebrain.lessons import Letters, Multiplexer

BY_HAND = """<?xml version="1.0" encoding="UTF-8"?>
<brain>
  <notes>
    Première ligne
      indented
  </notes>
  <cluster name="mind">
    <stack name="sums" frozen="true">
      <layer name="in" role="input" names="a, b"/>
      <layer name="three" size="3" activation="linear"><biases>0 0 10</biases></layer>
      <connect from="in" to="three">
        1, 2, 3
        4  5  6
      </connect>
    </stack>
  </cluster>
  <layer name="out" role="output" activation="linear" threshold="100">
    <neuron name="total" bias="0.5">
      <dendrite from="mind/sums/three[2]" weight="2"/>
      <dendrite from="echo" weight="1"/>
      <case values="1 -1" wanted="1"/>
    </neuron>
  </layer>
  <layer name="echo" size="1" activation="linear"/>
  <!-- this closes a loop -->
  <connect from="out" to="echo" weights="-1"/>
</brain>
"""


def read(text):
    return from_xml(text.encode() if isinstance(text, str) else text, "my.xml").brain


def twin_of(brain):
    content = to_xml(wb.Model(brain))
    twin = read(content)
    assert twin.weights.tobytes() == brain.weights.tobytes()
    assert outline(twin) == outline(brain)
    assert to_xml(wb.Model(twin)) == content
    X = np.random.default_rng(0).normal(size=(2, 4, brain.plan.inputs))
    assert twin.run(X).tobytes() == brain.run(X).tobytes()
    return twin


@pytest.mark.parametrize(
    "content",
    [
        BY_HAND.encode(),
        BY_HAND.encode("utf-8-sig"),
        BY_HAND.encode("utf-16"),
        ("\ufeff" + BY_HAND).encode("utf-16-be"),
        BY_HAND.replace("UTF-8", "windows-1252").encode("cp1252"),
        BY_HAND.replace("\n", "\r\n").replace('"true"', "'True'").encode(),
        BY_HAND.replace('"-1"', '"\N{MINUS SIGN}1"').replace("1, 2, 3", "1,2,3").encode(),
    ],
    ids=["plain", "bom", "utf-16", "utf-16-be", "ansi", "crlf", "typed"],
)
def test_a_file_written_by_hand(content):
    brain = read(content)
    assert brain.notes == "Première ligne\n  indented"
    assert brain["mind"].frozen and not brain["out"].frozen
    assert brain["out"].threshold == 100
    assert brain["out"]["total"].cases[0].values.tolist() == [1, -1]
    first = 0.5 + 2 * (10 + 3 * 1 + 6 * 2)
    assert [brain.think([1, 2]).item() for _ in range(2)] == [first, 0]


@pytest.mark.parametrize("timing", ["immediate", "buffered"])
@pytest.mark.parametrize("seed", range(8))
def test_random_wiring_comes_back_bit_for_bit(seed, timing):
    brain = random_brain(seed, timing)
    assert (twin_of(brain).timing, twin_of(brain).seed) == (timing, seed)
    links = re.findall(rb"<(?:connect|dendrite) .*", to_xml(wb.Model(brain)))
    assert links and all(b"delay=" in line for line in links)


@pytest.mark.parametrize("options", [{}, {"stride": 2, "padding": 1, "kind": "mean", "size": 2}])
def test_pictures_come_back(options):
    twin_of(picture_brain(1, **options))


def test_windows_keep_their_place_among_the_weights():
    brain = wb.Brain()
    eye, out = brain.input("eye", shape=(4, 4)), brain.output("out", 2)
    brain.connect(eye, out)
    brain.connect(eye[0], brain.hidden("side/eye", 1)[0])
    brain.connect(brain.convolution("side/edges", eye, 2, bias=False), out)
    assert twin_of(brain).connections[2].source.path == "eye"


def test_awkward_floats_come_back():
    brain = wb.Brain.layered([2, 3], output="step")
    awkward = np.array([0x15AE43FD, 0x80000000, 1, 0x7E7FFFFF], np.uint32).view(np.float32)
    brain.weights = np.resize(awkward, 9)
    assert read(to_xml(wb.Model(brain))).weights.tobytes() == brain.weights.tobytes()


def test_cases_teach_the_same_after_rewiring_and_saving():
    letters, lamps = Letters(), Multiplexer(bias=True).brain
    letters.odd_even = True
    lamps["lamps"].add_cases([[1, 1]], [[0.5, -1]], neurons=[3, 1])
    lamps.connect(lamps.input("late", 1), lamps["lamps"][1])
    for brain in letters.brain, lamps:
        twin = twin_of(brain)
        brain.teach(5), twin.teach(5)
        assert twin.weights.tobytes() == brain.weights.tobytes()
    lamps["lamps"].activation = "gaussian"
    twin_of(lamps)


def test_any_text_survives():
    names = ["", " a ", "1", "0", "<&\"'>", "a]b[", "\0\r\n\t\x85", "\\u0041", "猫\ud800😀"]
    for notes in ["\n  a\n\n \n\tb\r\n ]]> ", " ", "a\n   b\n", "\\u0041"]:
        brain = wb.Brain(notes=notes)
        source, target = brain.input("<a>/[x]", names), brain.output("\\u0041[0]", names)
        brain.connect(source, target, pairs=(range(9), range(8, -1, -1)))
        twin = twin_of(brain)
        assert (twin.notes, twin.outputs[0].names) == (notes, names)


def test_a_trained_model_predicts_the_same():
    x = np.linspace(0, 1, 40)
    table = pd.DataFrame({"x": x, "<é>": ["a&b", "c\x0b"] * 20, "label": x > 0.5})
    table.loc[3, "x"] = np.nan
    model = wb.train(table)
    content = to_xml(model)
    twin = from_xml(content, "my.xml")
    pd.testing.assert_frame_equal(twin.predict(table), model.predict(table), check_exact=True)
    assert twin.summary == model.summary
    assert to_xml(twin) == content
    with pytest.raises(wb.WirebrainError, match=r"line \d+: The <model> is damaged"):
        from_xml(content.replace(b'"encoder": {', b'"encoder": [{'), "my.xml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<brain>", '<brain version="4" new="1">', "line 2: .*version.*upgrade"),
        ("<brain>", '<!DOCTYPE brain [<!ENTITY a "b">]>\n<brain>', "line 2: DTDs"),
        ("<brain>", "<!DOCTYPE brain>\n<brain>", "line 2: DTDs"),
        ("<brain>", "<html>", "line 2: This is not a brain"),
        ("<biases>", "<bias>", 'line 10: .*Did you mean "biases"'),
        ('size="3"', 'sise="3"', 'line 10: .*Did you mean "size"'),
        ('size="3"', 'size="three"', "line 10: size takes whole numbers"),
        ('size="3"', 'size="30000000"', "line 10: A brain can hold"),
        ('size="3"', "", "line 10: <layer> needs size"),
        ('to="three"', 'to="tree"', 'line 11: There is no layer "tree"'),
        ("4  5  6", "4  5", "line 11: This needs 6 numbers"),
        ("4  5  6", "4  5  six", "line 11: 'six' is not a number"),
        ("4  5  6", "4  5  nan", "line 11: .*finite"),
        ("1, 2, 3\n        4  5  6", "1 4\n2 5\n3 6", "line 11: .*a line for each target"),
        ("1, 2, 3\n        4  5  6", "1,5 2,5 3,5", "line 11: .*decimal comma"),
        ('weight="2"', 'weight="0,5"', "line 19: weight takes one number"),
        ("three[2]", "three[3]", "line 19: .*no neuron 3"),
        ("three[2]", "three", "line 19: A dendrite joins two neurons"),
        ('values="1 -1"', 'values="1 -1 1"', "line 21: .*2 dendrites per neuron"),
        ('weights="-1"', 'delay="false"', "line 26: .*close the loop"),
        ("<!-- this closes a loop -->", "oops", "line 25: .*cannot hold the text"),
        ("</neuron>", "", "line 23: This is not valid XML: mismatched"),
        ("UTF-8", "klingon", "line 1: .*encoding"),
    ],
)
def test_a_mistake_is_reported_with_its_line(old, new, message):
    with pytest.raises(wb.WirebrainError, match=f"^my.xml, {message}"):
        read(BY_HAND.replace(old, new))


def test_a_damaged_file_loads_or_is_refused():
    chance = random.Random(0)
    seeds = [BY_HAND, *(to_xml(wb.Model(b)).decode() for b in (picture_brain(0), random_brain(0)))]
    odd = ["", "0", "-1", "2 2", "1e99", "9" * 30, "true", "input", "softmax", "[", "/", "x", "²"]
    loaded = 0
    for _ in range(600):
        pieces = chance.choice(seeds).split('"')
        at = chance.randrange(len(pieces))
        pieces[at] = chance.choice([*odd, *chance.choices(pieces[at % 2 :: 2], k=10)])
        try:
            read('"'.join(pieces))
            loaded += 1
        except wb.WirebrainError as error:
            assert re.match(r"my.xml, line \d+: ", str(error))
    assert 0 < loaded < 300
