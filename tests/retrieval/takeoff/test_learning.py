import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import symspot
from benchmarks.labelled import overlaps
from retrieval.matching.correction import Case, Reach, make_correction
from retrieval.query.example import load_example
from tests.commands import run


def name_of(plans, hit):
    """Return what is drawn at a hit; None in the legend and the title block."""
    here = [one for one in plans.truth if one.drawing == hit.drawing]
    shares = overlaps(np.array(hit.box), np.array([one.box for one in here]))[1][0]
    return here[shares.argmax()].name if shares.max() > 0.5 else None


def found(plans, hits):
    return Counter(filter(None, (name_of(plans, hit) for hit in hits)))


def places_of(plans, name, drawing):
    return [symspot.Region(drawing, 1, one.box) for one in plans.truth if (one.name, one.drawing) == (name, drawing)]


@pytest.fixture(scope="module")
def taught(plans):
    """A globe valve is a valve to this user, and a ball valve is not."""
    globes, ball = (places_of(plans, name, "1.svg")[:2] for name in ("globe valve", "ball valve"))
    return plans.client.learn(plans.valve, accept=globes, reject=ball)


@pytest.fixture(scope="module")
def both_valves(plans):
    return {"valve": plans.totals["valve"], "globe valve": 9}


def test_decisions_on_one_sheet_carry_over_to_the_others(plans, taught, both_valves):
    assert found(plans, plans.client.search(plans.valve)) == {"valve": plans.totals["valve"]}
    assert found(plans, plans.client.search(taught)) == both_valves


def test_rejecting_one_hit_rejects_its_like(plans):
    diode = plans.legend / "diode.png"
    before = plans.client.search(diode)
    assert found(plans, before) == {name: plans.totals[name] for name in ("diode", "lamp")}
    lamp, plain = (next(hit for hit in before if name_of(plans, hit) == name) for name in ("lamp", "diode"))
    after = plans.client.search(plans.client.learn(diode, accept=[plain], reject=[lamp]))
    assert found(plans, after)["diode"] == plans.totals["diode"]
    assert found(plans, after)["lamp"] < plans.totals["lamp"]


@pytest.mark.parametrize(("name", "verdict", "place"), [("valve", "accept", "valve"), ("diode", "reject", "lamp")])
def test_one_right_decision_costs_no_true_hit(plans, name, verdict, place):
    symbol = plans.client.learn(plans.legend / f"{name}.png", **{verdict: places_of(plans, place, "1.svg")[:1]})
    assert found(plans, plans.client.search(symbol))[name] == plans.totals[name]


def test_a_decision_reaches_its_like_and_not_all_that_lies_beyond_it():
    reach = Reach.of(np.array([[4.0, 0]]), np.array([[4.0, 9]]))
    like, beyond, usual, opposite = reach.over(np.array([[4.5, 1], [12, 0], [1, 0], [4, 6]]))
    assert (like, beyond, usual, opposite) == (1, 0, 0, 0)


def test_one_rejection_lowers_no_other_score_but_several_do(plans):
    doubtful = Case(np.zeros((32, 32), np.float32), 1.0, 0.8, right=False)
    biases = [make_correction(load_example(plans.valve), [doubtful] * number).bias for number in (1, 3)]
    assert biases[0] == 0 > biases[1]


def test_the_last_decision_on_a_place_holds_whatever_the_model_says(plans, taught, both_valves):
    [wrong, *_] = places_of(plans, "valve", "2.svg")
    rejected = plans.client.learn(taught, reject=[wrong])
    assert found(plans, plans.client.search(rejected))["valve"] == plans.totals["valve"] - 1
    again = plans.client.learn(rejected, accept=[wrong])
    assert (again.accepted, again.rejected) == (3, 2)
    assert found(plans, plans.client.search(again)) == both_valves


def test_several_examples_give_one_hit_a_place(plans):
    pump = next(one for one in plans.truth if one.name == "pump")
    place = symspot.Region(pump.drawing, 1, pump.box)
    symbol = plans.client.learn([plans.valve, plans.legend / "ball valve.png", plans.valve], accept=[place])
    assert symbol.examples == 3
    hits = plans.client.search(symbol, near_misses=True)
    assert found(plans, hits.accepted()) == {name: plans.totals[name] for name in ("valve", "ball valve", "pump")}
    assert found(plans, hits)["valve"] == plans.totals["valve"]


