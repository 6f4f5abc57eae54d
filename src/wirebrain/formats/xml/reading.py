"""Building a brain from its XML file, through the same calls as a Python program would make."""

import json
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wirebrain.brain import Brain, Layer, Neuron, checks
from wirebrain.brain.records import ROLES
from wirebrain.engine.plan import WAVY
from wirebrain.errors import NotFoundError, WirebrainError, WiringError, counted, suggestion
from wirebrain.formats.xml import spelling
from wirebrain.formats.xml.elements import Element, parse
from wirebrain.formats.xml.spelling import MOST_LAYERS
from wirebrain.model.model import Model


def from_xml(content: bytes, name: str) -> Model:
    """The model in a file's content. Messages call the file `name`."""
    root = parse(content, name)
    brain = _Builder(root).build()
    extras = root.only("model")
    return _with_extras(brain, extras) if extras else Model(brain)


class _Part(NamedTuple):
    """A layer or a connection, with the cluster and stack around it, as "" or "a/" or "a/b/"."""

    element: Element
    scope: str
    frozen: bool = False
    owner: tuple[str, int] | None = None  # the neuron that a dendrite is written in


class _Builder:
    def __init__(self, root: Element) -> None:
        notes = root.only("notes")
        with root.blamed():
            self._brain = Brain(
                root.word("timing", "immediate"),
                root.whole("seed", 0),
                notes=spelling.read_notes(notes.text) if notes else "",
            )
        self._parts: list[_Part] = []
        self._paths: set[str] = set()
        self._waiting: deque[_Part] = deque()
        self._ends: dict[tuple[str, str, str], Layer | Neuron | None] = {}
        self._gather(root, "", False)

    def _gather(self, group: Element, scope: str, frozen: bool) -> None:
        for element in group.children:
            if element.tag in ("connect", "dendrite"):
                self._parts.append(_Part(element, scope))
            elif element.tag in ("cluster", "stack"):
                inner = f"{scope}{element.name()}/"
                self._gather(element, inner, element.flag("frozen", frozen))
            elif element.tag not in ("notes", "model"):
                self._parts.append(_Part(element, scope, element.flag("frozen", frozen)))
                self._paths.add(scope + element.name())
                if len(self._paths) > MOST_LAYERS:
                    raise element.mistake(f"The limit is {MOST_LAYERS:,} layers.")

    def build(self) -> Brain:
        made: list[tuple[Element, Layer]] = []
        for part in self._parts:
            element = part.element
            if element.tag in ("connect", "dendrite"):
                self._waiting.append(part)
                continue
            with element.blamed():
                layer = self._layer(part) if element.tag == "layer" else self._window(part)
                layer.frozen, layer.multiplies = part.frozen, element.flag("multiplies", False)
                if "threshold" in element:
                    layer.threshold = element.number("threshold")
            if biases := element.only("biases"):
                with biases.blamed():
                    layer.biases = biases.table("biases", layer.biases.shape)
            made.append((element, layer))
        self._connect_waiting()
        for element, layer in made:
            _finish_layer(element, layer)
        return self._brain

    def _layer(self, part: _Part) -> Layer:
        element, brain = part.element, self._brain
        path, neurons = part.scope + element.name(), _neurons(element)
        role = checks.choice(element.word("role", "hidden"), "role", ROLES)
        if role == "input":
            if "activation" in element or element.flag("bias", False):
                raise element.mistake("An input layer can have no activation and no bias.")
            shape = element.wholes("shape") if "shape" in element else None
            layer = brain.input(path, neurons, shape=shape)
        elif neurons is None or "shape" in element:
            raise element.mistake('Only a layer with role="input" can have a shape.')
        else:
            activation = element.word("activation", "tanh")
            if checks.activation_named(activation) in WAVY:
                activation = "linear"  # until its cases, which a wavy layer refuses, are stored
            add = brain.hidden if role == "hidden" else brain.output
            layer = add(path, neurons, activation, element.flag("bias", True))
        listed = element.all("neuron")
        if listed and len(listed) != len(layer):
            raise element.mistake(
                f"The layer has {counted(len(layer), 'neuron')} but lists {len(listed)}. "
                "List them all, or none."
            )
        for index, neuron in enumerate(listed):
            self._waiting += (
                _Part(each, part.scope, owner=(path, index)) for each in neuron.all("dendrite")
            )
        return layer

    def _window(self, part: _Part) -> Layer:
        # Its weights take their place after those of the connections written above it.
        self._connect_waiting()
        element, brain = part.element, self._brain
        path, source = part.scope + element.name(), self._path(element.raw("from"), part.scope)
        if source not in brain:
            raise element.mistake(f'"{source}" must be written above the layer that reads it.')
        if element.tag == "pooling":
            size = _sides(element, "size", 2)
            return brain.pooling(
                path,
                source,
                size,
                stride=_sides(element, "stride", size),
                dilation=_sides(element, "dilation", 1),
                kind=element.word("kind", "max"),
                activation=element.word("activation", "linear"),
            )
        padding = element.word("padding", "same")
        layer = brain.convolution(
            path,
            source,
            element.whole("filters"),
            _sides(element, "size", 3),
            stride=_sides(element, "stride", 1),
            dilation=_sides(element, "dilation", 1),
            padding=padding if padding.isalpha() else _sides(element, "padding", 0),
            activation=element.word("activation", "relu"),
            bias=element.flag("bias", True),
        )
        if weights := element.only("weights"):
            with weights.blamed():
                filters = brain.connections[-1]
                filters.weights = weights.table("weights", filters.weights.shape)
        return layer

    def _path(self, written: str, scope: str) -> str:
        """The layer that is meant: the nearest of that name, unless it starts with a slash."""
        name = spelling.unescape(written).strip()
        groups = [] if name.startswith("/") else scope.split("/")[:-1]
        for depth in range(len(groups), -1, -1):
            if (path := "/".join([*groups[:depth], name.removeprefix("/")])) in self._paths:
                return path
        raise NotFoundError(f'There is no layer "{name}". {suggestion(name, sorted(self._paths))}')

    def _end(self, part: _Part, attribute: str) -> Layer | Neuron | None:
        """The layer or the neuron at one end, or None if it is further down the file."""
        if attribute == "to" and part.owner:
            if "to" in part.element:
                raise part.element.mistake('A dendrite inside a <neuron> needs no "to". Remove it.')
            own: Neuron = self._brain[part.owner[0]][part.owner[1]]
            return own
        key = part.element.raw(attribute), part.scope, part.element.tag
        if self._ends.get(key) is None:
            self._ends[key] = self._find(*key)
        return self._ends[key]

    def _find(self, reference: str, scope: str, tag: str) -> Layer | Neuron | None:
        written, bracket, rest = reference.strip().partition("[")
        if (path := self._path(written, scope)) not in self._brain:
            return None
        layer: Layer = self._brain[path]
        if not bracket:
            if tag == "dendrite" and len(layer) > 1:
                raise WiringError(
                    f'A dendrite joins two neurons. Name one, as in "{written}[0]", '
                    "or join whole layers with <connect>."
                )
            return layer[0] if tag == "dendrite" else layer
        key = spelling.unescape(rest.removesuffix("]"))
        try:
            return layer[key]
        except NotFoundError:
            if key.isdecimal() and len(key) < 10:
                return layer[int(key)]
            raise

    def _connect_waiting(self) -> None:
        """Make the waiting connections in order, as far as their layers exist."""
        while self._waiting:
            part = self._waiting[0]
            element = part.element
            with element.blamed():
                source, target = self._end(part, "from"), self._end(part, "to")
                if source is None or target is None:
                    return
                delay = element.flag("delay", False) if "delay" in element else None
                self._brain.connect(source, target, _weights(element, source, target), delay)
            self._waiting.popleft()


