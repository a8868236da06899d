import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import symspot
from benchmarks.node import running_node
from indexer.errors import ClusterError
from retrieval.service import cluster as cluster_module
from retrieval.service.errors import StaleError
from retrieval.service.server import following
from retrieval.service.server.browsing import list_pages
from tests.services import dask_scheduler, dask_worker, kill, wait_until
from tests.serving import node_of


def commit_with(drawing, folder):
    (folder / "archive").mkdir(exist_ok=True)
    shutil.copy(drawing, folder / "archive")
    symspot.build(folder / "archive", folder / "index", workers=1)


@pytest.fixture(scope="module")
def first_night(demo, tmp_path_factory):
    commit_with(demo.archive / "plot.png", folder := tmp_path_factory.mktemp("first"))
    return folder


@pytest.fixture
def growing(demo, first_night, tmp_path):
    """An index of one drawing, and a function that commits one more."""
    shutil.copytree(first_night, tmp_path, dirs_exist_ok=True)
    return tmp_path / "index", lambda name: commit_with(demo.archive / name, tmp_path)


def memory_of(url):
    return float(re.search(r"^process_resident_memory_bytes (.*)", httpx.get(f"{url}/metrics").text, re.M)[1])


def test_sixteen_clients_see_whole_commits_while_an_update_lands(demo, growing):
    index, add = growing

    def truth():
        with symspot.connect(index) as local:
            return list(local.search(demo.valve)), local.run(list_pages)

    def ask(client, count):
        """One request in ten is a search."""
        return [client.run(list_pages) if number % 10 else client.search(demo.valve) for number in range(count)]

    def keep_asking(client):
        answers = ask(client, 80)
        while not updated.wait(1) or client.info()["commit"] < 2:
            answers += ask(client, 10)
        return answers + ask(client, 25)

    truths, updated = {1: truth()}, threading.Event()
    with running_node(index) as url, ThreadPoolExecutor(16) as threads:
        clients = [symspot.connect(url) for _ in range(16)]
        answers = [answer for some in threads.map(ask, clients, [20] * 16) for answer in some]
        warm, asking = memory_of(url), threads.map(keep_asking, clients)
        try:
            add("print.pdf")
        finally:
            updated.set()
        answers += [answer for some in asking for answer in some]
        assert memory_of(url) < warm + (40 << 20)
        assert not re.search(r'status="[^2]', httpx.get(f"{url}/metrics").text)  # so none was saved by a retry
    truths[2] = truth()
    searches = [answer for answer in answers if isinstance(answer, symspot.Hits)]
    assert len(answers) >= 2000
    assert {hits.commit for hits in searches} == {1, 2}
    assert all(list(hits) == truths[hits.commit][0] for hits in searches)
    assert all(answer in (truths[1][1], truths[2][1]) for answer in answers if not isinstance(answer, symspot.Hits))


def test_hits_outlive_one_commit_and_a_node_outlives_its_index(demo, growing, monkeypatch):
    index, add = growing
    monkeypatch.setattr(following, "POLL_INTERVAL", 0.05)
    with node_of(index) as url, symspot.connect(url) as client:
        hits = client.search(demo.valve)
        (index.parent / "archive" / "plot.png").rename(index.parent / "archive" / "moved.png")
        add("print.pdf")
        wait_until(lambda: client.info()["commit"] == 2)
        assert len(hits.crops()) == 2
        add("plot.png")
        wait_until(lambda: client.info()["commit"] >= 3)
        with pytest.raises(StaleError, match="search again"):
            hits.crops()
        shutil.rmtree(index)
        wait_until(lambda: httpx.get(f"{url}/healthz").json()["status"] == "stale")
        assert len(client.search(demo.valve)) == 6


def test_a_node_drops_an_old_commit_in_time_and_follows_an_index_that_is_built_again(demo, growing, monkeypatch):
    index, _ = growing
    monkeypatch.setattr(following, "POLL_INTERVAL", 0.05)
    monkeypatch.setattr(following, "KEPT_SECONDS", 0.1)
    with node_of(index) as url, symspot.connect(url) as client:
        shutil.rmtree(index)
        shutil.copytree(demo.index, index.with_name("again")).rename(index)
        wait_until(lambda: (client.info()["commit"], client.info()["drawings"]) == (1, 4), 30)
        symspot.build(demo.archive, index, exclude="plot.png", workers=1)
        wait_until(lambda: httpx.post(f"{url}/api/info?commit=1").status_code == 410, 30)


def test_a_cluster_gives_the_whole_answer_or_an_error(demo, growing, monkeypatch):
    from distributed import Client

    index, add = growing
    add("print.pdf")
    monkeypatch.setattr(cluster_module, "PATIENCE", 0.1)
    with (
        dask_scheduler() as address,
        dask_worker(address) as first,
        dask_worker(address) as second,
        Client(address, set_as_default=False) as dask,
        symspot.connect(index) as local,
    ):
        expected = local.search(demo.valve, near_misses=True)
        dask.wait_for_workers(2, 120)
        assert len(cluster_module.deal(expected.pages.manifest, list(dask.nthreads()))) == 2
        with node_of(index, cluster=address) as url, symspot.connect(url) as client:
            hits = client.search(demo.valve, near_misses=True)
            assert (list(hits), hits._repr_png_()) == (list(expected), expected._repr_png_())
            assert list(client.search(demo.valve, top=3)) == list(local.search(demo.valve, top=3))
            assert len(client.search(demo.valve, under="print.pdf")) == 2
            assert symspot.shapes(url, tries=1).pages == len(expected.pages.places)
            with pytest.raises(symspot.ExampleError, match="empty"):
                client.search(b"")
            with ThreadPoolExecutor(4) as threads:
                under_way = threads.map(lambda _: client.search(demo.valve, near_misses=True), range(8))
                next(under_way)
                kill(first)
                assert [list(hits) for hits in under_way] == [list(expected)] * 7
            kill(second)
            with pytest.raises(ClusterError):
                client.search(demo.valve)


def test_a_node_follows_an_index_on_s3(demo, bucket, tmp_path, monkeypatch):
    monkeypatch.setattr(following, "POLL_INTERVAL", 0.05)
    shutil.copy(demo.archive / "plot.png", tmp_path)
    symspot.build(tmp_path, f"{bucket}/index", workers=1)
    with node_of(f"{bucket}/index") as url, symspot.connect(url) as client:
        assert len(client.search(demo.valve)) == 2
        shutil.copy(demo.archive / "print.pdf", tmp_path)
        symspot.build(tmp_path, f"{bucket}/index", workers=1)
        wait_until(lambda: len(client.search(demo.valve)) == 4)
