"""The take-offs that a node keeps, through its routes."""

import base64
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

import symspot
from retrieval.query import example
from retrieval.query.supervision import check_wanted
from retrieval.results.hit_table import hit_table
from retrieval.results.originals import digest_of
from retrieval.service.server import takeoffs
from retrieval.takeoff import matches, store
from retrieval.takeoff.piles import make_piles
from tests.serving import node_of


def upload(path):
    return {"name": path.name, "content": base64.b64encode(path.read_bytes()).decode()}


class Editor:
    def __init__(self, url, takeoff=None):
        self.takeoff, self.name = takeoff or uuid.uuid4().hex, uuid.uuid4().hex
        self.url = f"{url}/takeoffs/{self.takeoff}"

    def send(self, route, status=200, **fields):
        body = fields if route == "export" else {"id": uuid.uuid4().hex, "editor": self.name} | fields
        answer = httpx.post(f"{self.url}/{route}", json=body, timeout=120, trust_env=False)
        assert answer.status_code == status, answer.text
        return answer.json()

    def set(self, path, new, old=None, **fields):
        return self.send("edit", label="Set", changes=[{"path": path, "old": old, "new": new}], **fields)

    def add(self, path, **fields):
        return [*self.send("add", label="Add", files=[upload(path)], **fields)["state"]["document"]["symbols"]][-1]

    def document(self):
        return httpx.get(self.url, trust_env=False).json()["document"]

    def decide(self, item, accepted, **fields):
        place = {name: item[name] for name in ("symbol", "drawing", "page", "box")}
        return self.set(["decisions", item["decision"]], place | {"accepted": accepted}, **fields)


@pytest.fixture
def editor(plans):
    return Editor(plans.url)


def test_a_repeated_request_takes_effect_once(plans, editor):
    for _ in range(2):
        editor.add(plans.valve, id="first")
        editor.set(["name"], "A", "", id="second")
        editor.send("undo", id="third")
    assert (len(editor.document()["symbols"]), editor.document()["name"]) == (1, "")


def test_editors_at_once_lose_nothing_and_one_wins_a_conflict(plans, editor):
    editors = [Editor(plans.url, editor.takeoff) for _ in range(8)]
    with ThreadPoolExecutor(8) as threads:
        [*threads.map(lambda one: one.set(["checked", one.name], "yes"), editors)]
    assert {*editor.document()["checked"]} == {one.name for one in editors}
    editor.set(["name"], "mine", "")
    both = [{"path": ["under"], "new": "2.svg"}, {"path": ["name"], "old": "", "new": "theirs"}]
    assert editors[0].send("edit", 409, label="Both", changes=both)["error"] == "ConflictError"
    assert (editor.document()["name"], editor.document().get("under")) == ("mine", None)


def test_undo_and_redo_go_in_order_and_spare_what_others_did(plans, editor):
    for old, new in (("", "A"), ("A", "B"), ("B", "C")):
        editor.set(["name"], new, old)
    names = [
        editor.send(step)["state"]["document"]["name"] for step in ("undo", "undo", "redo", "redo", "redo", "undo")
    ]
    assert names == ["B", "A", "B", "C", "C", "B"]
    editor.add(plans.valve)
    assert editor.send("redo")["state"]["document"]["name"] == "B"
    Editor(plans.url, editor.takeoff).decide(editor.send("count")["items"][0], False)
    assert "someone else" in editor.send("undo", 409)["message"]
    document = editor.send("undo")["state"]["document"]
    assert (document["name"], len(document["symbols"]), len(document["decisions"])) == ("A", 1, 1)


