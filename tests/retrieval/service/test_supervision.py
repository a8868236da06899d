"""A node outlives what is uploaded to it, and does no work that no one waits for."""

import os
import queue
import struct
import time
import zlib

import httpx
import numpy as np
import pytest

import symspot
from benchmarks.saved_forms import saved
from retrieval.query import example_files
from retrieval.query.supervision import apart
from retrieval.service.server import api
from tests.services import dask_scheduler, dask_worker, wait_until
from tests.serving import node_of

ENDED = queue.SimpleQueue()


def nap_on_shards(shards, spread):
    try:
        [*spread(time.sleep, [0.01] * 10**4)]
    except Exception as error:
        ENDED.put(type(error).__name__)
        raise


def long_search(snapshot) -> None:
    snapshot.each(nap_on_shards)


def long_decoding(snapshot) -> None:
    try:
        apart(time.sleep, 100)
    except Exception as error:
        ENDED.put(type(error).__name__)
        raise


@pytest.fixture(scope="module")
def url(demo):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "OPERATIONS", [*api.OPERATIONS, long_search, long_decoding])
        with node_of(demo.index) as url:
            yield url


@pytest.mark.parametrize("operation", ["long_search", "long_decoding"])
def test_work_stops_when_its_client_leaves_or_its_time_is_up(url, operation):
    with pytest.raises(httpx.ReadTimeout):
        httpx.post(f"{url}/api/{operation}", timeout=0.5)
    assert ENDED.get(timeout=30) == "StoppedError"
    assert httpx.post(f"{url}/api/{operation}?seconds=0.5", timeout=30).status_code == 408
    assert ENDED.get(timeout=30) == "StoppedError"


def test_work_stops_on_a_cluster_too(demo, tmp_path, monkeypatch):
    def nap(shards, spread):
        try:
            [*spread(time.sleep, [0.01] * 10**4)]
        except Exception as error:
            (tmp_path / type(error).__name__).touch()

    def spread_nap(snapshot) -> None:
        snapshot.each(nap)

    monkeypatch.setattr(api, "OPERATIONS", [spread_nap])
    with dask_scheduler() as address, dask_worker(address), node_of(demo.index, cluster=address) as url:
        assert httpx.post(f"{url}/api/spread_nap?seconds=1", timeout=30).status_code == 408
        wait_until((tmp_path / "StoppedError").exists, 30)


@pytest.mark.parametrize(("decode", "cause"), [((os._exit, 1), "crashed"), ((bytes, 3 << 30), "ran out of memory")])
def test_an_upload_that_crashes_or_swells_gets_an_error(url, demo, monkeypatch, decode, cause):
    with symspot.connect(url) as client:
        with monkeypatch.context() as patch, pytest.raises(symspot.ExampleError, match=rf"valve\.png: .*{cause}"):
            patch.setattr(example_files, "apart", lambda *_: apart(*decode))
            client.search(demo.valve)
        assert len(client.search(demo.valve, under="plot.png")) == 2


def test_a_huge_example_is_refused_by_its_header(url):
    header, content = b"IHDR" + struct.pack(">II5B", 24_000, 24_000, 8, 0, 0, 0, 0), saved(np.zeros((8, 8), np.uint8))
    with (
        symspot.connect(url) as client,
        pytest.raises(symspot.ExampleError, match="limit of 150,000,000; give a close"),
    ):
        client.search(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
