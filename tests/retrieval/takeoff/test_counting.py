import csv
import io
import json
import shutil
from collections import Counter

import cv2
import numpy as np
import pypdfium2
import pytest

import symspot
from benchmarks.labelled import overlaps
from benchmarks.legends import draw_legend
from indexer.reading.page import NO_WORDS
from retrieval.results.decisions import Decision
from retrieval.takeoff.splitting import split_picture
from symspot.demo.archive import SYMBOLS
from symspot.demo.canvas import example_of
from symspot.demo.damage import grey_scan
from tests.commands import run


def counts_of(rows):
    return {(row["drawing"], row["symbol"]): row["count"] for row in rows}


def spelled(box):
    return ",".join(map(str, box))


@pytest.fixture(scope="module")
def takeoff(plans):
    return plans.client.count(plans.legend, leave_out=plans.leave_out, near_misses=True)


def test_a_symbol_within_another_is_counted_once_as_the_better_fit(plans, takeoff):
    alone = plans.client.count(plans.legend / "diode.png", leave_out=plans.leave_out)
    assert alone.totals() == {"diode": plans.totals["diode"] + plans.totals["lamp"]}
    assert counts_of(takeoff.rows()) == plans.counts
    assert takeoff.totals() == plans.totals


def test_a_counter_example_holds_in_python_on_a_node_and_in_the_commands(plans):
    diode, lamp, diodes = plans.legend / "diode.png", plans.legend / "lamp.png", plans.totals["diode"] + 1
    with symspot.connect(plans.url) as client:
        assert len(client.search(diode, unlike=lamp)) == len(plans.client.search(diode, unlike=[lamp])) == diodes
    for words in (("search", plans.index, "--under", "2.svg"), ("spot", plans.archive / "2.svg")):
        options = "--not", lamp, "--lettering", "same", "--colour", "same", "--format", "json"
        assert len(json.loads(run(*words, diode, *options).stdout)) == plans.counts["2.svg", "diode"]


def test_a_near_miss_counts_once_it_is_accepted(plans, takeoff):
    """The near misses are made by a threshold that no score reaches."""
    raised = takeoff.decide([], threshold=1)
    missed = next(hit for hit in raised.hits[-1] if not hit.accepted)
    reviewed = raised.review([Decision(missed.drawing, 1, missed.box, True, "valve")])
    assert reviewed.totals() == raised.totals() | {"valve": raised.totals()["valve"] + 1}


def test_a_count_takes_in_no_near_miss_and_says_how_many_places_are_doubtful(plans, takeoff):
    scores = [(hit.score, hit.accepted) for hits in takeoff.hits for hit in hits]
    assert all((score >= 0.75) == accepted for score, accepted in scores)
    assert takeoff.doubtful == sum(score < 0.9 for score, _ in scores)
    strict = plans.client.count(plans.legend, leave_out=plans.leave_out, strict=True)
    assert sum(strict.totals().values()) == sum(score >= 0.9 for score, _ in scores)


def test_a_saved_take_off_stands_for_a_legend_and_keeps_its_review(plans, takeoff, tmp_path):
    wrong, path = takeoff.hits[0][0], tmp_path / "plans.takeoff"
    strays = [Decision("gone.svg", 1, wrong.box, False, "pump"), Decision("1.svg", 1, wrong.box, False, "tap")]
    reviewed = takeoff.review([Decision(wrong.drawing, 1, wrong.box, False), *strays])
    assert [warning.partition(" at ")[0] for warning in reviewed.warnings] == [
        f"{name}: there is no hit to reject" for name in ("pump", "tap")
    ]
    reviewed.save(path)
    with symspot.connect(plans.url) as client:
        again = client.count(path)
    assert again.totals() == plans.totals - Counter([wrong.query])
    assert (again.warnings, len(again.hits[0].decisions)) == (reviewed.warnings[:1], 1)
    rows = json.loads(run("count", plans.index, path, "--save", path, "--totals", "--format", "json").stdout)
    assert {row["symbol"]: row["count"] for row in rows} == again.totals()
    with pytest.raises(symspot.UsageError, match="exists"):
        run("count", plans.index, plans.legend, "--save", path)

    content = path.read_text()
    for old, new, message in [
        ('"version": 1', '"version": 2', "version 2"),
        ('"threshold"', '"treshold"', "no such key"),
    ]:
        path.write_text(content.replace(old, new))
        with pytest.raises(symspot.UsageError, match=message):
            plans.client.count(path)


def test_a_misspelt_key_does_not_leave_a_box_out_of_every_sheet(plans, tmp_path):
    shutil.copy(plans.valve, tmp_path)
    (tmp_path / "leave-out.json").write_text('[{"box": [0, 0, 900, 900], "drawng": "1.svg"}]')
    with pytest.raises(symspot.UsageError, match='item 1, "drawng", there is no such key'):
        plans.client.count(tmp_path)
    (tmp_path / "leave-out.json").write_text('[\n{"box": [0, 0, 900 900]}]')
    with pytest.raises(symspot.UsageError, match="line 2"):
        plans.client.count(tmp_path)


