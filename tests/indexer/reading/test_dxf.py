import codecs
import subprocess
import sys

import ezdxf
import numpy as np
import pytest
from ezdxf.addons.drawing.unified_text_renderer import UnifiedTextRenderer
from ezdxf.fonts.fonts import MonospaceFont

from benchmarks.saved_forms import saved
from benchmarks.sketches import dxf_bytes, dxf_with, grid_of_symbols
from indexer.errors import DrawingError
from indexer.reading.drawings import open_drawing
from tests.pages import ink_box, read, same

SKETCH = grid_of_symbols(3, 1)._replace(labels=[("Kühler", 100 + 80j)])


@pytest.fixture(scope="module")
def plain():
    return read(dxf_bytes(dxf_with(SKETCH)))


def test_nested_blocks_are_drawn_in_model_coordinates_with_their_attributes():
    document = ezdxf.new(units=4)
    document.blocks.new("RING").add_circle((0, 0), 5)
    document.blocks.new("OUTER").add_blockref("RING", (10, 0))
    reference = document.modelspace().add_blockref("OUTER", (5e6, 200), {"rotation": 90}).set_scale(2)
    reference.add_attrib("TAG", "P1", (5e6, 220), {"height": 2})
    page = read(dxf_bytes(document).replace(b" 43\n2.0", b" 43\n0.0"))  # LibreCAD writes no scale in z
    assert (page.unit, page.words.texts) == ("mm", ["P1"])
    assert ink_box(page) == pytest.approx([5e6 - 10, 210, 5e6 + 10, 230], abs=0.3)
    assert page.frame.to_units(page.words.boxes[0]) == pytest.approx([5e6, 220, 5e6 + 3, 222], abs=0.6)


@pytest.mark.parametrize("version", ["R12", "R2000", "R2018"])
def test_versions_encodings_and_line_ends_do_not_matter(version, plain):
    document = dxf_with(SKETCH, version)
    content = dxf_bytes(document)
    text = content.decode(document.output_encoding)
    for other in (
        dxf_bytes(document, binary=True),
        content.replace(b"\n", b"\r\n"),
        content.replace(b"\n", b"\r"),
        content.replace(b"\n", b"  \n"),
        codecs.BOM_UTF8 + text.encode(),
        text.encode("utf-16"),
        b"999\nA comment\n" + text.replace("ü", "\\U+00FC").encode(),
    ):
        assert same(read(other), plain)


def test_a_lost_section_is_not_taken_for_an_empty_drawing():
    with pytest.raises(DrawingError, match="damaged"):
        read(dxf_bytes(dxf_with(SKETCH)).replace(b"ENTITIES", b"ENT1TIES"))


def test_a_declared_code_page_is_heeded():
    document = dxf_with(SKETCH._replace(labels=[("Щит", 100 + 80j)]), "R2000")
    document.encoding = "cp1251"
    assert read(dxf_bytes(document)).words.texts == ["Щит"]


@pytest.mark.parametrize("units_per_pixel", [1e-5, 1e3])
def test_units_do_not_matter(units_per_pixel, plain):
    page = read(dxf_bytes(dxf_with(SKETCH, units_per_pixel=units_per_pixel)))
    assert page.grey.shape == plain.grey.shape
    assert np.abs(page.grey.astype(int) - plain.grey).mean() < 0.05


def test_layers_that_are_off_or_frozen_are_not_drawn(plain):
    document = dxf_with(SKETCH)
    document.layers.add("OFF").off()
    document.layers.add("FROZEN").freeze()
    document.modelspace().add_circle((20, -10), 30, {"layer": "OFF"})
    document.modelspace().add_text("OLD", height=5, dxfattribs={"layer": "FROZEN", "insert": (10, -14)})
    assert same(read(dxf_bytes(document)), plain)


def test_strays_do_not_shrink_the_drawing(plain):
    document = dxf_with(SKETCH)
    model = document.modelspace()
    model.add_point((-1e9, 0))
    model.add_line((1e7, 1e7), (1e7 + 5, 1e7))
    model.add_circle((-3e5, 2e6), 3)
    model.add_text("forgotten note", height=2).set_placement((4e4, -10))
    model.add_line((20, -10), (20, -5e6))
    content = dxf_bytes(document)
    assert len(open_drawing(content)) == 1
    assert same(read(content), plain)
    assert read(content).missing == ("a lone shape far from the rest, at -300003, 2e+06",)


