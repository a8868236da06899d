import json
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
import zarr
from PIL import Image

import symspot
from indexer.pipeline import packing
from indexer.pipeline.clusters import open_cluster
from indexer.store import cache
from indexer.store.commits import writing
from tests.archives import hits_in


@pytest.fixture
def copy(demo, tmp_path):
    return shutil.copytree(demo.index, tmp_path / "index")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "shards"


def test_the_store_opens_with_pyarrow_and_zarr_alone(demo, copy):
    symspot.compact(copy)
    [shard] = (copy / "shards").iterdir()
    pages, representatives, postings = (
        pq.read_table(shard / f"{name}.parquet") for name in ("pages", "representatives", "postings")
    )
    assert sorted(pages["drawing"].to_pylist()) == sorted(path.name for path in demo.archive.iterdir())
    assert len(representatives) < sum(representatives["postings"].to_pylist()) == len(postings)
    assert zarr.open_group(shard / "arrays.zarr", mode="r")["segments"].shape == (pages["segments"][-1].as_py(), 4)


def test_hits_do_not_depend_on_how_the_archive_is_sharded(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "SHARD_DRAWINGS", 1)
    symspot.build(demo.archive, tmp_path / "index", workers=1)
    assert len(list((tmp_path / "index" / "shards").iterdir())) == 4
    assert hits_in(tmp_path / "index", demo.valve) == hits_in(demo.index, demo.valve)


def test_a_rebuild_replaces_the_content_under_an_open_client(demo, copy):
    with symspot.connect(copy) as client:
        before = list(client.search(demo.valve))
        symspot.build(demo.archive / "plot.png", copy)
        assert list(client.search(demo.valve)) == before
    assert {hit.drawing for hit in hits_in(copy, demo.valve)} == {"plot.png"}
    assert len(list((copy / "shards").iterdir())) == 1


def test_an_archive_with_nothing_readable_changes_nothing(demo, copy, tmp_path):
    (tmp_path / "archive").mkdir()
    with pytest.raises(symspot.DrawingError, match="holds no"):
        symspot.build(tmp_path / "archive", copy)
    (tmp_path / "archive" / "bad.png").write_bytes(b"not a picture")
    with pytest.raises(symspot.DrawingError, match=r"bad\.png"):
        symspot.build(tmp_path / "archive", tmp_path / "new")
    with pytest.raises(symspot.UsageError, match="none of its drawings"):
        symspot.build(tmp_path / "archive", copy)
    assert hits_in(copy, demo.valve) == hits_in(demo.index, demo.valve)


def test_an_archive_of_blank_pages_has_no_hits(demo, tmp_path):
    Image.fromarray(np.full((50, 50), 255, np.uint8)).save(tmp_path / "blank.png")
    assert symspot.build(tmp_path / "blank.png", tmp_path / "index").pages == 1
    assert hits_in(tmp_path / "index", demo.valve) == []


def test_a_folder_that_is_not_an_index_is_left_alone(demo, tmp_path):
    (tmp_path / "thesis.doc").touch()
    with pytest.raises(symspot.StoreError, match="not an index"):
        symspot.build(demo.archive, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.doc"]


def test_a_second_writer_is_refused(demo, copy):
    with writing(str(copy)), pytest.raises(symspot.StoreError, match="another job"):
        symspot.build(demo.archive, copy)


def test_a_newer_format_is_neither_read_nor_replaced(demo, copy):
    [manifest] = (copy / "manifests").iterdir()
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    for action in (lambda: symspot.connect(copy), lambda: symspot.build(demo.archive, copy)):
        with pytest.raises(symspot.StoreError, match="format 99"):
            action()


def test_a_lost_chunk_is_an_error_and_not_blank_paper(copy, own_cache):
    next(copy.glob("shards/*/arrays.zarr/ink_tiles/c/*")).unlink()
    with pytest.raises(symspot.StoreError, match="damaged"):
        symspot.connect(copy)


def test_the_cache_mends_itself_and_is_bounded(demo, own_cache, monkeypatch):
    before = hits_in(demo.index, demo.valve)
    cached, *others = sorted(own_cache.glob("*.arrow"))
    cached.write_bytes(cached.read_bytes()[:1000])
    (own_cache / "other.arrow").write_bytes(b"x" * 100)
    monkeypatch.setattr(cache, "CACHE_LIMIT", 10)
    assert hits_in(demo.index, demo.valve) == before
    assert sorted(own_cache.glob("*.arrow")) == [cached, *others]


def test_zeroed_blocks_in_the_cache_lose_no_hit_and_verify_sees_them(demo, own_cache):
    def zero_a_half():
        for path in own_cache.glob("*.arrow"):
            with path.open("r+b") as file:
                file.seek(path.stat().st_size // 4)
                file.write(bytes(path.stat().st_size // 2))

    before, _ = hits_in(demo.index, demo.valve), hits_in(demo.index, demo.valve)
    zero_a_half()
    assert hits_in(demo.index, demo.valve) == before
    zero_a_half()
    assert [symspot.verify(demo.index).damaged_copies for _ in range(2)] == [demo.report.shards, 0]


def test_the_cluster_listens_on_loopback_only():
    with open_cluster(None, 1):
        sockets = psutil.Process().net_connections()
        assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_job_leaves_no_process_behind(demo, tmp_path):
    before = set(psutil.Process().children())
    symspot.build(demo.archive / "plot.png", tmp_path / "index")
    assert set(psutil.Process().children()) <= before


def test_a_script_needs_no_main_guard(demo, tmp_path):
    script = tmp_path / "nightly.py"
    script.write_text(
        f"import symspot\nprint(symspot.build({str(demo.archive)!r}, {str(tmp_path / 'index')!r}).pages)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=200, check=True)
    assert (done.stdout, done.stderr) == ("4\n", "")
