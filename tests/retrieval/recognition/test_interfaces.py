import csv
import io
import json
import re
import shutil
from pathlib import Path

import cv2
import pytest
from playwright.sync_api import expect

import symspot
from retrieval.takeoff.teaching import learn
from retrieval.uploads import Region, portable
from tests.serving import browser_page, node_of
from tests.symspot.test_command_line import run


@pytest.fixture(scope="module")
def node(demo):
    with node_of(demo.index) as url:
        yield url


def test_recognize_prints_a_row_for_each_image_that_it_can_read(models, tmp_path):
    images = tmp_path / "images"
    images.mkdir()
    cv2.imwrite(images / "a.png", cv2.imread(models / "box" / "box-knob.png", 0).T)
    cv2.imwrite(images / "b.png", cv2.imread(models / "box" / "box-knob.png", 0) | 255)
    (images / "c.png").write_bytes(b"")
    done = run("recognize", models, images, "--format", "json", "--picture", tmp_path / "names.png")
    assert json.loads(done.stdout) == [
        {"query": "a.png", "symbol": "box-knob", "score": pytest.approx(1, abs=0.1)},
        {"query": "b.png", "symbol": None, "score": 0},
    ]
    assert (done.returncode, "c.png: the file is empty" in done.stderr) == (3, True)
    assert cv2.imread(tmp_path / "names.png", 0).min() < 100
    assert run("recognize", models, images / "c.png").returncode == 1


def test_similar_prints_ranks_and_keeps_a_name_from_being_a_formula(models, tmp_path):
    image = shutil.copy(models / "valve" / "valve-stem.png", tmp_path / "=1.png")
    done = run("similar", models, image, "--top", 3, "--format", "csv")
    header, first, *rest = csv.reader(io.StringIO(done.stdout))
    assert (header, first[:3], len(rest)) == (["query", "symbol", "rank", "score"], ["'=1.png", "valve-stem", "1"], 2)
    assert run("similar", models, image, "--top", 0).returncode == 2


def test_a_node_answers_as_a_folder_does(node, models, library, tmp_path):
    image = models / "diamond" / "diamond-dot.png"
    with symspot.connect(node) as client:
        assert client.recognize(models, image) == library.recognize(image)
        assert client.similar(models, image, method="relations") == library.similar(image, method="relations")
        (shutil.copytree(models / "diamond", tmp_path / "models") / "bad.png").touch()
        with pytest.warns(UserWarning, match="skipped bad.png: the file is empty"):
            assert client.recognize(tmp_path / "models", image).symbol == "diamond-dot"


def test_a_region_of_the_index_is_named_by_a_saved_symbol(demo, models, tmp_path):
    with symspot.connect(demo.index) as client:
        examples = [portable(models / "plates" / "plates-knob.png"), portable(demo.valve)]
        client.run(learn, examples=examples, decisions=[]).save(tmp_path / "either.symbol")
        shutil.copy(models / "box" / "box-dot.png", tmp_path / "either.png")
        shutil.copy(models / "box" / "box-plain.png", tmp_path)
        hit = client.search(demo.valve, under="plot.png")[0]
        x0, y0, x1, y1 = hit.box
        naming = client.recognize(tmp_path, Region(hit.drawing, hit.page, (x0 - 9, y0 - 9, x1 + 9, y1 + 9)))
    assert (naming.symbol, naming.model) == ("either", "either.symbol")
    assert symspot.open_library(tmp_path).models == ["box-plain.png", "either.symbol"]


def test_the_page_names_a_picture_and_searches_for_a_relative(node, models, tmp_path):
    folder = shutil.copytree(models, tmp_path / "models")
    (folder / "valve" / "valve-stem.png").rename(image := folder / "valve" / "<b>stem.png")
    (folder / "notes.txt").write_text("not a model")
    with browser_page(node) as page:
        page.get_by_role("link", name="Name").click()
        dropped = page.evaluate_handle(
            "(bytes) => { const data = new DataTransfer(); data.items.add(new File([Uint8Array.from(bytes)], 'a.png'));"
            "return data; }",
            [*image.read_bytes()],
        )
        page.get_by_text("No library yet").dispatch_event("drop", {"dataTransfer": dropped})
        page.get_by_text("Library: 1 model").wait_for()
        for button, chosen in (("Choose a folder of models…", folder), ("Choose images…", image)):
            with page.expect_file_chooser() as chooser:
                page.get_by_role("button", name=button).click()
            with page.expect_response("**/work/*"):
                chooser.value.set_files(chosen)
        page.reload()
        expect(page.locator("#naming article h2")).to_have_text("<b>stem", timeout=120_000)
        expect(page.locator("#naming .warnings")).to_be_empty()
        page.locator("#naming button.card", has_text="valve-plain").click()
        expect(page.locator("#takeoff .total")).to_contain_text("hit", timeout=120_000)


def test_the_manuals_python_runs(demo, models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("symbols").symlink_to(models)
    Path("archive.idx").symlink_to(demo.index)
    shutil.copy(models / "valve" / "valve-stem.png", "cut-out.png")
    manual, names = (Path(__file__).parents[3] / "docs" / "naming.md").read_text(encoding="utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert names["naming"].symbol == names["relatives"][0].symbol == "valve-stem"
