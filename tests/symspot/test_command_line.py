import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import symspot
from symspot.demo.canvas import example_of
from symspot.demo.symbols import make_symbol
from tests.serving import node_of


def run(*words, cwd=None):
    return subprocess.run(
        [sys.executable, "-m", "symspot", *map(str, words)], capture_output=True, text=True, timeout=400, cwd=cwd
    )


def test_the_demo_runs_twice_and_draws_its_picture(tmp_path):
    assert [run("demo", cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    red, green, _ = np.asarray(Image.open(tmp_path / "symspot-demo" / "hits.png")).astype(int).T
    assert (green - red > 100).sum() > 1000


def test_the_formats_hold_the_same_hits(demo):
    output = {
        form: run("search", demo.index, demo.valve, "--format", form).stdout
        for form in ("json", "jsonl", "csv", "table")
    }
    hits = json.loads(output["json"])
    assert list(hits[0]) == [
        "query",
        "drawing",
        "page",
        "box",
        "score",
        "accepted",
        "angle",
        "scale",
        "mirrored",
        "text",
    ]
    assert [json.loads(line) for line in output["jsonl"].splitlines()] == hits
    assert [float(row["x0"]) for row in csv.DictReader(io.StringIO(output["csv"]))] == [hit["box"][0] for hit in hits]
    assert [line.split()[1] for line in output["table"].splitlines()[1:]] == [hit["drawing"] for hit in hits]


def test_unreadable_drawings_are_named_and_the_rest_indexed(demo, tmp_path):
    archive = tmp_path / "archive"
    archive.mkdir()
    shutil.copy(demo.archive / "plot.png", archive / "=cmd\x1b[0m.png")
    (archive / "empty.tif").touch()
    (archive / "cut.png").write_bytes((demo.archive / "plot.png").read_bytes()[:3000])
    for done in (run("index", archive, tmp_path / "index"), run("spot", archive, demo.valve)):
        assert done.returncode == 3
        assert "Skipped empty.tif: the file is empty" in done.stderr
        assert "Skipped cut.png: the PNG is damaged" in done.stderr
        assert "\x1b" not in done.stdout
    facts = json.loads(run("info", tmp_path / "index", "--format", "json").stdout)
    assert (facts["drawings"], len(facts["skipped"])) == (1, 2)
    rows = csv.DictReader(io.StringIO(run("search", tmp_path / "index", demo.valve, "--format", "csv").stdout))
    assert {row["drawing"][:5] for row in rows} == {"'=cmd"}


def test_a_node_is_searched_reviewed_and_exported(demo, tmp_path):
    with symspot.connect(demo.index) as client:
        hits = [vars(hit) | {"box": list(hit.box)} for hit in client.search(demo.doubted, near_misses=True)]
    decisions = [hits[0] | {"accepted": False}, hits[-1] | {"accepted": True}]
    (tmp_path / "review.json").write_text(json.dumps({"decisions": decisions}), encoding="utf-16")
    with node_of(demo.index) as url:
        options = "--format json --decisions review.json --export hits.json --export hits.pdf"
        done = run("search", url, demo.doubted, *options.split(), cwd=tmp_path)
    expected = [hit for hit in hits[1:] if hit["accepted"]] + decisions[1:]
    assert json.loads(done.stdout) == json.loads((tmp_path / "hits.json").read_text()) == expected
    assert (tmp_path / "hits.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("command", ["search", "spot"])
def test_a_bad_example_is_named_and_the_others_are_answered(demo, tmp_path, command):
    Image.new("L", (40, 40), 255).save(tmp_path / "white.png")
    where = demo.index if command == "search" else demo.archive
    done = run(command, where, tmp_path / "white.png", demo.valve, "--format", "json")
    assert (done.returncode, {hit["query"] for hit in json.loads(done.stdout)}) == (1, {"valve.png"})
    assert "white.png: it is blank" in done.stderr


def test_a_bad_example_does_not_hide_a_skipped_drawing(demo, tmp_path):
    shutil.copy(demo.archive / "plot.png", tmp_path)
    (tmp_path / "empty.tif").touch()
    done = run("spot", tmp_path, tmp_path / "missing.png", demo.valve)
    assert done.returncode == 1
    assert "empty.tif" in done.stderr and "missing.png" in done.stderr


def test_no_hits_says_so(demo, tmp_path):
    Image.fromarray(example_of(make_symbol("funnel", "stem"))).save(tmp_path / "absent.png")
    done = run("search", demo.index, tmp_path / "absent.png", "--format", "json", "--picture", tmp_path / "hits.jpg")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])
    assert "absent.png: no hits" in done.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("search nowhere {valve}", 1, "nowhere does not exist"),
        ("search {archive} {valve}", 1, "is not an index"),
        ("search {index} missing.png", 1, "missing.png: no such file"),
        ("search {index} {archive}/plot.png --box 0,0,9,9", 1, "blank"),
        ("search {index} {valve} --page 2", 1, "no page 2"),
        ("search {index} {valve} --format xml", 2, "jsonl"),
        ("search {index} {valve} --box a,b", 2, "--box takes numbers"),
        ("search {index} {valve} --picture hits.doc", 2, ".png"),
        ("search {index} {valve} --colour", 2, "--colour"),
        ("index nowhere new", 1, "no such file or folder"),
        ("index {archive} new --workers 0", 2, "at least 1"),
        ("search {index} {valve} --export hits.xls", 2, ".parquet"),
        ("search {index} {valve} --decisions {valve}", 2, "not a file of decisions"),
        ("serve {index} --host 0.0.0.0", 2, "needs a token"),
        ("demo {archive}", 2, "in use"),
    ],
)
def test_a_mistake_gets_one_clear_line(demo, tmp_path, words, status, message):
    done = run(*(word.format(**vars(demo)) for word in words.split()), cwd=tmp_path)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (status, "")
    assert message in line
    assert list(tmp_path.iterdir()) == []


def test_a_search_loads_nothing_that_it_does_not_need(demo):
    command = [sys.executable, "-X", "importtime", "-m", "symspot", "search", demo.index, demo.valve]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in loaded
    assert not loaded & {"pandas.core", "httpx", "fastapi", "distributed", "reportlab", "sklearn"}


def test_help_has_examples_and_loads_nothing_heavy():
    program = "import sys, symspot.cli; print(sorted({'numpy', 'numba', 'dask', 'cv2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
    for command in ("index", "search", "spot", "serve", "info", "demo"):
        assert f"  symspot {command}" in run(command, "--help").stdout
