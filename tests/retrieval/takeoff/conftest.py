"""Three plans with twins, tags and a title block. The first has a legend."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import symspot
from symspot.demo.canvas import box_of, example_of, posed
from symspot.demo.symbols import line, make_symbol
from tests.serving import node_of

VALVE = make_symbol("valve")
SYMBOLS = {
    "valve": VALVE,
    "ball valve": make_symbol("valve", "dot"),
    "diode": make_symbol("triangle"),
    # Its rays are so far off that a search for the diode accepts it.
    "lamp": [*make_symbol("triangle"), *(line(x - 1.4j, x + 0.5 - 1.9j) for x in (-0.5, 0, 0.5))],
    "pump": make_symbol("circle", "head_in"),
    "resistor": make_symbol("zigzag"),
}
#: In no legend.
STRANGERS = {"globe valve": make_symbol("valve", "ring", mark_size=0.3)}
LEGEND_BOX, TITLE_BOX = (1130, 30, 1480, 750), (1130, 800, 1480, 980)


def figures(symbol):
    return "".join(
        f'<polyline points="{" ".join(f"{at.real:.2f},{at.imag:.2f}" for at in figure.points)}" '
        f'fill="{"black" if figure.filled else "none"}" stroke="black" stroke-width="2.5" stroke-linejoin="round" '
        'stroke-linecap="round"/>'
        for figure in symbol
    )


def words(text, at):
    return f'<text x="{at.real}" y="{at.imag}" font-family="sans-serif" font-size="20">{text}</text>'


def draw_plan(number, rng):
    names = [*SYMBOLS, *STRANGERS] * 3 + ["valve", "lamp", "pump"][: number + 1]
    parts, truth = [figures(posed(VALVE, 1300 + 890j, 56))], []
    for cell, name in enumerate(rng.permutation(names).tolist()):
        centre = complex(110 + 180 * (cell % 6), 130 + 230 * (cell // 6))
        angle = 90 * rng.integers(4)
        placed, tag = posed((SYMBOLS | STRANGERS)[name], centre, 56, angle), f"S{1 + cell % 2}"
        box = box_of(placed, 2.5)
        parts += [figures(placed), words(tag, complex(centre.real - 12, box[3] + 26))]
        truth.append(SimpleNamespace(drawing=f"{number}.svg", name=name, box=box, tag=tag, angle=angle))
    if number == 1:
        for row, (name, symbol) in enumerate(SYMBOLS.items()):
            parts += [
                figures(posed(symbol, 1210 + (90 + 120 * row) * 1j, 56)),
                words(name, 1300 + (96 + 120 * row) * 1j),
            ]
        parts.append('<rect x="1140" y="40" width="330" height="700" fill="none" stroke="black" stroke-width="2"/>')
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="1500" height="1000">{"".join(parts)}</svg>', truth


def draw_plans(folder):
    rng, truth = np.random.default_rng(0), []
    for name in ("archive", "legend"):
        (folder / name).mkdir()
    for number in (1, 2, 3):
        drawing, instances = draw_plan(number, rng)
        (folder / "archive" / f"{number}.svg").write_text(drawing)
        truth += instances
    for name, symbol in SYMBOLS.items():
        Image.fromarray(example_of(symbol)).save(folder / "legend" / f"{name}.png")
    symspot.build(folder / "archive", folder / "index", workers=1)
    return truth


@pytest.fixture(scope="session")
def plans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    truth = draw_plans(folder)
    with symspot.connect(folder / "index") as client, node_of(folder / "index") as url:
        yield SimpleNamespace(
            archive=folder / "archive",
            index=folder / "index",
            legend=folder / "legend",
            valve=folder / "legend" / "valve.png",
            client=client,
            url=url,
            truth=truth,
            names=[*SYMBOLS],
            counts=Counter((one.drawing, one.name) for one in truth if one.name in SYMBOLS),
            totals=Counter(one.name for one in truth if one.name in SYMBOLS),
            legend_box=LEGEND_BOX,
            title_box=TITLE_BOX,
            leave_out=[symspot.Region("1.svg", 1, LEGEND_BOX), TITLE_BOX],
        )
