import csv
import io
import json
import shutil
from unicodedata import normalize

import cv2
import numpy as np
import openpyxl
import pikepdf
import pyarrow as pa
import pyarrow.parquet as pq
import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.distance import pdist

import symspot
from retrieval.results.decisions import Decision, find_decided
from retrieval.results.exports.colours import rgb
from retrieval.results.exports.files import save_export
from retrieval.results.exports.spreadsheet import write_csv
from retrieval.results.zones import Zone, corners_of
from symspot.demo.canvas import example_of
from symspot.demo.symbols import make_symbol
from tests.serving import node_of


@pytest.fixture(scope="module")
def results(demo):
    with symspot.connect(demo.index) as client:
        return [client.search(example, near_misses=True) for example in demo.drawn]


def decided(hit, accepted):
    return Decision(hit.drawing, hit.page, tuple(np.add(hit.box, 0.5)), accepted)


def test_decisions_outrank_the_threshold(demo):
    with symspot.connect(demo.index) as client:
        hits = client.search(demo.doubted, near_misses=True)
    decisions = [decided(hits[0], False), decided(hits[-1], True)]
    assert list(hits.review(decisions).accepted().boxes()[:, 0]) == [
        hit.box[0] for hit in (*hits.accepted()[1:], hits[-1])
    ]
    assert [hit.accepted for hit in hits.review(decisions, threshold=0)] == [False] + [True] * (len(hits) - 1)
    assert list(hits.review([*decisions, decided(hits[0], True), decided(hits[-1], False)])) == list(hits)
    assert "no hit to accept" in hits.accepted().review(decisions).warnings[0]
    assert list(hits.review([Decision(hits[0].drawing, 1, hits[0].box, False, "another symbol")])) == list(hits)


@pytest.mark.parametrize(
    ("box", "found"),
    [
        ((102, 99, 141, 122), 0),
        ((80, 100, 160, 120), 0),  # with its leads
        ((100, 100, 125, 120), 0),  # without one
        ((120, 100, 160, 120), None),  # half of it is the neighbour's
        ((140, 100, 180, 120), None),
        ((115, 105, 125, 115), None),  # a detail of it
    ],
)
def test_a_decision_stays_on_a_hit_whose_box_shifts(box, found):
    assert find_decided([("a", 1)], np.array([box], float), [Decision("a", 1, (100, 100, 140, 120), False)]) == [found]


def test_a_rejection_that_finds_no_hit_is_reported(results):
    [warning] = results[0].review([Decision("moved.png", 1, (1, 2, 30, 40), False)]).warnings
    assert "no hit to reject at 1,2,30,40 on page 1 of moved.png" in warning


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"decisions": [],\n "treshold": 0.8}', 'at "treshold", there is no such key'),
        ('{"decisions": [{"drawing": "a", "page": 1, "box": [1, 2, 3, 4], "acepted": true}]}', 'item 1, "acepted"'),
        ('{"decisions": [\n\n{"drawing": "a",}]}', "line 3, column 16"),
        ("[]", "not a file of decisions"),
    ],
)
def test_a_mistake_in_a_file_of_decisions_is_refused_with_its_place(results, tmp_path, content, message):
    (tmp_path / "review.json").write_text(content)
    with pytest.raises(symspot.UsageError, match=message):
        results[0].review(tmp_path / "review.json")


def test_every_form_names_the_commit_the_warnings_and_the_decisions(results, tmp_path):
    hits = (
        results[0].named("valve").review([decided(results[0][0], False), Decision("gone.png", 1, (1, 2, 3, 4), True)])
    )
    for name in ("a.csv", "a.counts.csv", "a.json", "a.parquet", "a.coco.json", "a.pdf", "a.xlsx"):
        hits.accepted().export(tmp_path / name)
    texts = [(tmp_path / f"{name}.notes.txt").read_text() for name in ("a.csv", "a.counts.csv", "a.json")]
    assert f"Rejected by hand: valve at {hits[0].box[0]}," in texts[0]
    texts.append(pdfium.PdfDocument(tmp_path / "a.pdf")[0].get_textpage().get_text_range())
    texts.append(str([*openpyxl.load_workbook(tmp_path / "a.xlsx")["Notes"].values]))
    for text in texts:
        assert all(fact in text for fact in ("commit 1 ", "0 accepted or added, 1 rejected", "gone.png"))
    in_parquet = json.loads(pq.read_schema(tmp_path / "a.parquet").metadata[b"symspot"])
    for notes in (in_parquet, json.loads((tmp_path / "a.coco.json").read_text())["info"]):
        assert (notes["commit"], notes["warnings"]) == (1, hits.warnings)
        assert [one["box"] for one in notes["decisions"]] == [[*hits[0].box]]


