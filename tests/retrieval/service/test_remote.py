import base64
import http.client
import io
import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import httpx
import numpy as np
import pytest
from PIL import Image

import symspot
from retrieval.service import remote as remote_module
from retrieval.service import wire
from retrieval.service.server import api, guard
from symspot import NodeError, Region, connect
from tests.serving import node_of

TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="module")
def url(demo):
    with node_of(demo.index) as url:
        yield url


@pytest.fixture(scope="module")
def both(demo, url):
    with connect(demo.index) as local, connect(url) as remote:
        yield local, remote


def test_a_node_gives_the_hits_of_the_index(demo, both):
    hit = both[0].search(demo.valve, under="print.pdf")[0]
    box = np.add(hit.box, [-1, -1, 1, 1])
    for example, options in [
        (demo.valve, {"near_misses": True}),
        (demo.valve.read_bytes(), {"top": np.int64(3), "scale": (0.1, 9), "angles": np.arange(0, 360, 10)}),
        (np.asarray(Image.open(demo.valve)), {"under": "plot.png", "min_score": 0.9}),
        (demo.archive / "print.pdf", {"page": 1, "box": box}),
        (Region("print.pdf", 1, box), {}),
    ]:
        here, there = (client.search(example, **options) for client in both)
        assert len(here) > 0
        assert here.to_arrow().equals(there.to_arrow(), check_metadata=True)
        assert (here.query, here.warnings, here.commit) == (there.query, there.warnings, there.commit)
    assert both[0].info() == both[1].info()


def test_a_region_finds_itself_at_its_own_size(demo, both):
    hit = both[1].search(demo.valve, under="print.pdf")[0]
    itself = both[1].search(Region(hit.drawing, hit.page, np.add(hit.box, [-1, -1, 1, 1])), scale=1)[0]
    assert (itself.drawing, itself.scale) == ("print.pdf", pytest.approx(1, abs=0.02))
    assert itself.box == pytest.approx(hit.box, abs=2)


@pytest.mark.parametrize(
    ("example", "options"),
    [
        ("nowhere/missing.png", {}),
        (b"", {}),
        (b"not a picture", {}),
        (np.zeros((40, 40)), {}),
        (np.zeros(5), {}),
        (17, {}),
        (None, {"page": 2}),
        (None, {"box": (1, 2, 3)}),
        (None, {"box": (0, 0, float("nan"), 9)}),
        (None, {"top": 0}),
        (None, {"under": "elsewhere"}),
        (Region("../index", 1, (0, 0, 9, 9)), {}),
        (Region("plot.png", 2, (0, 0, 9, 9)), {}),
        (Region("plot.png", 1, (9, 9, 0, 0)), {}),
        (Region("plot.png", 1, (-9, -9, -1, -1)), {}),
        (Region("plot.png", 1, (0, 0, 99, 99), [(0, 0, 1, 1, float("inf"))]), {}),
    ],
)
def test_a_node_gives_the_errors_of_the_index(demo, both, example, options):
    errors = []
    for client in both:
        with pytest.raises(symspot.SymspotError) as caught:
            client.search(demo.valve if example is None else example, **options)
        errors.append((caught.type, str(caught.value)))
    assert errors[0] == errors[1]


def test_remote_hits_give_the_same_pictures_even_once_closed(demo, both, url):
    with connect(url) as client:
        there = client.search(demo.valve)
    here = both[0].search(demo.valve)
    assert len(there.crops()) == len(there)
    assert all(np.array_equal(*pair) for pair in zip(here.crops(), there.crops(), strict=True))
    assert all(0.02 < (crop < 200).mean() < 0.6 for crop in there.crops())
    assert here._repr_png_() == there._repr_png_()
    assert Image.open(io.BytesIO(there._repr_png_())).width > 900
    assert there.to_pandas()["score"].tolist() == [hit.score for hit in here]