def _sides(element: Element, attribute: str, usual: Any) -> Any:
    """One number, or (down, across)."""
    found = element.wholes(attribute) if attribute in element else [usual]
    return found[0] if len(found) == 1 else found


def _neurons(element: Element) -> int | list[str] | None:
    """A layer's names or else its count; None if a shape is to give the count."""
    listed = element.all("neuron")
    names = None
    if any("name" in neuron for neuron in listed):
        if "names" in element:
            raise element.mistake("Name the neurons in names or in their own elements, not both.")
        names = [neuron.name() for neuron in listed]
    elif "names" in element:
        written = element.raw("names")
        parts = written.split(",") if "," in written else written.split()
        names = [spelling.unescape(name.strip()) for name in parts if name.strip()]
    if "size" in element and names is not None and element.whole("size") != len(names):
        raise element.mistake(f"The size differs from the {counted(len(names), 'name')} given.")
    if names is not None:
        return names
    if "shape" in element and "size" not in element:
        return None
    return element.whole("size", len(listed) or None)


def _weights(element: Element, source: Layer | Neuron, target: Layer | Neuron) -> Any:
    if "weight" in element:
        return element.number("weight")
    if "weights" not in element and not element.text.strip():
        return None
    rows, columns = (len(end) if isinstance(end, Layer) else 1 for end in (source, target))
    weights = element.table("weights", (rows, columns))
    lines = [line for line in element.text.splitlines() if line.strip()]
    if rows != columns and min(rows, columns) > 1 and len(lines) == columns:
        raise element.mistake(
            f"The weights have a line for each target. Write one for each source: {rows} lines "
            f"of {columns} numbers."
        )
    return weights


