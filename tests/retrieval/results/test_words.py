import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import UsageError
from indexer.reading import ocr
from indexer.reading.page import NO_WORDS, Words
from indexer.store.shard import join_words
from retrieval.options import Options
from retrieval.results.tags import words_of_hits
from symspot.demo.canvas import Canvas


def texts_of(boxes, words, accepted=None):
    """Words are given by their top left corners, and are 30 x 15."""
    page = Words(np.array([(x, y, x + 30, y + 15) for _, x, y in words], np.float32), [word[0] for word in words])
    accepted = np.ones(len(boxes), bool) if accepted is None else np.array(accepted)
    counts, numbers = words_of_hits(np.array(boxes), np.ones(len(boxes), int), accepted, join_words([NO_WORDS, page]))
    return [[page.texts[number] for number in some] for some in np.split(numbers, np.cumsum(counts)[:-1])]


def test_words_inside_come_first_then_those_beside_and_far_ones_not_at_all():
    words = [("far", 200, 40), ("10k", 120, 40), ("near", 103, 40), ("PI", 35, 40), ("X9", 300, 40)]
    assert texts_of([(0, 0, 100, 100)], words) == [["PI", "near", "10k"]]


@given(st.integers(3, 16), st.integers(32, 45))
def test_in_a_tight_row_each_keeps_its_own_tag_though_the_neighbours_is_nearer(count, offset):
    boxes = [(80 * k, 0, 80 * k + 24, 90) for k in range(count)]
    words = [(f"R{k}", 80 * k + offset + 4, 40) for k in range(count)]
    assert texts_of(boxes, words) == [[f"R{k}"] for k in range(count)]


def test_a_value_goes_with_the_tag_above_it():
    words = [("C1", 40, 20), ("1uF", 42, 42), ("C2", 120, 20), ("10uF", 122, 42)]
    assert list(map(sorted, texts_of([(0, 0, 24, 90), (80, 0, 104, 90)], words))) == [["1uF", "C1"], ["10uF", "C2"]]


def test_a_near_miss_takes_no_word_from_a_hit():
    assert texts_of([(0, 0, 50, 50), (95, 0, 145, 50)], [("S1", 62, 20)], [True, False])[0] == ["S1"]


@pytest.mark.parametrize(
    ("pattern", "word", "wanted"),
    [("S1", "s1", True), ("S1", "S12", False), ("S?", "S2", True), ("D[0]", "D[0]", True), ("e\u0301*", "Éa", True)],
)
def test_a_pattern_is_for_a_whole_word_in_any_case(pattern, word, wanted):
    assert Options(text=pattern).wants(word) == wanted


@pytest.mark.parametrize("pattern", ["", "PI 47"])
def test_a_pattern_that_no_word_can_match_is_refused(pattern):
    with pytest.raises(UsageError, match="one word"):
        Options(text=pattern)


def test_ocr_reads_turned_words_and_each_once_across_tiles(monkeypatch):
    monkeypatch.setattr(ocr, "TILE", 480)
    places = {"FV-101": (350, 60, 0), "R47": (80, 200, 90), "C33": (250, 200, -90), "PUMP": (600, 200, 35)}
    grey = np.full((320, 700), 255, np.uint8)
    for text, (x, y, angle) in places.items():
        canvas = Canvas(200, 200, 2)
        canvas.write(text, 100 - 7 * len(text) + 109j, 18)
        move = cv2.getRotationMatrix2D((100, 100), angle, 1) + np.array([[0, 0, x - 100], [0, 0, y - 100]])
        grey = np.minimum(grey, cv2.warpAffine(canvas.picture(), move, grey.shape[::-1], borderValue=255))
    words = ocr.add_read_words(grey, NO_WORDS)
    assert sorted(words.texts) == sorted(places)
    centres = (words.boxes[:, :2] + words.boxes[:, 2:]) / 2
    assert centres == pytest.approx(np.array([places[text][:2] for text in words.texts]), abs=10)
    known = Words(words.boxes[:1], ["own"])
    assert ocr.add_read_words(grey, known).texts == ["own", *words.texts[1:]]