def test_a_legend_is_left_out_wherever_it_recurs_even_turned_and_reduced(plans, tmp_path):
    archive = shutil.copytree(plans.archive, tmp_path / "archive", ignore=shutil.ignore_patterns("[23].svg"))
    head, _, body = (archive / "1.svg").read_text().removesuffix("</svg>").partition(">")
    (archive / "4.svg").write_text(
        f'{head.replace("1500", "1800")}><g transform="translate(237.4 11)">{body}</g></svg>'
    )
    turned = 'width="800" height="1200"><g transform="scale(0.8) matrix(0 1 -1 0 1000 0)"'
    (archive / "7.svg").write_text(f"{head.partition('width')[0]}{turned}>{body}</g></svg>")
    (archive / "5.png").write_bytes(plans.valve.read_bytes()[:90])
    symspot.build(archive, tmp_path / "index", workers=1)
    with symspot.connect(tmp_path / "index") as client:
        client.split_legend(shutil.copy(archive / "1.svg", tmp_path / "copy.svg"), box=plans.legend_box).save(
            tmp_path / "key"
        )
        counted = client.count(tmp_path / "key")
    pumps = {row["drawing"]: row["count"] for row in counted.rows() if row["symbol"] == "pump"}
    assert pumps == dict.fromkeys(["1.svg", "4.svg", "7.svg"], plans.counts["1.svg", "pump"])
    assert "5.png" in counted.warnings[0]
    assert counted.warnings[1:] == ["the legend recurs, and is left out, on 4.svg page 1, 7.svg page 1"]


def test_regions_are_left_out_on_one_page_or_on_all(plans):
    pump, valve = plans.legend / "pump.png", plans.valve
    assert plans.client.count([pump, valve]).totals() == {
        "pump": plans.totals["pump"] + 1,
        "valve": plans.totals["valve"] + 4,
    }
    one_page = [symspot.Area(plans.title_box, "2.svg"), symspot.Region("gone.svg", 1, plans.legend_box)]
    counted = plans.client.count({"tap": valve}, leave_out=one_page)
    assert counted.totals() == {"tap": plans.totals["valve"] + 3}
    assert counted.warnings == ["nothing is left out of gone.svg: the index has no such page"]


def test_a_count_says_when_its_hits_differ_in_colour(plans, monkeypatch):
    monkeypatch.setattr("retrieval.symbol.coloured_alike", lambda *given: np.arange(len(given[-1])) % 2 == 0)
    assert plans.client.count(plans.valve).warnings == [
        "valve: only some of the hits have its colour; set colour to same to keep just those"
    ]


def test_counts_group_and_narrow_by_text(plans, takeoff):
    tags = Counter((one.name, one.tag) for one in plans.truth if one.name in plans.totals)
    assert {(name, tag): n for name, groups in takeoff.by_text().items() for tag, n in groups.items()} == tags
    narrowed = plans.client.count(plans.legend, leave_out=plans.leave_out, text="s2", under="3.svg")
    wanted = Counter((one.drawing, one.name) for one in plans.truth if (one.drawing, one.tag) == ("3.svg", "S2"))
    assert counts_of(narrowed.rows()) == {key: n for key, n in wanted.items() if key[1] in plans.totals}


def test_a_node_gives_the_same_takeoff_and_its_marked_up_pdf(plans, takeoff, tmp_path):
    with symspot.connect(plans.url) as client:
        served = client.count(plans.legend, leave_out=plans.leave_out, near_misses=True)
        assert [[*hits] for hits in served.hits] == [[*hits] for hits in takeoff.hits]
        served.export(tmp_path / "takeoff.pdf")
    summary = pypdfium2.PdfDocument(tmp_path / "takeoff.pdf")[0].get_textpage().get_text_range()
    assert all(name in summary for name in plans.totals)


def test_examples_of_one_name_are_one_symbol_and_other_files_are_named(plans, tmp_path):
    folder = shutil.copytree(plans.legend, tmp_path / "legend")
    (folder / "more").mkdir()
    (folder / "lamp.png").rename(folder / "more" / "diode.PNG")
    shutil.copytree(plans.legend, folder / "@eaDir")
    (folder / "notes.txt").write_text("rev. B")
    (folder / "._valve.png").write_bytes(b"\0\5\26\7")
    counted = plans.client.count(folder, leave_out=plans.leave_out)
    assert counted.totals()["diode"] == plans.totals["diode"] + plans.totals["lamp"]
    assert counted.warnings == [f"{folder / 'notes.txt'} is no picture or saved symbol, and is not counted"]


