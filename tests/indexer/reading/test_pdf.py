import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name

from benchmarks.saved_forms import saved
from benchmarks.sketches import as_pdf, grid_of_symbols, pdf_bytes, pdf_with
from indexer.errors import DrawingError
from indexer.reading.drawings import open_drawing
from tests.pages import ink_box, marked_up, read, same

BAR = "20 60 40 10 re f"
WORD = "BT /F 14 Tf 20 60 Td (R12) Tj ET"


def page_with(commands, **entries):
    return read(pdf_bytes(pdf_with(commands, 200, 100, **entries)))


@pytest.mark.parametrize(
    ("entries", "box"),
    [
        ({}, [20, 30, 60, 40]),
        ({"Rotate": 90}, [60, 20, 70, 60]),
        ({"Rotate": 180}, [140, 60, 180, 70]),
        ({"CropBox": [10, 20, 150, 90]}, [10, 20, 50, 30]),
        ({"CropBox": [10, 20, 150, 90], "Rotate": 270}, [20, 90, 30, 130]),
        ({"UserUnit": 2.5}, [50, 75, 150, 100]),
    ],
)
def test_ink_and_words_are_where_a_viewer_shows_them(entries, box):
    assert ink_box(page_with(BAR, **entries)) == pytest.approx(box, abs=0.5)
    page = page_with(WORD, **entries)
    assert (page.unit, page.words.texts) == ("pt", ["R12"])
    assert page.frame.to_units(page.words.boxes[0]) == pytest.approx(ink_box(page), abs=1)


def test_a_hidden_layer_has_neither_ink_nor_words():
    document = pdf_with(f"{BAR} /OC /L BDC 100 10 9 9 re f {WORD} EMC", 200, 100)
    layer = document.make_indirect(Dictionary(Type=Name.OCG, Name="Old"))
    document.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    document.pages[0].Resources.Properties = Dictionary(L=layer)
    page = read(pdf_bytes(document))
    assert ink_box(page) == pytest.approx([20, 30, 60, 40], abs=0.5)
    assert page.words.texts == []


@pytest.mark.parametrize("width", [0, 0.01])
def test_a_hairline_is_ink_all_along(width):
    assert (page_with(f"{width} w 0 50.1 m 200 53 l S").grey < 200).any(axis=0).all()


@pytest.mark.parametrize("dpi", [10, 72, 300, 2400])
def test_a_scan_keeps_its_pixels_whatever_size_the_page_claims(dpi):
    scan = np.random.default_rng(0).random((300, 401)) < 0.9
    page = read(saved(scan, "PDF", resolution=dpi))
    assert ((page.grey > 128) == scan).all()
    assert page.zoom_x == pytest.approx(dpi / 72)


@pytest.mark.parametrize("points_per_pixel", [0.05, 0.24, 12])
def test_a_plot_on_the_wrong_paper_is_drawn_at_a_legible_size(points_per_pixel):
    sketch = grid_of_symbols(4, 3)
    assert 0.7 < read(as_pdf(sketch, points_per_pixel)).grey.shape[1] / sketch.width < 8


def test_words_part_at_gaps_and_where_stroked_labels_abut():
    text = "BT /F 10 Tf 20 60 Td [(FV) 20 (-1) -3000 (B)] TJ 3 Tr 0 -20 Td (GND) Tj (GND) Tj ET 20 42 m 90 42 l S"
    assert page_with(text).words.texts == ["FV-1", "B", "GND", "GND"]


def test_autocads_notes_on_stroked_text_are_words():
    note = Dictionary(Subtype=Name.Square, T="AutoCAD SHX Text", Contents="P-1 Ø50", Rect=[20, 55, 90, 75], F=2)
    assert page_with("20 65 m 90 65 l S", Annots=[note]).words.texts == ["P-1", "Ø50"]


def test_a_password_is_asked_for_only_if_a_viewer_would():
    document = pdf_with(BAR, 200, 100)
    assert ink_box(read(pdf_bytes(document, encryption=pikepdf.Encryption(owner="a", user=""))))[0] == pytest.approx(
        20, abs=1
    )
    with pytest.raises(DrawingError, match="password"):
        open_drawing(pdf_bytes(document, encryption=pikepdf.Encryption(owner="a", user="b")))


def test_a_damaged_page_is_not_taken_for_a_blank_one():
    plot, scan = as_pdf(grid_of_symbols(2, 2)), saved(np.eye(50, dtype=np.uint8) * 255, "PDF")
    for content, at in ((plot, plot.index(b"stream") + 20), (scan, scan.index(b"\xff\xd8"))):
        with pytest.raises(DrawingError, match="damaged"):
            read(content[:at] + bytes(120) + content[at + 120 :])


def test_a_page_past_the_limit_is_refused_before_rendering():
    with pytest.raises(DrawingError, match="past the limit"):
        read(pdf_bytes(pdf_with(BAR, 14000, 14000)))


def test_mark_ups_are_ink_only_if_asked_for():
    content = marked_up(pdf_with(f"{BAR} {WORD}", 200, 100), "0 0 1 rg 150 10 9 9 re f")
    assert same(read(content), page_with(f"{BAR} {WORD}")) and read(content).missing == ()
    assert ink_box(open_drawing(content, annotations=True).page(0))[2] == pytest.approx(159, abs=0.5)


def test_a_page_that_is_drawn_in_mark_ups_says_so():
    content = marked_up(pdf_with(BAR, 200, 100), "10 10 180 30 re 100 50 60 40 re S")
    assert "--annotations" in read(content).missing[0]
    assert open_drawing(content, annotations=True).page(0).missing == ()


def test_an_upright_word_that_is_set_in_pieces_is_one_word():
    pieces = [("A", 20), ("B", 26.3), ("018", 32.9), ("N", 53), ("V", 60.2)]
    text = " ".join(f"BT /F 10 Tf 0.0017 1 -1 0.0017 50 {y} Tm ({piece}) Tj ET" for piece, y in pieces)
    level = "BT /F 10 Tf 60 90 Td (Pumps and valves of the plant) Tj ET"
    assert page_with(f"{level} {text}").words.texts[6:] == ["AB018", "NV"]