def test_the_workbook_counts_by_symbol_sheet_and_zone_and_runs_no_text(results, tmp_path):
    names = ["=1+1", "{=2+2}", "mailto:pump"]
    named = [hits.accepted().named(name) for hits, name in zip(results, names, strict=True)]
    hit = named[0][0]
    zones = [Zone(name, corners_of(hit.box), hit.drawing, hit.page) for name in ("hall", "east")]
    save_export(named, tmp_path / "a.xlsx", zones)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    tables = {sheet.title: [*sheet.values][1:] for sheet in book}
    assert [row[:2] for row in tables["By symbol"]] == [(hits.query, len(hits)) for hits in named]
    assert tables["By zone"][-1] == ("east + hall", "=1+1", 1)
    assert len(tables["Hits"]) == sum(map(len, named))
    assert {sum(row[-1] for row in tables[title]) for title in ("By sheet", "By zone")} == {len(tables["Hits"])}
    assert not any(cell.data_type == "f" or cell.hyperlink for sheet in book for row in sheet for cell in row)


def test_the_pdf_is_of_the_original_pages_while_they_are_at_hand(demo, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    with pikepdf.open(demo.archive / "print.pdf") as pdf:
        layer = pdf.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.OCG, Name="hidden"))
        pdf.Root.OCProperties = pikepdf.Dictionary(OCGs=[layer], D=pikepdf.Dictionary(OFF=[layer]))
        pdf.pages[0].add_resource(layer, pikepdf.Name.Properties, "/Hidden")
        pdf.pages[0].contents_add(b"/OC /Hidden BDC 0 0 2000 2000 re f EMC")
        sheet = pikepdf.Rectangle(pdf.pages[0].mediabox)
        for turn in (90, 180, 270):
            pdf.pages.append(pdf.pages[0])
            pdf.pages[-1].Rotate, pdf.pages[-1].CropBox = turn, [9, 5, sheet.urx, sheet.ury]
        pdf.save(archive / "plan.pdf")
    symspot.build(archive, tmp_path / "index", workers=1)
    with symspot.connect(tmp_path / "index") as client:
        hits = client.search(demo.valve)
    hits.export(tmp_path / "marked.pdf")
    with pikepdf.open(tmp_path / "marked.pdf") as marked:
        assert [(len(page.Annots), page.rotation) for page in marked.pages[1:]] == [
            (2, turn) for turn in (0, 90, 180, 270)
        ]
        assert {(str(mark.Subtype), str(mark.Subj)) for mark in marked.pages[1].Annots} == {("/Square", "valve.png")}
    sheets = pdfium.PdfDocument(tmp_path / "marked.pdf")
    for hit in hits:
        x0, y0, x1, y1 = np.multiply(hit.box, 3).astype(int)
        inside = np.asarray(sheets[hit.page].render(3).to_pil().convert("RGB"), float)[y0:y1, x0:x1].reshape(-1, 3)
        assert np.quantile(inside, 0.98, axis=0) == pytest.approx(204 + 51 * np.array(rgb(0)), abs=4)
    shutil.copy(demo.archive / "print.pdf", archive / "plan.pdf")
    hits.export(tmp_path / "marked.pdf")
    sheets = pdfium.PdfDocument(tmp_path / "marked.pdf")
    assert (len(sheets), "not at hand" in sheets[0].get_textpage().get_text_range()) == (5, True)


def test_every_form_holds_just_the_reviewed_hits(results, tmp_path):
    first = results[0].named("Ventil ø")
    reviewed = [first.review([decided(first[0], False), decided(first[-1], True)]), *results[1:]]
    expected = [hit for hits in reviewed for hit in hits if hit.accepted]
    for name in ("a.CSV", "a.counts.csv", "a.json", "a.parquet", "a.coco.json"):
        save_export(reviewed, tmp_path / name)
    assert (tmp_path / "a.CSV").read_bytes().startswith(b"\xef\xbb\xbfquery,")
    rows = csv.DictReader(io.StringIO((tmp_path / "a.CSV").read_text("utf-8-sig")))
    assert [(row["query"], float(row["y1"])) for row in rows] == [(hit.query, hit.box[3]) for hit in expected]
    counts = list(csv.DictReader(io.StringIO((tmp_path / "a.counts.csv").read_text("utf-8-sig"))))
    for row in counts:
        assert int(row["count"]) == sum((hit.query, hit.drawing) == (row["symbol"], row["drawing"]) for hit in expected)
    assert sum(int(row["count"]) for row in counts) == len(expected)
    plain = [vars(hit) | {"box": list(hit.box)} for hit in expected]
    assert json.loads((tmp_path / "a.json").read_text()) == pq.read_table(tmp_path / "a.parquet").to_pylist() == plain
    coco = json.loads((tmp_path / "a.coco.json").read_text())
    for hit, annotation in zip(expected, coco["annotations"], strict=True):
        assert coco["images"][annotation["image_id"] - 1]["file_name"] == hit.drawing
        assert coco["categories"][annotation["category_id"] - 1]["name"] == hit.query
        assert annotation["bbox"] == pytest.approx([*hit.box[:2], *np.subtract(hit.box[2:], hit.box[:2])])