def test_a_saved_symbol_stands_for_an_example_anywhere(plans, taught, both_valves, tmp_path):
    folder = shutil.copytree(plans.legend, tmp_path / "legend")
    taught.save(path := folder / "valve.symbol")
    local = [*plans.client.search(path)]
    with symspot.connect(plans.url) as client:
        assert [*client.search(path)] == local
        assert [*client.search(client.learn(path))] == local
    assert [*symspot.spot(plans.archive / "3.svg", path)] == [hit for hit in local if hit.drawing == "3.svg"]
    counted = plans.client.count(folder, leave_out=plans.leave_out)
    assert counted.totals() == {**plans.totals, "valve": sum(both_valves.values())}
    path.write_text(json.dumps(json.loads(taught.content), indent=1), "utf-16", newline="\r\n")
    assert [*plans.client.search(path)] == local


def test_learning_goes_on_in_another_archive(plans, taught, both_valves, demo):
    with symspot.connect(demo.index) as client:
        further = client.learn(taught, accept=client.search(taught)[:1])
        assert client.learn(taught).accepted == 2
    assert (further.accepted, further.rejected) == (3, 2)
    assert found(plans, plans.client.search(further)) == both_valves


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(version=99), "version 99"),
        (lambda saved: saved.pop("format"), "no saved symbol"),
        (lambda saved: saved.update(examples=[]), "damaged saved symbol"),
        (lambda saved: saved.update(decisions=[]), "damaged saved symbol"),
        (lambda saved: saved["examples"][0].update(png="AAAA"), "valve.symbol"),
        (lambda saved: saved["examples"][0]["cases"][0].update(score=float("nan")), "damaged saved symbol"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(plans, taught, tmp_path, damage, message):
    damage(saved := json.loads(taught.content))
    (tmp_path / "valve.symbol").write_text(json.dumps(saved))
    with pytest.raises(symspot.ExampleError, match=message):
        plans.client.search(tmp_path / "valve.symbol")


def test_decisions_that_fit_nothing_are_named(plans, taught):
    with pytest.raises(symspot.ExampleError, match="damaged saved symbol"):
        plans.client.search(taught.content[:500])
    with pytest.raises(symspot.UsageError, match=r"no drawing 9\.svg"):
        plans.client.learn(plans.valve, accept=[symspot.Region("9.svg", 1, (0, 0, 9, 9))])
    blank = symspot.Region("2.svg", 1, (1200, 100, 1260, 140))
    with pytest.raises(symspot.ExampleError, match=r"1200, 100, 1260, 140 on page 1 of 2\.svg: it is blank"):
        plans.client.learn(plans.valve, accept=[blank])
    assert "no hit to reject" in plans.client.learn(plans.valve, reject=[blank]).warnings[0]


def test_the_command_learns_and_overwrites_only_what_it_continues(plans, both_valves, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    globes, ball = (places_of(plans, name, "1.svg")[:2] for name in ("globe valve", "ball valve"))
    review = [{"drawing": hit.drawing, "page": 1, "box": hit.box, "accepted": False} for hit in ball]
    (tmp_path / "review.json").write_text(json.dumps({"decisions": review}))
    places = [f"--accept=1.svg:{','.join(map(str, hit.box))}" for hit in globes]
    words = "learn", plans.index, plans.valve, *places, "--decisions", "review.json", "--save", "tap.symbol"
    assert re.search(r"Saved tap.symbol: \d examples?, 2 accepted", run(*words).stderr)
    assert found(plans, plans.client.search(tmp_path / "tap.symbol")) == both_valves
    with pytest.raises(symspot.UsageError, match="exists"):
        run(*words)


@pytest.mark.parametrize("page", ["counting.md", "learning.md"])
def test_the_manual_s_python_runs(plans, tmp_path, monkeypatch, page):
    shutil.copytree(plans.legend, tmp_path / "legend")
    shutil.copytree(plans.index, tmp_path / "archive.idx")
    shutil.copy(plans.valve, tmp_path)
    monkeypatch.chdir(tmp_path)
    [code] = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs" / page).read_text("utf-8"), re.DOTALL
    )
    exec(code, names := {})
    assert names["takeoff"].totals()["pump"] >= plans.totals["pump"]