@pytest.mark.parametrize(
    ("path", "new", "message"),
    [
        (["nmae"], "x", "no such key"),
        (["text"], "two words", "saved: text must be a pattern for one word"),
        (["zones", "z"], {"name": "z", "points": [[0, 0], [1, 1]]}, "three corners"),
        (
            ["symbols", "s"],
            {"name": "s", "examples": [{"name": "a.png", "file": "0"}]},
            "file of an example is missing",
        ),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(editor, path, new, message):
    before = editor.document()
    assert message in editor.set(path, new, status=400)["message"]
    assert editor.document() == before


def test_each_symbol_is_searched_with_its_own_settings_and_only_when_they_change(plans, editor, monkeypatch):
    asked, find_symbol = [], matches.find_symbol

    def noting(symbol, shard, options):
        asked.append((symbol.name, options.lettering, options.colour))
        return find_symbol(symbol, shard, options)

    monkeypatch.setattr(matches, "find_symbol", noting)
    editor.set(["under"], "2.svg")  # so that no other test has made these searches
    editor.set(["symbols", valve := editor.add(plans.valve), "lettering"], "same", "any")
    editor.set(["symbols", editor.add(plans.legend / "pump.png"), "colour"], "same", "any")
    item = editor.send("count")["items"][0]
    assert {*asked} == {("valve.png", "same", "any"), ("pump.png", "any", "same")}
    asked.clear()
    editor.set(["symbols", valve, "name"], "tap", "valve")
    editor.decide(item, False)
    editor.set(["text"], "S1")
    assert (editor.send("count")["unplaced"], asked) == ([], [])
    editor.set(["symbols", valve, "lettering"], "any", "same")
    editor.send("count")
    assert {*asked} == {("valve.png", "any", "any")}


def test_a_counter_example_is_prepared_once_for_all_of_a_symbols_examples(plans, editor, monkeypatch):
    key = editor.add(plans.legend / "diode.png")
    editor.add(plans.legend / "resistor.png", into=key)
    entry = {"name": "lamp", "example": upload(plans.legend / "lamp.png")}
    editor.send("add", label="Not", legend={"entries": [entry]}, into=key, unlike=True)
    prepared, prepare = [], example.prepare_example
    monkeypatch.setattr(example, "prepare_example", lambda name, page: prepared.append(name) or prepare(name, page))
    items = editor.send("count")["items"]
    assert prepared.count("lamp.png") == 1
    counted = sum(item["score"] >= 0.75 for item in items)
    assert counted == plans.totals["diode"] + plans.totals["resistor"] + 2


def test_a_deleted_take_off_is_kept_for_a_time_and_then_erased_with_its_own_files(plans, tmp_path, monkeypatch):
    with node_of(plans.index, state=tmp_path) as url:
        gone, kept = Editor(url), Editor(url)
        for one, name in ((gone, "pump"), (gone, "valve"), (kept, "valve"), (kept, "lamp")):
            one.add(plans.legend / f"{name}.png")
        kept.send("undo")
        gone.set(["deleted"], True, False)
        state = store.Store(tmp_path)
        assert [one.deleted for one in state.summaries()] == [True, False]
        monkeypatch.setattr(store, "KEPT_DAYS", -1)
        assert [one.id for one in state.summaries()] == [kept.takeoff]
        assert len(kept.send("redo")["state"]["document"]["symbols"]) == 2
        with pytest.raises(symspot.UsageError, match="missing"):
            state.file(digest_of((plans.legend / "pump.png").read_bytes()))


def test_a_count_is_stopped_when_its_time_is_up(plans, editor, monkeypatch):
    def endless(*_):
        while True:
            check_wanted()
            time.sleep(0.01)

    editor.set(["symbols", editor.add(plans.valve), "colour"], "same", "any")
    monkeypatch.setattr(matches, "find_symbol", endless)
    monkeypatch.setattr(takeoffs, "USUAL_SECONDS", 0.2)
    assert "gave up after 0.2 s" in editor.send("count", 400)["message"]


def test_a_mark_keeps_its_place_from_a_symbol_that_is_added_later_and_has_its_tag(plans, editor):
    pump = next(one for one in plans.truth if one.name == "pump")
    mark = {"symbol": editor.add(plans.valve), "drawing": pump.drawing, "page": 1, "box": [*pump.box], "decision": "m"}
    editor.decide(mark, True)
    editor.decide(mark | {"drawing": "gone.svg", "decision": "lost"}, True)
    key, tally = editor.add(plans.legend / "pump.png"), editor.send("count")
    assert [(item["decision"], item["word"]) for item in tally["items"] if item["mark"]] == [("m", pump.tag)]
    assert tally["unplaced"] == ["lost"]
    assert sum(item["symbol"] == key and item["score"] >= 0.75 for item in tally["items"]) == plans.totals["pump"]


def test_a_saved_take_off_opens_with_its_review_and_a_rival_settles_a_rejection(plans, editor, tmp_path):
    pump = next(one for one in plans.truth if one.name == "pump")
    stray = {"symbol": editor.add(plans.valve), "drawing": pump.drawing, "page": 1, "box": [*pump.box], "decision": "x"}
    editor.decide(stray, False)
    editor.decide(first := editor.send("count")["items"][0], False)
    (tmp_path / "a.takeoff").write_bytes(base64.urlsafe_b64decode(editor.send("export", form=".takeoff")["files"][""]))
    (other := Editor(plans.url)).add(tmp_path / "a.takeoff")
    tally, decisions = other.send("count"), other.document()["decisions"]
    assert [item["box"] for item in tally["items"] if item["decision"] in decisions] == [first["box"]]
    assert len(tally["unplaced"]) == 1
    other.add(plans.legend / "pump.png")
    assert other.send("count")["warnings"] == []


def test_piles_hold_one_kind_each_however_it_is_turned(plans):
    """The hits are made of what was drawn, so that they do not depend on the matcher."""
    drawn = [one for one in plans.truth if one.name in ("valve", "ball valve", "pump", "lamp")]
    table = hit_table(
        "any",
        drawing=[one.drawing for one in drawn],
        page=[1] * len(drawn),
        box=np.array([one.box for one in drawn]),
        score=np.ones(len(drawn)),
        angle=[-one.angle % 360.0 for one in drawn],
        scale=np.ones(len(drawn)),
        mirrored=np.zeros(len(drawn), bool),
    )
    pages = plans.client.search(plans.valve).pages
    piles = make_piles(pages, symspot.Hits("any", table, pages, []))
    assert sorted(number for pile in piles for number in pile) == [*range(len(drawn))]
    assert [len({drawn[number].name for number in pile}) for pile in piles] == [1] * len(piles)
    assert len(piles) <= 6


def test_a_state_folder_that_cannot_be_written_stops_the_start(plans, tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.raises(symspot.StoreError, match="take-offs cannot be kept in"),
        node_of(plans.index, state=tmp_path / "file"),
    ):
        pass
