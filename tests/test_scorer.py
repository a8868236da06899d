import pytest

from benchmarks.accuracy import score_set


def test_figures_of_a_case_that_can_be_checked_by_eye():
    first, second, alike, elsewhere = ((x, 0, x + 10, 10) for x in (0, 20, 40, 60))
    truth = {"plan": [("door", first, False), ("door", second, False), ("door", alike, True)]}
    doors = [(first, 0.9, True), (alike, 0.85, True), (first, 0.8, True), (second, 0.5, False)]
    means, _ = score_set(
        truth, {"door": [("plan.png", *hit) for hit in doors], "tub": [("plan.png", elsewhere, 0.9, True)]}
    )
    assert means == pytest.approx({"mAP": (1 + 2 / 3) / 2, "precision": 0.5, "recall": 0.5, "F1": 0.5, "phantoms": 1})
