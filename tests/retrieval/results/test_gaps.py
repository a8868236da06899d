"""Whatever was not searched is named in the job's report, and in every answer that covers it."""

import io
import json
from types import SimpleNamespace

import pikepdf
import pytest

import symspot
from benchmarks.sketches import as_pdf, as_png, as_svg, grid_of_symbols, pdf_bytes
from indexer.store import manifest
from tests.commands import run
from tests.pages import marked_up

SKETCH = grid_of_symbols(1, 1)._replace(labels=[])


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    """An archive with one valve a page, whose second night meets every kind of gap."""
    folder = tmp_path_factory.mktemp("flawed")
    archive, plot = folder / "archive", as_pdf(SKETCH)
    pages = pikepdf.open(io.BytesIO(plot))
    pages.add_blank_page().Contents = pages.make_stream(b"not deflated", Filter=pikepdf.Name.FlateDecode)
    pages.pages.append(pages.pages[0])
    files = {
        "a/revised.png": as_png(SKETCH),
        "b/set.pdf": pdf_bytes(pages, stream_decode_level=pikepdf.StreamDecodeLevel.none, compress_streams=False),
        "c/linked.svg": as_svg(SKETCH).replace(b"</svg>", b'<image href="scan.png" width="9" height="9"/></svg>'),
        "c/empty.tif": b"",
        "d/ticked.pdf": marked_up(pikepdf.open(io.BytesIO(plot)), "22 28 22 12 re f"),
        ".snapshot/a/revised.png": as_png(SKETCH),
        "superseded/plan.pdf": plot,
    }
    for name, content in files.items():
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        (archive / name).write_bytes(content)
    symspot.build(archive, folder / "index", workers=1, exclude="supers*")
    (archive / "a/revised.png").write_bytes(b"half a file")
    return SimpleNamespace(archive=archive, index=folder / "index")


@pytest.fixture(scope="module")
def second_night(flawed):
    return run("index", flawed.archive, flawed.index, "--format", "json")


def test_a_job_names_its_gaps_and_does_not_read_a_set_again_for_a_bad_page(second_night):
    report = json.loads(second_night.stdout)
    assert (second_night.exit_code, report["read"], report["pages"]) == (3, 0, 5)
    assert [row["drawing"] for row in report["skipped"]] == ["a/revised.png", "b/set.pdf", "c/empty.tif"]
    assert report["excluded"] == [".snapshot", "superseded"] and "Excluded 2 paths" in second_night.stderr
    assert "Not shown in c/linked.svg: the linked file 'scan.png'" in second_night.stderr


@pytest.mark.parametrize(
    ("under", "pages", "said"),
    [
        ("a", [1], ["the index keeps what it read earlier"]),
        ("b/set.pdf", [1, 3], ["skipped b/set.pdf: page 2: the PDF is damaged"]),
        ("c", [1], ["skipped c/empty.tif", "c/linked.svg: the linked file 'scan.png'"]),
        ("d", [1], []),
    ],
)
def test_an_answer_names_the_gaps_that_it_covers(flawed, second_night, demo, under, pages, said):
    with symspot.connect(flawed.index) as client:
        hits = client.search(demo.valve, under=under)
    assert sorted(hit.page for hit in hits) == pages
    assert all(words in warning for words, warning in zip(said, hits.warnings, strict=True))


def test_a_search_of_only_a_skipped_drawing_gives_the_cause(flawed, demo):
    with symspot.connect(flawed.index) as client, pytest.raises(symspot.UsageError, match="the file is empty"):
        client.search(demo.valve, under="c/empty.tif")


def test_spot_names_the_same_gaps_and_takes_the_same_options(flawed, demo):
    hits = symspot.spot(flawed.archive, demo.valve, exclude=["supers*"], annotations=True)
    assert sorted(hits.places()) == [("b/set.pdf", 1), ("b/set.pdf", 3), ("c/linked.svg", 1)]
    assert len(hits.warnings) == 4


def test_only_pdfs_are_read_again_for_their_mark_ups_and_all_for_a_newer_reader(flawed, monkeypatch):
    def changed(**options):
        return {*symspot.build(flawed.archive, flawed.index, dry_run=True, **options).changed}

    assert changed(annotations=True) - changed() == {"b/set.pdf", "d/ticked.pdf"}
    monkeypatch.setattr(manifest, "READER", manifest.READER + 1)
    assert len(changed()) == 4


def test_hits_that_a_scale_drops_are_told_with_their_unit(flawed, demo):
    with symspot.connect(flawed.index) as client:
        [hit] = client.search(demo.valve, under="a")
        hits = client.search(demo.valve, scale=hit.scale)
    assert len(hits) == 1
    assert any("leaves out 3 of its hits, on pages measured in pt" in warning for warning in hits.warnings)
