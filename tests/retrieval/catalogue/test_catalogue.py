import json
import re
import shutil
import threading
import zipfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

import symspot
from indexer.store import catalogue_files
from retrieval.catalogue import jobs, tasks, updating
from retrieval.catalogue.scraps import is_broken_off, is_pattern, is_scrap
from retrieval.catalogue.shapes.polygons import as_pairs
from retrieval.query.supervision import check_wanted
from symspot.demo.archive import SYMBOLS
from symspot.demo.pages import Style, draw_page
from tests.serving import browser_page, node_of
from tests.symspot.test_command_line import run

MARKUP = "</script><img src=x onerror=alert(1)>"
ARROW, STAR = "M0-1H4V-2.5L8 0 4 2.5V1H0z", "M0-5 1-1 5 0 1 1 0 5-1 1-5 0-1-1z"


def svg(body):
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-99 -99 300 300">{body}</svg>'


@pytest.fixture(scope="module")
def clip_art(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip-art")
    for number in range(3):
        paths = [(ARROW, 0), (ARROW, 90), (STAR, 180)]
        body = "".join(
            f'<path d="{d}" transform="translate({x}) rotate({x + 40 * number}) scale({number + 3})"/>'
            for d, x in paths
        )
        (folder / f"{number}.svg").write_text(svg(body))
    (folder / "odd.svg").write_text(
        svg(f'<circle id="{MARKUP.replace("<", "&lt;")}" r="9"/><path d="M0 0h9" stroke="red"/>')
    )
    return folder


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder, rng, truth = tmp_path_factory.mktemp("symbols"), np.random.default_rng(1), {}
    (folder / "drawings").mkdir()
    for number in range(4):
        page, instances = draw_page(2 * list(SYMBOLS.items()), Style(sizes=(60, 100), crossings=0), rng)
        Image.fromarray(page).save(folder / "drawings" / f"{number}.png")
        truth[str(number)] = [(instance.name, instance.box, False) for instance in instances]
    symspot.build(folder / "drawings", folder / "index", workers=1)
    return SimpleNamespace(index=folder / "index", truth=truth, found=symspot.shapes(folder / "index"))


def test_a_folder_falls_into_families_at_any_cut(clip_art):
    found = symspot.shapes(clip_art)
    assert [family.size for family in found.clusters] == [6, 3]
    assert [shape.element for shape in found.outliers] == [MARKUP] and found.open_paths == 1
    assert found.cophenetic > 0.9 and len(found.clusters[1].mean) == 8
    assert [family.size for family in found.at(1).clusters] == [10] and found.cut == 0.1
    alike = found.like(f"{clip_art}/1.svg#path[3]", top=4)
    assert [shape.element for shape, _ in alike[:3]] == ["path[3]"] * 3 and alike[2][1] == 0 < alike[3][1]


def test_the_command_prints_saves_and_names_what_it_skipped(clip_art, tmp_path):
    for path in clip_art.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    (tmp_path / "cut.svg").write_text("<svg")
    done = run("shapes", tmp_path, "--format", "json", "--pictures", tmp_path / "saved", "--only", "2")
    assert done.returncode == 3 and "Skipped cut.svg" in done.stderr and "1 open path" in done.stderr
    assert [cluster["size"] for cluster in json.loads(done.stdout)["clusters"]] == [6, 3]
    [stars] = symspot.shapes(tmp_path / "saved", cut=0.01).clusters
    assert {shape.drawing for shape in stars.members} == {"family-002-mean.svg", "family-002-medoid.svg"}


def test_mistakes_are_explained(clip_art, tmp_path):
    (tmp_path / "line.svg").write_text(svg('<path d="M0 0h9" stroke="red"/>'))
    with pytest.raises(symspot.DrawingError, match="no closed shape"):
        symspot.shapes(tmp_path)
    for wrong in ({"cut": -1}, {"cut": float("nan")}, {"linkage": "mean"}, {"tries": 3}):
        with pytest.raises(symspot.UsageError):
            symspot.shapes(clip_art, **wrong)
    alone = symspot.shapes(clip_art / "odd.svg")
    assert (alone.cophenetic, alone.clusters, len(alone.outliers)) == (None, [], 1)
    with pytest.raises(symspot.UsageError, match="not an empty folder"):
        alone.save_pictures(tmp_path)
    with pytest.raises(symspot.ExampleError, match="no closed shape"):
        alone.like(tmp_path / "line.svg")


def test_an_index_gives_each_of_its_symbols_once(archive):
    def shown_at(drawing, box):
        """A label's box has the leads, and a picture may trim them, or the ends of a zigzag."""
        for name, label, _ in archive.truth[Path(drawing).stem]:
            size = np.subtract(label[2:], label[:2]).max()
            apart = np.abs(np.subtract(box, label).reshape(2, 2).mean(axis=0)).max()
            if apart < 0.2 * size and np.subtract(box[2:], box[:2]).max() > (0.4 if name == "resistor" else 0.5) * size:
                return name
        return None

    found = [
        Counter(shown_at(sheet.drawing, box) for sheet in entry.sheets for box in sheet.boxes)
        for entry in archive.found.clusters
    ]
    assert sorted(str(name) for names in found for name in names) == sorted(SYMBOLS)
    assert min(names.total() for names in found) >= 7


@pytest.mark.parametrize(
    ("strokes", "scrap"),
    [
        ([[10 + 50j, 90 + 50j]], True),
        ([[10 + 90j, 80 + 20j, 92 + 20j]], True),
        ([[10 + 10j, 10 + 90j, 90 + 90j]], True),
        ([50 + 90j + 60 * np.exp(-1j * np.linspace(0.9, 2.2, 20))], True),
        ([[at + 10j, at + 90j, 90 + 90j, 90 + at * 1j, 10 + at * 1j] for at in range(10, 91, 8)], True),
        ([[20 + 50j, 50 + 10j, 80 + 50j], [50 + 10j, 50 + 90j]], False),
        ([[5 + 50j, *(at + 50j - 8j * abs(np.sin(at * np.pi / 12)) for at in range(24, 73)), 95 + 50j]], False),
        ([[20 + 50j, 50 + 10j, 80 + 50j, 20 + 50j]], False),
    ],
)
def test_bare_strokes_and_cross_hatching_are_no_symbols(strokes, scrap):
    lines = [as_pairs(np.array(stroke)).astype(np.int32) for stroke in strokes]
    assert is_scrap(cv2.polylines(np.zeros((100, 100), np.uint8), lines, False, 1, 2), 2.5) == scrap


def test_a_cell_of_a_grid_is_a_pattern_and_a_box_in_a_row_is_not():
    grid = np.zeros((121, 121), np.uint8)
    grid[::40] = grid[:, ::40] = 1
    row = np.pad(grid[40:81], ((40, 40), (0, 0)))
    assert [is_pattern(grid[40:81, 40:81], around, 1) for around in (grid, row)] == [True, False]


def test_half_a_letter_is_broken_off_and_a_fork_on_a_lead_is_not():
    cup = cv2.polylines(np.zeros((40, 40), np.uint8), [np.array([[8, 0], [8, 20], [32, 20], [32, 0]])], False, 1, 3)
    fork = cv2.line(np.roll(cup, 5, axis=0), (20, 25), (20, 39), 1, 3)
    assert (is_broken_off(cup), is_broken_off(fork)) == (True, False)


def test_the_catalogue_is_kept_and_an_update_works_on_what_changed(archive, tmp_path, monkeypatch):
    drawings = shutil.copytree(archive.index.parent / "drawings", tmp_path / "drawings")
    index, searched = shutil.copytree(archive.index, tmp_path / "index"), set()

    def search_pages(shards, spread, pictures, pages):
        searched.update(pages)
        return tasks.search_pages(shards, spread, pictures, pages)

    def write(location, content, write=catalogue_files.write):
        if location.startswith(str(index)):
            raise PermissionError
        write(location, content)

    monkeypatch.setattr(updating, "search_pages", search_pages)
    assert symspot.shapes(index, tries=1).to_dict() == archive.found.to_dict() and not searched
    (drawings / "0.png").unlink()
    ImageOps.flip(Image.open(drawings / "1.png")).save(drawings / "1.png")
    symspot.build(drawings, index, workers=1)
    monkeypatch.setattr(catalogue_files, "write", write)  # the index is read-only now
    after = symspot.shapes(index, tries=3)
    assert searched == {("1.png", 1)} and after.pages == 3
    assert {e.name: e.picture for e in after.clusters} == {e.name: e.picture for e in archive.found.clusters}
    assert {sheet.drawing for sheet in after.clusters[0].sheets} == {"1.png", "2.png", "3.png"}
    searched.clear()
    assert symspot.shapes(index, tries=3).to_dict() == after.to_dict() and not searched


def test_a_blank_index_has_an_empty_catalogue(tmp_path):
    Image.new("L", (300, 200), 255).save(tmp_path / "blank.png")
    symspot.build(tmp_path / "blank.png", tmp_path / "index", workers=1)
    found = symspot.shapes(tmp_path / "index")
    assert (found.clusters, found.cophenetic, found.complete) == ([], None, True)
    found.save_html(tmp_path / "all.html")
    with browser_page((tmp_path / "all.html").as_uri()) as page:
        page.get_by_text("0 symbols on 1 page").wait_for()


def test_the_saved_page_moves_the_cut_and_saves_a_shape(clip_art, tmp_path):
    symspot.shapes(clip_art).save_html(tmp_path / "all.html")
    with browser_page((tmp_path / "all.html").as_uri()) as page:
        assert page.locator(".families .large b").all_inner_texts() == ["6", "3"]
        page.locator(".families .small .card").click()
        assert page.locator(".detail b").inner_text() == f"{MARKUP} in odd.svg"
        assert page.locator(".families [aria-current]").all_inner_texts() == [f"{MARKUP} in odd.svg"]
        with page.expect_download() as saving:
            page.get_by_text("Save as SVG").click()
        assert saving.value.suggested_filename.startswith("odd-")
        saving.value.save_as(tmp_path / "saved.svg")
        page.get_by_text("Shapes like this").click()
        assert page.locator(".detail .card").first.inner_text() == "0.000"
        page.get_by_label("Cut").press("End")
        assert page.locator(".families .large b").all_inner_texts() == ["10"]
    [(shape, apart)] = symspot.shapes(clip_art).like(tmp_path / "saved.svg", top=1)
    assert shape.element == MARKUP and apart < 0.01


def kept(page):
    return page.expect_response(lambda response: "/work/" in response.url and response.request.method == "POST")


def test_a_node_builds_the_catalogue_and_keeps_the_work_on_it(archive, clip_art, tmp_path, monkeypatch):
    first, second = archive.found.clusters[:2]
    index = shutil.copytree(archive.index, tmp_path / "index", ignore=shutil.ignore_patterns("catalogue"))
    finish = threading.Event()

    def updated(snapshot, before, tries, report):
        """Stand in for the work, which the fixture has done."""
        report(0.5)
        while not finish.wait(0.02):
            check_wanted()
        shutil.copytree(archive.index / "catalogue", index / "catalogue")
        return jobs.read_kept(snapshot)

    monkeypatch.setattr(jobs, "updated", updated)
    with node_of(index) as url, browser_page(f"{url}#shapes") as page:
        expect(page.get_by_label("Cataloguing")).to_have_attribute("value", "0.5")
        page.get_by_text("Cancel", exact=True).click()
        page.get_by_text("Start again").click()
        page.get_by_label("Cataloguing").wait_for()
        with page.expect_file_chooser() as choosing:
            page.get_by_text("A folder of vector files").click()
        with kept(page):
            choosing.value.set_files(clip_art)
        with kept(page):
            page.get_by_label("Cut").press("End")
        finish.set()
        assert symspot.shapes(url).to_dict() == archive.found.to_dict()
        expect(page.get_by_text("10 closed shapes")).to_be_visible()
        page.reload()
        expect(page.locator(".families .large b")).to_have_text(["10"], timeout=60_000)

        page.get_by_text("The index's symbols").click()
        page.get_by_label("For the legend").nth(1).check()
        with page.expect_response(lambda response: '"selected"' in (response.request.post_data or "")):
            page.locator(".face").nth(1).click()
        page.reload()
        expect(page.locator(".families [aria-current]")).to_contain_text(second.name)
        expect(page.locator(".shown-item")).to_contain_text(second.name)
        expect(page.locator(".detail .sheet.closer")).to_be_visible()
        with page.expect_download() as saving:
            page.get_by_text("Export legend of 1").click()
        with zipfile.ZipFile(saving.value.path()) as legend:
            assert {name: legend.read(name) for name in legend.namelist()} == {"legend/symbol-002.png": second.picture}

        page.locator(".families").get_by_text("Search").first.click()
        expect(page.locator("#takeoff .total")).to_contain_text(f"{first.size} hits", timeout=60_000)
        searched = page.url
        page.go_back()
        page.get_by_text("Count them").click()
        page.wait_for_url(lambda link: "#takeoff/" in link and link != searched)
        expect(page.locator("#takeoff .total")).to_contain_text(f"{second.size} hits", timeout=60_000)


def test_the_manual_s_example_runs(clip_art, archive, tmp_path, monkeypatch):
    shutil.copytree(clip_art, tmp_path / "clip-art")
    shutil.copytree(archive.index, tmp_path / "archive.idx")
    monkeypatch.chdir(tmp_path)
    manual, names = (Path(__file__).parents[3] / "docs" / "shapes.md").read_text(encoding="utf-8"), {}
    exec(*re.findall(r"```python\n(.*?)```", manual, re.DOTALL), names)
    assert len(names["hits"]) == names["symbol"].size
    sizes = {entry.name: entry.size for entry in archive.found.clusters[:2]}
    with symspot.connect("archive.idx") as client:
        assert client.count("some.takeoff").totals() == client.count("legend").totals() == sizes