def _finish_layer(element: Element, layer: Layer) -> None:
    """Add what had to wait for the dendrites: cases, and then the single neurons' settings."""
    listed = element.all("neuron")
    position = {id(neuron): index for index, neuron in enumerate(listed)}
    for child in element.children:
        if child.tag == "case":
            _add_case(child, layer, child.wholes("positions") if "positions" in child else None)
        for case in child.all("case"):
            if "positions" in case:
                raise case.mistake('A case inside a <neuron> needs no "positions". Remove it.')
            _add_case(case, layer, [position[id(child)]])
    if (activation := element.word("activation", layer.activation)) != layer.activation:
        layer.activation = activation
    for index, neuron in enumerate(listed):
        with neuron.blamed():
            if "activation" in neuron:
                layer[index].activation = neuron.word("activation", "")
            if "bias" in neuron:
                layer[index].bias = neuron.number("bias")


def _add_case(case: Element, layer: Layer, positions: list[int] | None) -> None:
    with case.blamed():
        wanted = spelling.read_numbers(case.raw("wanted"))
        if len(wanted) != (count := len(layer if positions is None else positions)):
            raise case.mistake(
                f"This case is for {counted(count, 'neuron')}, but wanted has "
                f"{counted(len(wanted), 'value')}."
            )
        layer.add_cases(case.numbers("values")[None], wanted[None], positions)


def _with_extras(brain: Brain, extras: Element) -> Model:
    written = extras.only("description")
    try:
        description = json.loads(written.text) if written else {}
        arrays = {element.name(): _array(element) for element in extras.all("array")}
        with extras.blamed():
            return Model.with_extras(brain, description, arrays)
    except WirebrainError:
        raise
    except Exception as error:  # Nonsense in a description raises any of Python's own errors.
        raise extras.mistake(
            f"The <model> is damaged ({error!r:.200}). Save the model again, or remove that "
            "element to keep the bare brain."
        ) from None


def _array(element: Element) -> NDArray[Any]:
    kinds = ("bool", "uint8", "int32", "int64", "float32", "float64")
    with element.blamed(), np.errstate(all="raise", under="ignore"):
        kind = checks.choice(element.raw("type"), "type", kinds)
        return spelling.read_numbers(element.text).astype(kind).reshape(element.wholes("shape"))
