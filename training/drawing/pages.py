"""Pages of made-up symbols among clutter, and examples of them as people give them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from indexer.arrays import Array
from symspot.demo.symbols import arc
from training.drawing.clutter import ELSEWHERE, NEAR_SYMBOLS, Site, jambs, label, pin_numbers, wall
from training.drawing.families import Model, along, farthest, other_word, points_of, random_models, random_ports
from training.drawing.lettering import Font, lines_of, random_font, random_word
from training.drawing.scene import MASK, Mark, dashes, paint, reproduce, text_mark

#: Pixels along a symbol.
SIZES = (12.0, 190.0)
#: Sites along a page, and the share of them that hold a symbol.
SITES, OCCUPIED = 6, 0.75
#: The share of straight pipes that have a flange next to the symbol.
FLANGED = 0.04
#: The share of pages on which every symbol has labels, as on a schematic, and of boxes that take in the leads.
LABELLED, WITH_LEADS = 0.3, 0.35


class Style(NamedTuple):
    """How a page is drawn. Lengths are in pixels."""

    size: float
    pen: float
    font: Font
    letter: float
    reproduction: str
    greys: bool
    tremor: float  #: how far a hand strays, as a share of the size
    stretch: float  #: deviations of the logarithms of a symbol's aspect, and of its size
    resize: float
    any_angle: bool
    few_texts: bool  #: each symbol has one of a few like texts inside, not any
    labelled: bool
    clutter: Array  #: the chance of each of NEAR_SYMBOLS


class Instance(NamedTuple):
    """The truth about one symbol."""

    model: int
    body: list[Mark]
    wires: list[Mark]
    lettering: list[Mark]
    text: str
    text_turn: complex
    points: Array  #: along the body
    axes: Array  #: the directions on the page of the model's own two
    tremor: float
    finish: tuple[int, bool, str]  #: what its points do not show well: its fills, whether dashed, and its word

    @property
    def box(self) -> Array:
        """The box round its body."""
        x, y, pen = self.points.real, self.points.imag, self.body[0].width / 2
        return np.array([x.min() - pen, y.min() - pen, x.max() + pen, y.max() + pen])


class Shown(NamedTuple):
    """An example, and the truth about it."""

    grey: Array
    corner: complex  #: where the picture starts, in the instance's coordinates
    instance: Instance


class Sheet(NamedTuple):
    """A page and the truth about it."""

    grey: Array
    instances: list[Instance]


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_style(rng: Generator, size: float, pen: float, font: Font) -> Style:
    """Return a way to draw symbols of a size."""
    ways = ["plot"] * 5 + ["blurred"] * 2 + ["grey scan"]
    how = str(rng.choice(ways + ["1-bit scan", "photocopy", "photocopy"] * (pen > 1.25) + ["halftone"] * (pen > 2.2)))
    by_hand = rng.random() < (0.6 if how == "photocopy" else 0.08)
    return Style(
        size,
        pen,
        font,
        float(np.clip(size * _log_uniform(rng, 0.18, 0.8), max(6.5, 5 * pen), max(8, 14 * pen))),
        how,
        how in ("plot", "blurred", "halftone", "grey scan") and rng.random() < 0.7,
        rng.uniform(0.008, 0.025) * by_hand,
        0.08 if by_hand or rng.random() < 0.15 else 0.0,
        0.07 if by_hand else float(rng.choice([0, 0, 0, 0.05, 0.3])),
        rng.random() < 0.2,
        rng.random() < 0.45,
        rng.random() < LABELLED,
        np.array([chance for _, chance in NEAR_SYMBOLS])
        * rng.choice([0, 0.4, 1, 2], len(NEAR_SYMBOLS))
        * rng.choice([0.25, 0.6, 1, 1])
        * min(1, size / pen / 30),
    )


def _lettering(rng: Generator, model: Model, style: Style, size: float) -> tuple[str, list[Array]]:
    """Return a text for the inside of a symbol, and its lines about the symbol's centre."""
    room, own = min(model.room, 1.0) * size, rng
    if style.few_texts:
        rng = np.random.default_rng(int(model.room * 1e9) + int(style.size * 1e6))
    rows = int(rng.integers(1, 2 + (room > 26) + (room > 60 and rng.random() < 0.3)))
    height = max(5.5, room * rng.uniform(0.3, 0.68) / rows**0.8)
    longest = max(1, min(12, int(size * rng.uniform(0.65, 1.25) / height / style.font.width)))
    words = [random_word(rng, int(rng.integers(max(1, longest // 2), longest + 1))) for _ in range(rows)]
    if style.few_texts and own.random() < 0.45:
        words[-1] = other_word(own, words[-1])
    shift = complex(*own.normal(0, 0.03 * room, 2))
    return " ".join(words), [
        (points + 1.45j * (row - (rows - 1) / 2)) * height + shift
        for row, word in enumerate(words)
        for points in lines_of(word, style.font)[0]
    ]


def _wire(rng: Generator, style: Style, root: complex, way: complex, reach: float, darkness: float) -> list[Mark]:
    """Return a wire or a pipe from a port. After a short way it may turn or join another."""
    pen = style.pen * (rng.uniform(1.8, 4.5) if rng.random() < 0.22 else rng.uniform(0.75, 1.2))
    pen, root = min(pen, max(style.pen, style.size / 4)), root + way * pen * rng.uniform(0.1, 0.5)
    if rng.random() < 0.7:
        flange = root + way * (
            2 * style.pen + style.size * rng.uniform(0, 0.15) + 1j * style.size * np.array([-1, 1]) / 4
        )
        straight = Mark([np.array([root, root + way * reach])], pen, darkness)
        return [straight, Mark([flange], style.pen, darkness)][: 1 + (rng.random() < FLANGED)]
    bend = root + way * style.size * rng.uniform(0.25, 0.9)
    across = bend + 1j * way * reach * np.array([[0, 1], [0, -1], [-1, 1]][rng.integers(3)])
    dot = [Mark([arc(bend, 2 * style.pen).points], 0, darkness, True)] if rng.random() < 0.3 else []
    return [Mark([np.array([root, bend])], pen, darkness), Mark([across], pen, darkness), *dot]


def _draw(
    rng: Generator, models: list[Model], number: int, style: Style, centre: complex, turn: complex, reach: float
) -> tuple[Instance, list[Mark], Array]:
    """Return a symbol, its other marks, and its points before the turn. With no `reach` it has leads, not wires."""
    model, local = models[number], points_of(models[number].strokes)
    size = style.size * np.exp(np.clip(rng.normal(0, style.resize), -0.3, 0.5))
    squeeze = np.exp(np.clip(rng.normal(0, style.stretch), -0.2, 0.2))
    flip, zoom = (
        1 if model.word or rng.random() < 0.5 else -1,
        size / max(np.ptp(local.real), np.ptp(local.imag)) ** 0.5 / 2**0.5,
    )
    waves = (rng.normal(0, 2, (3, 2)) @ [1, 1j])[:, None], rng.normal(0, 1.2 * style.tremor, (3, 2)) @ [1, 1j]

    def posed(points: Array) -> Array:
        points = points + waves[1] @ np.sin((waves[0] * points).real + 1) if style.tremor else points
        return np.asarray((points.real + 1j * flip * squeeze * points.imag) * zoom)

    darkness = rng.uniform(0.4, 0.9) if style.greys and style.reproduction != "halftone" and rng.random() < 0.3 else 1.0
    pen, body = style.pen * np.exp(rng.normal(0, 0.12 + 6 * style.tremor)), []
    for index, stroke in enumerate(model.strokes):
        weight = (
            1.0
            if index < len(model.pieces[0])
            else max(model.marks_pen, (0.5 if style.reproduction == "plot" else 0.8) / pen)
        )
        points = centre + turn * posed(stroke.points + complex(*rng.normal(0, style.tremor, 2)))
        lines = dashes(points, max(3 * pen, size / 9)) if model.dashed and not stroke.filled else [points]
        body.append(Mark(lines, weight * pen * np.exp(rng.normal(0, 7 * style.tremor)), darkness, stroke.filled))
    if model.word:
        lines, filled = [points for mark in body for points in mark.lines], body[0].filled
        body = [Mark(lines, 0.0 if filled else min(pen, np.ptp(posed(local).imag) / 6), darkness, filled)]
    wires, others = list[Mark](), list[Mark]()
    for direction, aside in random_ports(rng) if model.room and reach and rng.random() < 0.4 else model.ports:
        root, way = centre + turn * posed(np.array([farthest(local, direction, aside)]))[0], turn * direction
        way = turn * direction.conjugate() if flip < 0 else way
        if not reach:
            wires.append(
                Mark([np.array([root, root + way * size * (0.2 + (number * 0.37 + abs(local[0])) % 0.8)])], pen)
            )
        elif rng.random() < 0.94:
            first, *rest = _wire(rng, style, root, way, reach, darkness if rng.random() < 0.5 else 1.0)
            wires, others = [*wires, first], others + rest
    text, lettering, text_turn = "", [], turn if rng.random() < 0.5 or model.room < 0.7 else 1
    if model.room and rng.random() < 0.85:
        text, lines = _lettering(rng, model, style, 2 * zoom)
        sample = text_mark("", style.font, 0, max(np.ptp(points.imag) for points in lines), pen, darkness)
        lettering = [sample._replace(lines=[centre + text_turn * points for points in lines])]
    points = along([points for mark in body for points in mark.lines], size / 32)
    if rng.random() < 0.5:
        hull = cv2.convexHull(points.view(float).reshape(-1, 2).astype(np.float32))[:, 0] @ [1, 1j]
        others.append(Mark([hull], 0, 0.0, True, MASK))
    finish = sum(stroke.filled for stroke in model.strokes), model.dashed, model.word
    axes = turn * np.array([1, 1j * flip])
    instance = Instance(number, body, wires, lettering, text, text_turn, points, axes, style.tremor, finish)
    return instance, others, posed(local)


def _oversampling(style: Style) -> int:
    return int(np.clip(np.ceil(4.5 / style.pen), 2, 3 + (style.size < 50)))


def draw_sheet(rng: Generator, models: list[Model], style: Style) -> Sheet:
    """Draw symbols at the sites of a grid, some with neighbours against them, and other things between."""
    pitch = style.size * rng.uniform(2.1, 3.0) * (1 + style.resize) + 1.5 * style.letter
    sites = SITES - (style.size > 80) - (style.size > 140)
    marks, instances, skew = [], [], np.exp(1j * rng.normal(0, 0.015) * (style.reproduction != "plot"))
    for column, row in np.ndindex(sites, sites):
        centre = pitch * complex(column + 0.7, row + 0.7) + complex(*rng.uniform(-2, 2, 2))
        turn = np.exp(2j * np.pi * rng.random()) if style.any_angle else skew * 1j ** int(rng.integers(4))
        points, empty = np.zeros(1, complex), rng.random() > OCCUPIED
        if not empty:
            number = int(rng.integers(len(models)))
            instance, others, points = _draw(rng, models, number, style, centre, turn, 0.5 * pitch)
            instances.append(instance)
            marks += others
            if rng.random() < 0.1 and not models[number].word:  # one more, side by side
                side = 1j if models[number].ports or rng.random() < 0.5 else 1
                apart = np.ptp((points / side).real) + style.size * rng.choice([0, rng.uniform(0.05, 0.4)])
                plain = style._replace(resize=0.0)
                instance, others, _ = _draw(rng, models, number, plain, centre + side * turn * apart, turn, 0.5 * pitch)
                if abs(instance.points.mean() - instances[-1].points.mean()) >= 0.9 * apart and apart < 0.62 * pitch:
                    instances.append(instance)
                    marks += others
        site = Site(centre, turn, points, style.size, 0.6 * pitch, style.pen, style.font, style.letter, style.greys)
        chosen = [add for (add, _), chance in zip(NEAR_SYMBOLS, style.clutter, strict=True) if rng.random() < chance]
        if not empty and models[number].built_in:
            chosen += [[wall], [jambs], [wall, jambs]][rng.integers(3)]
        if not empty and style.labelled:
            chosen += [label] * int(rng.integers(1, 3))
            marks += pin_numbers(rng, site, instance.wires) if number % 2 and style.size > 1.8 * style.letter else []
        for add in [ELSEWHERE[rng.integers(len(ELSEWHERE))]] if empty else chosen:
            marks += add(rng, site)
    marks += [mark for one in instances for mark in one.body + one.wires + one.lettering]
    side = round(pitch * (sites + 0.4))
    return Sheet(reproduce(paint(marks, 0, (side, side), _oversampling(style)), style.reproduction, rng), instances)


def boxed_example(rng: Generator, sheet: Sheet, instance: Instance) -> Shown:
    """Cut an instance out with a careless margin, and perhaps with a length of its wires."""
    box = instance.box
    if instance.wires and rng.random() < WITH_LEADS:
        roots, ends = np.array([wire.lines[0] for wire in instance.wires]).T
        length = (box[2:] - box[:2]).max() * rng.uniform(0.15, 0.8)
        tips = (roots + (ends - roots) / np.abs(ends - roots) * length).view(float).reshape(-1, 2)
        box = np.append(np.minimum(box[:2], tips.min(axis=0)), np.maximum(box[2:], tips.max(axis=0)))
    widest = rng.choice([0.0, 0.1, 0.15, 0.15, 0.3]) * (box[2:] - box[:2]).max()
    margins = rng.uniform(1, 5) + rng.uniform(0, widest, 4)
    left, top, right, bottom = np.rint(box + margins * [-1, -1, 1, 1]).clip(0, len(sheet.grey)).astype(int)
    return Shown(sheet.grey[top:bottom, left:right], complex(left, top), instance)


def library_example(rng: Generator, models: list[Model], number: int, style: Style) -> Shown:
    """Draw a symbol alone, as a legend or a library has it: at its own size, with leads, and with a margin or none."""
    size = style.size if rng.random() < 0.4 else _log_uniform(rng, max(30, style.size), 260)
    pen = max(1.0, style.pen * (size / style.size) ** rng.uniform(0, 1))
    clean = style._replace(size=size, pen=pen, greys=False, tremor=0.0, stretch=0.0, resize=0.0)
    bare = [model._replace(ports=[]) for model in models] if rng.random() < 0.25 else models
    instance = _draw(rng, bare, number, clean, 0, 1j ** int(rng.integers(4) * (not models[number].word)), 0.0)[0]
    marks = instance.body + instance.wires + instance.lettering
    points, margin = np.concatenate([line for mark in marks for line in mark.lines]), pen / 2 + rng.choice([0, 2, 8])
    corner = complex(points.real.min() - margin, points.imag.min() - margin)
    shape = round(np.ptp(points.imag) + 2 * margin), round(np.ptp(points.real) + 2 * margin)
    return Shown(paint(marks, corner, shape, _oversampling(clean)), corner, instance)


def draw_set(seed: int, examples: int) -> tuple[list[Sheet], list[Shown]]:
    """Return two pages that show the same symbols, in one style or in two, and examples of those symbols."""
    rng = np.random.default_rng(seed)
    size = float(np.sqrt(_log_uniform(rng, *SIZES) * _log_uniform(rng, SIZES[0], 0.8 * SIZES[1])))
    size = _log_uniform(rng, *SIZES) if rng.random() < 0.5 else size
    pen, font = _log_uniform(rng, 0.7 + size / 200, min(5.0, size / 11)), random_font(rng)
    models, styles = random_models(rng, font, size, pen, 7), [random_style(rng, size, pen, font)]
    zoom = _log_uniform(rng, 1.0, max(1.0, min(2.2, SIZES[1] / size)))
    styles.append(styles[0] if rng.random() < 0.5 else random_style(rng, size * zoom, pen * zoom ** rng.random(), font))
    sheets = [draw_sheet(rng, models, style) for style in styles]
    places = [(sheet, instance) for sheet in sheets for instance in sheet.instances]
    shown = []
    for k in rng.permutation(len(places))[:examples]:
        sheet, instance = places[k]
        if not models[instance.model].dashed:
            alone = rng.random() < 0.25
            shown.append(
                library_example(rng, models, instance.model, styles[0])
                if alone
                else boxed_example(rng, sheet, instance)
            )
    return sheets, shown
