"""What users stored with a released symspot still opens.

0.1.0.zip was written by that version. Each of its two drawings has five valves and then three globe valves. The legend
leaves out the first valve of 2.png. The decision file and rejected.symbol reject that of 1.png, and valve.symbol
accepts two globe valves there.
"""

import json
import shutil
from pathlib import Path

import pytest

import symspot


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("0.1.0.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def test_an_index_of_format_1_searches_without_its_archive_and_is_then_brought_up_to_date():
    Path("archive").rename("elsewhere")
    with symspot.connect("index") as client:
        assert len(client.search("legend/valve.png")) == 10
        with pytest.raises(symspot.UsageError, match="format 1"):
            client.search("legend/valve.png", colour="same")
    assert [entry.size for entry in symspot.shapes("index").clusters] == [10, 6]
    assert not symspot.verify("index").damage
    assert symspot.build("elsewhere", "index", workers=1).read == 2
    with symspot.connect("index") as client:
        assert len(client.search("legend/valve.png", colour="same")) == 10


def test_compacting_an_index_of_format_1_keeps_its_hits():
    symspot.compact("index", workers=1)
    with symspot.connect("index") as client:
        assert len(client.search("legend/valve.png")) == 10


def test_a_symbol_of_version_1_keeps_its_examples_and_decisions():
    with symspot.connect("index") as client:
        assert len(client.search("valve.symbol")) == 16
        assert len(client.search("rejected.symbol")) == 9
        assert client.count(["valve.symbol"]).totals() == {"valve": 16}
        anew = client.learn("valve.symbol")
    old, new = json.loads(Path("valve.symbol").read_text()), json.loads(anew.content)
    assert (new["version"], new["decisions"], new["examples"][0]["png"]) == (
        2,
        old["decisions"],
        old["examples"][0]["png"],
    )
    assert len(symspot.spot("archive", anew)) == 16
    assert "version 1" in symspot.spot("archive", "valve.symbol").warnings[0]


def test_a_file_of_decisions_and_one_of_regions_still_hold():
    with symspot.connect("index") as client:
        takeoff = client.count("legend", near_misses=True)
        assert (takeoff.totals(), takeoff.review("decisions.json").totals()) == ({"valve": 9}, {"valve": 8})
