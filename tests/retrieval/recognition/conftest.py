import cv2
import pytest

import symspot
from symspot.demo.canvas import example_of
from symspot.demo.symbols import can_carry, make_symbol


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder of five families whose members differ by one mark. Tests must not change it."""
    folder = tmp_path_factory.mktemp("models")
    for outline in ("valve", "box", "circle", "diamond", "plates"):
        (folder / outline).mkdir()
        for mark in ("plain", "stem", "knob", "dot", "head_out", "solid"):
            if can_carry(outline, mark):
                cv2.imwrite(folder / outline / f"{outline}-{mark}.png", example_of(make_symbol(outline, mark), 90))
    return folder


@pytest.fixture(scope="session")
def library(models):
    return symspot.open_library(models)