def test_any_program_can_use_the_described_json(demo, both, url):
    example = {"name": "/etc/valve.png", "content": base64.b64encode(demo.valve.read_bytes()).decode()}
    answer = httpx.post(f"{url}/api/search", json={"example": example, "options": {"top": 2}}).json()
    assert [tuple(hit["box"]) for hit in answer["hits"]] == [hit.box for hit in both[0].search(demo.valve, top=2)]
    for body in ({"example": str(demo.valve)}, {"example": example, "options": {"tpo": 2}}, [1]):
        refused = httpx.post(f"{url}/api/search", json=body)
        assert (refused.status_code, refused.json()["error"]) == (400, "UsageError")
    document = httpx.get(f"{url}/openapi.json").json()
    assert document["paths"]["/api/search"]["post"]["requestBody"]["content"][wire.JSON]["schema"]["required"] == [
        "example"
    ]
    for reference in set(re.findall(r'"\$ref": "#/(.*?)"', json.dumps(document))):
        assert reduce(lambda within, key: within[key.replace("~1", "/")], reference.split("/"), document) is not None
    assert httpx.get(f"{url}/healthz").json() == {"status": "ok", "commit": 1}
    assert 'symspot_requests_total{route="/api/search",status="400"}' in httpx.get(f"{url}/metrics").text


def test_tiles_show_the_page_at_every_level(demo, url):
    page = np.asarray(Image.open(demo.archive / "plot.png"), float)
    for level in range(6):
        place = {"drawing": "plot.png", "page": 1, "level": level, "x": 0, "y": 0}
        tile = np.asarray(Image.open(io.BytesIO(httpx.get(f"{url}/tile.png", params=place).content)))
        reduced = np.asarray(Image.fromarray(page).reduce(1 << level))[:512, :512]
        assert np.corrcoef(tile[: len(reduced), : reduced.shape[1]].ravel(), reduced.ravel())[0, 1] > 0.8


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(url, headers):
    assert httpx.post(f"{url}/api/info", headers=headers).status_code == 403
    assert httpx.post(f"{url}/api/info", headers={"Origin": url}).status_code == 200


def test_a_link_from_another_site_opens_the_page(url):
    assert httpx.get(url, headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status_code == 200


def test_a_token_is_needed_once_it_is_set(demo):
    with node_of(demo.index, token=TOKEN) as url:
        for wrong in (None, TOKEN + "é"):
            with pytest.raises(NodeError, match="needs its token"):
                connect(url, token=wrong)
        assert {httpx.get(url + path).status_code for path in ("/", "/metrics", "/tile.png")} == {401}
        assert httpx.get(url, auth=("anyone", TOKEN)).status_code == httpx.get(f"{url}/healthz").status_code == 200
        with connect(url, token=TOKEN) as client:
            assert client.info()["drawings"] == 4


def test_an_oversized_upload_is_refused_before_it_is_sent(url):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=20)
    connection.request("POST", "/api/search", headers={"Content-Length": str(wire.LARGEST_REQUEST + 1)})
    assert connection.getresponse().status == 413
    connection.close()
    assert httpx.post(f"{url}/api/info", content=iter([b"{}"])).status_code == 411


def test_a_busy_node_says_so_and_a_client_tries_again(demo, monkeypatch):
    entered, released = threading.Event(), threading.Event()

    def linger(snapshot) -> bool:
        entered.set()
        return released.wait(60)

    monkeypatch.setattr(api, "OPERATIONS", [*api.OPERATIONS, linger])
    monkeypatch.setattr(guard, "MOST_REQUESTS", 1)
    with node_of(demo.index) as url, connect(url) as client, ThreadPoolExecutor() as threads:
        lingering = threads.submit(client.run, linger)
        entered.wait(60)
        assert httpx.post(f"{url}/api/info").status_code == 503
        assert httpx.get(f"{url}/healthz").status_code == 200
        threading.Timer(0.1, released.set).start()
        assert client.info()["drawings"] == 4
        assert lingering.result() is True


def test_a_silent_or_absent_node_is_an_error(monkeypatch):
    monkeypatch.setattr(remote_module, "PAUSES", (0.01,))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(NodeError, match="cannot be reached"):
            connect(url)
        silent.listen()
        with pytest.raises(NodeError, match=r"no answer in 0\.1 s"):
            connect(url, timeout=0.1)