def test_the_pdf_has_a_summary_and_marks_each_symbol_in_its_colour(results, tmp_path):
    names = ["10 kΩ (a\\b)", "図面", "Łódź"]
    on_plot = [hits.take(np.array(hits.to_arrow()["drawing"]) == "plot.png") for hits in results]
    save_export([hits.named(name) for hits, name in zip(on_plot, names, strict=True)], tmp_path / "marked.pdf")
    summary, sheet = pdfium.PdfDocument(tmp_path / "marked.pdf")
    text = normalize("NFC", "".join(summary.get_textpage().get_text_range().split()))
    for line in ("6 All symbols", "2 10 k", "Ω (a\\b)", "2 図面", "6 plot.png, page 1"):
        assert line.replace(" ", "") in text
    picture = np.asarray(sheet.render(1).to_pil().convert("RGB"), float)
    facts = results[0].pages.facts("plot.png", 1)
    zoom = picture.shape[1] / facts.width
    picture = picture[-round(facts.height * zoom) :]
    for number, hits in enumerate(on_plot):
        for x0, y0, x1, y1 in (hits.accepted().boxes() * zoom).astype(int):
            inside = picture[y0:y1, x0:x1].reshape(-1, 3)
            assert np.median(inside, axis=0) == pytest.approx(204 + 51 * np.array(rgb(number)), abs=4)
            assert (inside.max(axis=1) < 160).any()


def test_a_node_exports_the_same_files(demo, results, tmp_path):
    with node_of(demo.index) as url, symspot.connect(url) as client:
        client.search(demo.valve).export(tmp_path / "there.coco.json")
    results[0].export(tmp_path / "here.coco.json")
    assert (tmp_path / "there.coco.json").read_bytes() == (tmp_path / "here.coco.json").read_bytes()


@pytest.mark.parametrize("name", ["a.csv", "a.counts.csv", "a.json", "a.parquet", "a.coco.json", "a.pdf", "a.xlsx"])
def test_no_hits_are_an_export_too(results, tmp_path, name):
    none = results[0][:0].named("none").review([], 0.5)
    none.export(tmp_path / name)
    assert (tmp_path / name).stat().st_size > 0
    assert {path.name for path in tmp_path.iterdir()} <= {name, f"{name}.notes.txt"}


def test_hits_are_grouped_by_their_nearest_word(results):
    table = results[0].accepted().to_arrow()[:4]
    words = pa.array([["S2"], ["S1", "S2"], [], ["S1"]])
    hits = symspot.Hits("s", table.set_column(9, "text", words), results[0].pages, [])
    assert next(iter(hits.by_text())) == "S1"
    assert hits.by_text() == {"S1": 2, "S2": 1, "": 1}
    assert hits.by_text("*2") == {"S2": 2, "": 2}
    sized = pa.array([["80", "AB018"], ["101", "OFFICE"], ["HV", "AB018"], ["/", "80"]])
    assert symspot.Hits("s", table.set_column(9, "text", sized), hits.pages, []).labels() == [
        "AB018",
        "101",
        "HV",
        "80",
    ]


@given(st.text(alphabet="=+-@;,\"'\t\r\n a1", max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_the_separator(text, separator):
    file = io.StringIO()
    write_csv(file, ["name", "other"], [["x", text]])
    cells = [cell for row in csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert separator != "," or cells[-1].replace("'", "") == text.replace("'", "")


def test_sixteen_symbols_have_colours_far_from_each_other_and_from_the_grey_of_a_rejection():
    colours = cv2.cvtColor(np.float32([[*map(rgb, range(16)), (0.37, 0.42, 0.47)]]), cv2.COLOR_RGB2Lab)[0]
    assert pdist(colours).min() > 20


def test_a_crop_of_a_yellow_line_is_as_dark_as_that_of_a_black_one(tmp_path):
    example = example_of(make_symbol("valve"))
    page = np.pad(example, 60, constant_values=255)
    Image.fromarray(np.dstack([np.full_like(page, 255)] * 2 + [page])).save(tmp_path / "yellow.png")
    [crop] = symspot.spot(tmp_path / "yellow.png", example).crops()
    assert crop.ndim == 2 and crop.min() < 50