def test_layouts_and_far_groups_are_pages_and_views_of_the_model_are_not(plain):
    document = dxf_with(SKETCH)
    for radius in (3, 5):
        document.modelspace().add_circle((1e6, 0), radius)
    for name in ("View", "Sheet"):
        document.layouts.new(name).add_viewport((50, 50), (100, 100), (40, -14), 100)
    document.layouts.get("Sheet").add_circle((30, 40), 10)
    pages = open_drawing(dxf_bytes(document))
    assert len(pages) == 3
    assert same(pages.page(0), plain)
    assert ink_box(pages.page(1)) == pytest.approx([20, 30, 40, 50], abs=0.3)
    assert ink_box(pages.page(2)) == pytest.approx([1e6 - 5, -5, 1e6 + 5, 5], abs=0.3)


def test_any_pen_colour_is_ink_and_a_wipeout_hides():
    document = ezdxf.new()
    for y, colour in enumerate((2, 7, 255)):
        document.modelspace().add_line((0, 2 * y), (10, 2 * y), {"color": colour})
    document.modelspace().add_wipeout([(4, -1), (6, 6)])
    grey = read(dxf_bytes(document)).grey < 128
    assert [np.count_nonzero(np.diff(grey[:, grey.shape[1] // part])) // 2 for part in (4, 2)] == [3, 0]


def test_a_file_that_only_links_to_others_is_not_taken_for_blank(tmp_path):
    (tmp_path / "scan.png").write_bytes(saved(np.zeros((8, 8), np.uint8)))
    document = ezdxf.new()
    assert read(dxf_bytes(document)).grey.min() == 255
    document.modelspace().add_image(document.add_image_def(str(tmp_path / "scan.png"), (8, 8)), (0, 0), (8, 8))
    with pytest.raises(DrawingError, match="other files"):
        read(dxf_bytes(document))


@pytest.mark.parametrize(
    ("levels", "copies", "last", "reason"), [(2, 1, 0, "loop"), (150, 1, 150, "limit of 100"), (9, 10, 9, "entities")]
)
def test_endless_nesting_is_refused(levels, copies, last, reason):
    document = ezdxf.new()
    blocks = [document.blocks.new(f"B{level}") for level in range(levels + 1)]
    for level in [*range(levels)] * copies:
        blocks[level].add_blockref(f"B{level + 1 if level + 1 < levels else last}", (0, 0))
    document.modelspace().add_blockref("B0", (0, 0))
    with pytest.raises(DrawingError, match=reason):
        read(dxf_bytes(document))


def across(document):
    """Return the blue, green and red of each line that the middle row of a plot crosses."""
    page = read(dxf_bytes(document))
    row = len(page.grey) // 2
    grey, picture = page.grey[row], np.broadcast_to(np.atleast_3d(page.picture)[row], (page.grey.shape[1], 3))
    runs = np.flatnonzero(np.diff(grey < 250)).reshape(-1, 2) + 1
    return [picture[start + grey[start:end].argmin()].tolist() for start, end in runs]


def test_lines_and_text_have_their_layers_colours_and_white_plots_black():
    document = ezdxf.new()
    for x, colour in enumerate((7, 255, 9, 1)):
        document.layers.add(f"L{x}", color=colour)
        document.modelspace().add_line((x, 0), (x, 9), {"layer": f"L{x}"})
    document.modelspace().add_lwpolyline([(4, 0), (4, 9)], dxfattribs={"const_width": 0.2, "color": 255})
    document.modelspace().add_solid([(5, 0), (5, 9), (6, 0), (6, 9)], {"layer": "NOT IN THE TABLE"})
    document.modelspace().add_text("I", height=9, dxfattribs={"layer": "L2", "insert": (7, 0)})
    document.modelspace().add_line((0, 0), (0, 9), {"layer": "L2"})  # a pale line cuts no dark one
    black, pale, red = [0] * 3, pytest.approx([192] * 3, abs=1), [0, 0, 255]
    assert across(document) == [black, black, pale, red, black, black, pale]


def test_a_block_is_hidden_by_a_frozen_layer_but_not_by_one_that_is_off():
    document = ezdxf.new()
    document.layers.add("OWN")
    document.layers.add("Off").off()
    document.layers.add("Frozen").freeze()
    document.blocks.new("BAR").add_line((0, 0), (0, 9), {"layer": "OWN"})
    document.blocks.new("OUTER").add_blockref("BAR", (1, 0), {"layer": "FROZEN"})
    for x, (block, layer) in enumerate([("BAR", "0"), ("BAR", "OFF"), ("BAR", "FROZEN"), ("OUTER", "0")]):
        document.modelspace().add_blockref(block, (x, 0), {"layer": layer})
    assert len(across(document)) == 2


def test_a_wipeout_that_a_block_sends_to_the_back_hides_only_what_is_under_the_block():
    document = ezdxf.new()
    block = document.blocks.new("MASKED")
    block.add_line((1, 0), (1, 9))
    block.set_redraw_order({block.add_wipeout([(0, 1), (3, 8)]).dxf.handle: "1"})
    document.modelspace().add_line((2, 0), (2, 9), {"color": 1})
    document.modelspace().add_blockref("MASKED", (0, 0))
    assert across(document) == [[0, 0, 0]]


def test_a_see_through_hatch_hides_nothing():
    document = ezdxf.new()
    document.modelspace().add_line((4, 0), (4, 9))
    hatch = document.modelspace().add_hatch(color=7)
    hatch.paths.add_polyline_path([(0, 0), (9, 0), (9, 9), (0, 9)])
    hatch.transparency = 0.8
    grey = read(dxf_bytes(document)).grey
    assert (grey[len(grey) // 2].min(), np.median(grey)) == (0, pytest.approx(204, abs=2))


def test_what_is_in_other_files_is_named_unless_it_is_hidden():
    document = dxf_with(SKETCH)
    document.layers.add("FROZEN").freeze()
    for name, layer in (("base", "0"), ("old", "FROZEN")):
        document.add_xref_def(f"{name}.dxf", name)
        document.modelspace().add_blockref(name, (0, 0), {"layer": layer})
    document.blocks.new("SCAN").add_image(document.add_image_def("scan.tif", (8, 8)), (0, 0), (8, 8))
    document.modelspace().add_blockref("SCAN", (0, 0))
    document.modelspace().add_underlay(document.add_underlay_def("site.pdf", "pdf"))
    assert read(dxf_bytes(document)).missing == (
        "the external reference 'base.dxf'",
        "the linked file 'scan.tif'",
        "the linked file 'site.pdf'",
    )


def test_threads_may_read_the_first_files_of_a_process_at_once(tmp_path):
    (tmp_path / "plan.dxf").write_bytes(dxf_bytes(dxf_with(SKETCH)))
    script = """if True:
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        from indexer.reading.dxf import DxfFile
        content, start = open("plan.dxf", "rb").read(), threading.Barrier(8)
        sys.setswitchinterval(1e-5)
        print(sum(ThreadPoolExecutor(8).map(lambda _: start.wait() * 0 + len(DxfFile(content)), range(8))))
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("8\n", "")


def test_lettering_that_no_font_can_draw_is_named(monkeypatch):
    monkeypatch.setattr(UnifiedTextRenderer, "get_font", lambda *_: MonospaceFont(1))
    assert "no font" in read(dxf_bytes(dxf_with(SKETCH))).missing[0]


def test_markers_of_points_are_drawn_if_they_have_a_size_and_else_named(plain):
    document = dxf_with(SKETCH)
    document.modelspace().add_point(np.reshape(ink_box(plain), (2, 2)).mean(axis=0))
    assert same(bare := read(dxf_bytes(document)), plain) and not bare.missing
    document.header["$PDMODE"] = 34
    assert read(dxf_bytes(document)).missing == ("the markers of points, whose size follows the view",)
    document = ezdxf.new()
    document.header["$PDMODE"], document.header["$PDSIZE"] = 34, 4
    document.modelspace().add_point((10, 20))
    assert ink_box(read(dxf_bytes(document))) == pytest.approx([6, 16, 14, 24], abs=0.2)
