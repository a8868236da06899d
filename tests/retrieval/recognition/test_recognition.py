import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import symspot
from benchmarks.librecad import DAMAGES
from retrieval.recognition import folder
from symspot.demo.canvas import example_of
from symspot.demo.symbols import line, make_symbol
from tests.planting import page_with


def picture_of(name, **pose):
    return page_with(make_symbol(*name.split("-")), **pose)[0].picture()


@given(st.data(), st.floats(0, 360), st.booleans(), st.floats(45, 160))
def test_each_model_is_told_from_its_twins_at_any_pose(library, data, angle, mirrored, size):
    name = Path(data.draw(st.sampled_from(library.models))).stem
    naming = library.recognize(picture_of(name, size=size, angle=angle, mirrored=mirrored))
    assert (naming.symbol, naming.score > 0.75) == (name, True)


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_symbols_are_named(library, damage):
    rng, names = np.random.default_rng(0), ["valve-stem", "circle-dot", "box-knob", "diamond-plain"]
    pictures = [picture_of(name, size=120, pen=3, angle=25)[130:-130, 130:-130] for name in names]
    assert [library.recognize(DAMAGES[damage](picture, rng)).symbol for picture in pictures] == names


def test_a_symbol_is_named_with_its_wires_and_a_label(library):
    canvas, placed = page_with(make_symbol("valve", "knob"), angle=90)
    canvas.wire_up(placed, 60)
    canvas.draw([line(0 + 225j, 320 + 235j)])
    canvas.write("HV-104", 195 + 150j, 11)
    assert library.recognize(canvas.picture()[70:250, 80:260]).symbol == "valve-knob"


@pytest.mark.parametrize("stranger", ["zigzag-plain", "triangle-hook", "arrow-ring", "box-cross"])
def test_a_stranger_gets_no_name_though_it_holds_a_model(library, stranger):
    assert library.recognize(picture_of(stranger, size=100, angle=30)).symbol is None


def test_a_large_negative_and_a_box_on_a_page(library):
    assert library.recognize(255 - picture_of("box-stem", size=600, pen=5)).symbol == "box-stem"
    page = np.hstack([picture_of("box-stem"), picture_of("valve-dot")])
    assert library.recognize(page, box=(390, 90, 570, 230)).symbol == "valve-dot"


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (60, 60), (700, 2)])
@pytest.mark.parametrize("ink", [0, 0.02, 0.5, 1])
def test_blanks_and_noise_get_no_name(library, shape, ink):
    assert library.recognize(np.random.default_rng(0).random(shape) >= ink).symbol is None


def test_only_changed_files_are_prepared_again(models, tmp_path, monkeypatch):
    own, prepared, make_entry = shutil.copytree(models / "valve", tmp_path / "models"), [], folder.make_entry
    monkeypatch.setattr(folder, "cache_folder", lambda: tmp_path)
    symspot.open_library(own)
    monkeypatch.setattr(folder, "make_entry", lambda model: prepared.append(model.name) or make_entry(model))
    cv2.imwrite(own / "valve-dot.png", example_of(make_symbol("zigzag")))
    assert symspot.open_library(own).recognize(picture_of("zigzag-plain")).symbol == "valve-dot"
    assert prepared == ["valve-dot.png"]
    [cache] = (tmp_path / "libraries").iterdir()
    cache.write_bytes(cache.read_bytes()[:-40])
    assert symspot.open_library(own).recognize(picture_of("valve-stem")).symbol == "valve-stem"


def test_useless_models_are_listed_and_a_library_of_them_is_refused(models, tmp_path):
    (tmp_path / "empty.png").touch()
    with pytest.raises(symspot.ExampleError, match=r"no model that can be used; empty\.png: the file is empty"):
        symspot.open_library(tmp_path)
    shutil.copy(models / "box" / "box-dot.png", tmp_path)
    library = symspot.open_library(tmp_path)
    assert (library.models, [row.drawing for row in library.skipped]) == (["box-dot.png"], ["empty.png"])