def test_bad_legends_are_refused_by_name(plans, tmp_path):
    with pytest.raises(symspot.ExampleError, match="holds no picture"):
        plans.client.count(tmp_path)
    (tmp_path / "pump.png").write_bytes(plans.valve.read_bytes()[:90])
    with pytest.raises(symspot.ExampleError, match=r"pump\.png"):
        plans.client.count(tmp_path)
    with pytest.raises(symspot.UsageError, match="x0 < x1"):
        plans.client.count(plans.legend, leave_out=[(9, 9, 1, 1)])
    with pytest.raises(symspot.UsageError, match="list of regions"):
        plans.client.count(plans.legend, leave_out=plans.title_box)
    with pytest.raises(symspot.ExampleError, match="no symbol was found"):
        plans.client.split_legend(symspot.Region("2.svg", 1, plans.legend_box))


@pytest.mark.parametrize("columns", [1, 3, 6])
@pytest.mark.parametrize("below", [False, True])
@pytest.mark.parametrize("ruled", [False, True])
def test_a_legend_splits_into_its_symbols(columns, ruled, below):
    pictures = {name.replace("_", " "): example_of(symbol) for name, symbol in SYMBOLS.items()}
    grey, words, boxes = draw_legend(pictures, columns, ruled, below)
    assert [piece.caption for piece in split_picture(grey, words)] == [*pictures]
    pieces = split_picture(grey_scan(grey, np.random.default_rng(0)), NO_WORDS)
    assert (overlaps(boxes, np.array([piece.box for piece in pieces]))[1].max(axis=1) > 0.95).all()


def test_a_table_under_a_heading_and_over_a_list_gives_only_its_symbols():
    pictures = {name.replace("_", " "): example_of(symbol) for name, symbol in [*SYMBOLS.items()][:3]}
    table, _, boxes = draw_legend(pictures, 1, ruled=True)
    grey = np.pad(table, ((90, 420), (0, 0)), constant_values=255)
    cv2.rectangle(grey, (18, 10), (grey.shape[1] - 18, len(grey) - 10), 0, 2)
    cv2.putText(grey, "LEGEND", (40, 75), (0,), cv2.FontFace("sans"), 44)
    for row, short in enumerate(["WSFN", "CT", "P", "PT", "RB"]):
        for text, x in ((short, 40), ("SOLID SURFACE", 130)):
            cv2.putText(grey, text, (x, len(table) + 130 + 22 * row), (0,), cv2.FontFace("sans"), 18)
    pieces = np.array([piece.box for piece in split_picture(grey, NO_WORDS)])
    assert pieces == pytest.approx(np.add(boxes, [0, 90, 0, 90]), abs=6)


def test_a_tiny_symbol_with_a_caption_is_not_dropped():
    pictures = {name.replace("_", " "): example_of(symbol) for name, symbol in SYMBOLS.items()}
    grey, words, boxes = draw_legend(pictures, 1, False, False)
    left, top, right, bottom = boxes[1].astype(int)
    grey[top - 4 : bottom + 4, left - 4 : right + 4] = 255
    cv2.circle(grey, ((left + right) // 2, (top + bottom) // 2), 5, 0, cv2.FILLED)
    assert [piece.caption for piece in split_picture(grey, words)] == [*pictures]


def test_a_drawn_legend_is_split_corrected_and_not_counted_itself(plans, tmp_path):
    box, folder = spelled(plans.legend_box), tmp_path / "legend"
    split = run("legend", plans.index, "1.svg", folder, "--box", box, "--format", "json")
    assert [row["symbol"] for row in json.loads(split.stdout)] == plans.names
    with pytest.raises(symspot.UsageError, match="not empty"):
        plans.client.split_legend(symspot.Region("1.svg", 1, plans.legend_box)).save(folder)
    (folder / "pump.png").rename(folder / "=motor.png")
    words = "--leave-out", spelled(plans.title_box), "--totals", "--format", "csv"
    rows = csv.DictReader(io.StringIO(run("count", plans.url, folder, *words).stdout))
    renamed = {name.replace("pump", "'=motor"): str(number) for name, number in plans.totals.items()}
    assert {row["symbol"]: row["count"] for row in rows} == renamed


def test_the_command_counts_from_a_box_on_a_file(plans, tmp_path):
    words = "--box", spelled(plans.legend_box), "--leave-out", spelled(plans.title_box), "--format", "json"
    done = run("count", plans.index, plans.archive / "1.svg", *words, "--export", tmp_path / "takeoff.counts.csv")
    rows = json.loads(done.stdout)
    assert [*rows[0]] == ["drawing", "page", "symbol", "count"]
    assert counts_of(rows) == plans.counts
    exported = csv.DictReader(io.StringIO((tmp_path / "takeoff.counts.csv").read_text("utf-8-sig")))
    assert counts_of(exported) == {key: str(number) for key, number in plans.counts.items()}
    with pytest.raises(symspot.UsageError, match="--leave-out"):
        run("count", plans.index, plans.legend, "--leave-out", "1.svg:1,2,3")
