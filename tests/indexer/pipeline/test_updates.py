import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import symspot
from indexer.locations import State
from indexer.pipeline import plan
from indexer.pipeline.draft import Draft, Held
from indexer.pipeline.packing import batches_of
from indexer.reading.archive import File, Listing, list_archive
from indexer.store.manifest import READER, Reading, Record
from tests.archives import draw, draw_many, drawings_hit, hits_in


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    draw_many(folder / "archive", 10)
    draw(folder / "archive" / "site" / "a.png", 50)
    symspot.build(folder / "archive", folder / "index", workers=1)
    return folder


@pytest.fixture
def night(first_night, tmp_path):
    """An archive and its index, as after a restore from backup: every file has new times."""
    shutil.copytree(first_night, tmp_path, dirs_exist_ok=True)
    report = symspot.build(tmp_path / "archive", tmp_path / "index")
    assert (report.read, report.added, report.changed, report.drawings) == (0, [], [], 11)
    return SimpleNamespace(
        archive=tmp_path / "archive",
        index=tmp_path / "index",
        update=lambda **options: symspot.build(tmp_path / "archive", tmp_path / "index", workers=1, **options),
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


def test_a_night_without_changes_opens_no_drawing_and_writes_nothing(night):
    before = contents(night.index)
    program = (
        "import sys, symspot\n"
        "sys.addaudithook(lambda event, details: event == 'open' and '.png' in str(details[0]) and print(details))\n"
        "print(symspot.build(*sys.argv[1:]).read, 'distributed' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program, night.archive, night.index], capture_output=True, text=True)
    assert done.stdout == "0 False\n"
    assert contents(night.index) == before


def test_every_kind_of_change_gives_the_hits_of_a_rebuild(night, demo, tmp_path):
    archive = night.archive
    shutil.copy(demo.archive / "grey-scan.jpg", archive)  # of a kind that the index has not seen
    shutil.copy(demo.archive / "grey-scan.jpg", archive / "scan again.jpg")
    draw(archive / "00.png", 60)
    (archive / "01.png").unlink()
    (archive / "02.png").rename(archive / "site" / "Büro.PNG")
    shutil.copy(archive / "03.png", archive / "copy.png")
    for old, new in (("04", "swap"), ("05", "04"), ("swap", "05")):
        (archive / f"{old}.png").rename(archive / f"{new}.png")
    before = contents(night.index)
    planned = night.update(dry_run=True)
    assert contents(night.index) == before
    for report in (planned, night.update()):
        assert (report.added, report.changed) == (["copy.png", "grey-scan.jpg", "scan again.jpg"], ["00.png"])
        assert report.renamed == {"02.png": "site/Büro.PNG", "04.png": "05.png", "05.png": "04.png"}
        assert (report.deleted, report.read) == (["01.png"], 2)
    symspot.build(archive, tmp_path / "rebuilt", workers=1)
    expected = hits_in(tmp_path / "rebuilt", demo.valve)
    assert {hit.drawing for hit in expected} == {file.drawing for file in list_archive(archive).files}
    assert hits_in(night.index, demo.valve) == expected
    with symspot.connect(night.index) as reader:
        assert symspot.compact(night.index, workers=1).shards == 1
        assert len(reader.search(demo.valve, near_misses=True)) == len(expected)
    assert hits_in(night.index, demo.valve) == expected
    [shard] = (night.index / "shards").iterdir()
    assert b"01.png" not in (shard / "drawings.parquet").read_bytes()
    assert night.update().read == 0


def test_a_change_that_keeps_size_and_time_is_noticed(night):
    path = night.archive / "00.png"
    status = path.stat()
    path.write_bytes(bytes(status.st_size))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert night.update(dry_run=True).changed == ["00.png"]


def test_a_file_that_fails_keeps_its_entry_and_is_tried_again(night, demo):
    before = hits_in(night.index, demo.valve)
    (night.archive / "00.png").write_bytes(b"half a file")
    words = [sys.executable, "-m", "symspot", "index", night.archive, night.index, "--format", "json"]
    done = subprocess.run(words, capture_output=True, text=True)
    [skipped] = json.loads(done.stdout)["skipped"]
    assert (done.returncode, skipped["drawing"]) == (3, "00.png")
    assert f"Skipped 00.png: {skipped['reason']}" in done.stderr
    assert hits_in(night.index, demo.valve) == before
    draw(night.archive / "00.png", 70)
    report = night.update()
    assert (report.changed, report.skipped) == (["00.png"], [])


def test_a_lost_archive_deletes_nothing(night, tmp_path):
    before = contents(night.index)
    shutil.rmtree(night.archive)
    with pytest.raises(symspot.DrawingError, match="no such"):
        night.update()
    night.archive.mkdir()
    with pytest.raises(symspot.DrawingError, match="mounted"):
        night.update()
    draw(tmp_path / "other" / "a.png", 99)
    with pytest.raises(symspot.UsageError, match="none of its drawings"):
        symspot.build(tmp_path / "other", night.index)
    assert contents(night.index) == before


def test_a_folder_without_permission_keeps_its_drawings(night, monkeypatch):
    scandir = os.scandir

    def deny(path):  # file modes do not stop root
        if str(path).endswith("site"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny)
    report = night.update()
    assert (report.skipped, report.deleted, report.drawings) == ([("site", "permission denied")], [], 11)


def test_a_lost_mount_keeps_its_drawings_until_it_is_removed(night, tmp_path):
    (night.archive / "site").rename(tmp_path / "share")
    (night.archive / "site").symlink_to(tmp_path / "share")
    (tmp_path / "share" / "loop").symlink_to(night.archive)
    assert night.update().drawings == 11
    shutil.rmtree(tmp_path / "share")
    for _ in range(2):
        report = night.update()
        assert ([row.drawing for row in report.skipped], report.drawings) == (["site"], 11)
        (tmp_path / "share").mkdir(exist_ok=True)
    (night.archive / "site").unlink()
    assert night.update().deleted == ["site/a.png"]


def test_small_shards_are_merged_when_due(night, demo, monkeypatch):
    monkeypatch.setattr("indexer.pipeline.packing.MOST_SMALL", 1)
    draw(night.archive / "new.png", 80)
    report = night.update()
    assert (report.compacted, report.shards) == (2, 1)
    assert len(drawings_hit(night.index, demo.valve)) == 12


def test_verify_names_the_damage_and_only_that_is_rebuilt(night, demo):
    old = set((night.index / "shards").iterdir())
    draw(night.archive / "new.png", 80)
    night.update()
    [shard], before = set((night.index / "shards").iterdir()) - old, hits_in(night.index, demo.valve)
    assert symspot.verify(night.index).damage == []
    (shard / "postings.parquet").write_bytes((shard / "postings.parquet").read_bytes()[::-1])
    done = subprocess.run([sys.executable, "-m", "symspot", "verify", night.index], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, f"{shard / 'postings.parquet'} is damaged\n")
    assert night.update().read == 1
    assert symspot.verify(night.index).damage == []
    assert hits_in(night.index, demo.valve) == before


def test_a_damaged_manifest_is_rebuilt_from_the_shards(first_night, tmp_path):
    index = shutil.copytree(first_night / "index", tmp_path / "index")
    [manifest] = (index / "manifests").iterdir()
    manifest.write_text(manifest.read_text().replace('"drawings": 11', '"drawings": 12'))
    assert symspot.verify(index).damage == [f"{manifest} is damaged"]
    report = symspot.build(first_night / "archive", index)
    assert (report.read, report.drawings, symspot.verify(index).damage) == (0, 11, [])


def test_only_an_index_is_compacted_or_verified(tmp_path):
    for action in (symspot.compact, symspot.verify):
        with pytest.raises(symspot.StoreError, match="not an index"):
            action(tmp_path)
    assert list(tmp_path.iterdir()) == []


folders = st.dictionaries(st.sampled_from("abcde"), st.sampled_from("WXYZ"))


@given(folders, folders)
def test_a_plan_gives_each_name_its_content_and_reads_only_new_content(before, after):
    records = {name: Record(name, 1, "old", content, False, 1, 1, READER) for name, content in before.items()}
    draft = Draft(drawings={name: Held("shard", name, record) for name, record in records.items()})
    files = [File(name, content, State(1, "new")) for name, content in sorted(after.items())]
    made = plan.make_plan(Listing(files), draft, [], Reading(), lambda _, some: [file.location for file in some])
    result = {name: before[held.stored_as] for name, held in draft.drawings.items()}
    result |= {file.drawing: file.location for file in made.reads}
    result |= {file.drawing: result[original] for file, original in made.copies}
    assert result == after
    assert sorted(file.location for file in made.reads) == sorted({*after.values()} - {*before.values()})


@given(st.integers(1, 3000), st.integers(1, 70))
def test_batches_hold_every_file_once(count, workers):
    batches = batches_of(range(count), workers)
    assert [file for batch in batches for file in batch] == list(range(count))
    assert max(map(len, batches)) <= 128 and len(batches) >= min(count, workers)
