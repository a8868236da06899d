import base64
import gzip

import numpy as np
import pytest
import resvg_py

from benchmarks.saved_forms import saved
from indexer.errors import DrawingError
from indexer.reading import svg as svg_module
from tests.pages import ink_box, read, same

BAR = '<rect x="20" y="30" width="40" height="10"/>'
BLACK = saved(np.zeros((8, 8), np.uint8))


def svg(body, root='width="200" height="100"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {root}>{body}</svg>".encode()


@pytest.mark.parametrize(
    ("root", "box"),
    [
        ('width="200" height="100"', [20, 30, 60, 40]),
        ('viewBox="10 10 200 100"', [10, 20, 50, 30]),
        ('width="100%" height="100%" viewBox="0,0,200,100"', [20, 30, 60, 40]),
        ('width="2in" viewBox="0 0 96 48"', [40, 60, 120, 80]),
        ('width="50.8mm" height="144pt" viewBox="0 0 96 48"', [40, 108, 120, 128]),
        ("", [20, 30, 60, 40]),
    ],
)
def test_boxes_are_in_css_pixels(root, box):
    assert ink_box(read(svg(BAR, root))) == pytest.approx(box, abs=0.5)


@pytest.mark.parametrize(
    "body",
    [
        '<text x="20" y="40" font-size="14">R12</text>',
        '<text x="90" y="40" style="font: 14px Nowhere; text-anchor: middle"> R<tspan>12</tspan> </text>',
        '<style>.a text {font-size: 20px; text-anchor: end}</style><g class="a"><text x="90" y="40">R12</text></g>',
        '<g transform="translate(50 80) rotate(-90) scale(2)"><text font-size="6pt">R12</text></g>',
        '<symbol id="a" viewBox="0 0 50 25"><text y="12">R12</text></symbol><use href="#a" width="100" height="50"/>',
        '<switch><foreignObject requiredExtensions="x"/><text><tspan x="9" y="20" dy="1em">R12</tspan></text></switch>',
        '<path id="a" d="M90 90V10"/><text x="5" y="5"><textPath href="#a" startOffset="20">R12</textPath></text>',
        '<defs><path id="a" d="M0 70A40 40 0 0 1 80 70" transform="translate(60)"/></defs><text text-anchor="middle">'
        '<textPath xlink:href="#a" startOffset="50%">R<tspan>12</tspan></textPath></text>',
    ],
)
def test_a_words_box_is_on_its_ink(body):
    page = read(svg(body))
    assert page.words.texts == ["R12"]
    assert page.frame.to_units(page.words.boxes[0]) == pytest.approx(ink_box(page), abs=6)


def test_lines_of_text_are_apart_and_hidden_ones_are_no_words():
    lines = '<text y="20"><tspan x="9">PI</tspan><tspan x="9" dy="14">47</tspan></text>'
    hidden = '<text y="20" display="none">A</text><defs><text y="20">B</text></defs><text y="900">C</text>'
    assert read(svg(lines + hidden)).words.texts == ["PI", "47"]


@pytest.mark.parametrize(
    "pen", ['stroke-width="0.01"', 'style="stroke-width:0.02"', 'class="thin"', 'vector-effect="non-scaling-stroke"']
)
def test_a_hairline_is_ink_all_along(pen):
    line = f'<path d="M0 5000L20000 5300" transform="scale(0.01)" stroke="black" {pen}/>'
    assert (read(svg("<style>.thin {stroke-width: 0.1}</style>" + line)).grey < 160).any(axis=0).all()


def test_a_huge_canvas_is_drawn_at_the_size_of_its_pen():
    page = read(svg('<path d="M1000 1000H60000" stroke="black" stroke-width="50"/>', 'viewBox="0 0 90000 60000"'))
    assert page.grey.size < 40e6
    assert ink_box(page) == pytest.approx([1000, 975, 60000, 1025], abs=15)


@pytest.mark.parametrize(
    ("encoding", "declared", "line_end"),
    [
        ("utf-8-sig", "UTF-8", "\r\n"),
        ("utf-16", "UTF-16", "\n"),
        ("latin-1", "ISO-8859-1", "\r"),
        ("cp1252", "windows-1252", "\n"),
    ],
)
def test_encodings_and_line_ends_do_not_matter(encoding, declared, line_end):
    plain = svg('\n<text x="9" y="40">Kühler\nØ5</text>\n')
    other = f'<?xml version="1.0" encoding="{declared}"?>\n{plain.decode()}'.replace("\n", line_end).encode(encoding)
    assert read(other).words.texts == ["Kühler", "Ø5"]
    assert same(read(other), read(plain))


def test_other_spellings_give_the_same_page():
    entity = b'<!DOCTYPE svg [<!ENTITY x "20">]>' + svg(BAR.replace("20", "&x;"))
    for content in (gzip.compress(svg(BAR)), entity, f'<svg width="200" height="100">{BAR}</svg>'.encode()):
        assert same(read(content), read(svg(BAR)))


def test_no_other_file_is_opened(tmp_path):
    (path := tmp_path / "black.png").write_bytes(BLACK)
    (tmp_path / "bar.xml").write_text(BAR)
    linked = f'<image xlink:href="{path}" width="9" height="9"/>'
    nested = base64.b64encode(svg(linked)).decode()
    for body in (
        linked,
        f'<image href="data:image/svg+xml;base64,{nested}" width="200" height="100"/>',
        f'<filter id="f"><feImage href="{path}"/></filter><rect width="9" height="9" fill="white" filter="url(#f)"/>',
    ):
        assert same(read(svg(BAR + body)), read(svg(BAR)))
    assert read(svg(BAR + linked)).missing == (f"the linked file '{path}'",)
    with pytest.raises(DrawingError, match=r"in another file.*black\.png"):
        read(svg(linked.replace(str(tmp_path), ".")))
    with pytest.raises(DrawingError, match="Entity 'x'"):
        read(f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{tmp_path}/bar.xml">]>'.encode() + svg("&x;"))


def test_an_embedded_image_is_drawn():
    image = f'<image href="data:image/png;base64,{base64.b64encode(BLACK).decode()}" x="9" width="20" height="20"/>'
    assert ink_box(read(svg(image))) == pytest.approx([9, 0, 29, 20], abs=0.5)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('<g id="a"><use href="#a"/></g>', "loop"),
        ("<g>" * 150 + "</g>" * 150, "limit of 100"),
        ("".join(f'<g id="g{k}">' + f'<use href="#g{k + 1}"/>' * 10 + "</g>" for k in range(12)), "1,000,000 elements"),
    ],
    ids=["loop", "deep", "wide"],
)
def test_endless_nesting_is_refused(body, reason):
    with pytest.raises(DrawingError, match=reason):
        read(svg(body))


def test_a_linked_style_sheet_is_named():
    content = b'<?xml-stylesheet type="text/css" href="pens.css"?>' + svg(
        f"<style>@import url('more.css');</style>{BAR}"
    )
    assert read(content).missing == ("the linked file 'pens.css'", "the linked file 'more.css'")


def test_text_is_drawn_on_a_machine_without_fonts(monkeypatch):
    def without_fonts(draw=resvg_py.svg_to_bytes, **options):
        return draw(**options | {"skip_system_fonts": True})

    monkeypatch.setattr(resvg_py, "svg_to_bytes", without_fonts)
    monkeypatch.setattr(svg_module, "_spare_font", svg_module._spare_font.__wrapped__)
    texts = '<text y="30">S1</text><text y="60" font-family="Arial, sans-serif">S2</text>'
    assert read(svg(texts)).words.texts == ["S1", "S2"]
