import uuid
from types import SimpleNamespace

import pytest
from hypothesis import settings

import symspot
from symspot.demo.archive import draw_archive
from tests.services import free_port, is_listening, program, running, wait_until

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--skip-nothing", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--skip-nothing"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """A real S3 server, which this process and those that it starts are pointed at."""
    import s3fs

    port, password = free_port(), uuid.uuid4().hex
    settings = {
        "MINIO_ROOT_USER": "tests",
        "MINIO_ROOT_PASSWORD": password,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        folder = tmp_path_factory.mktemp("s3")
        with running(
            program("minio"), "server", folder, "--address", f"127.0.0.1:{port}", "--certs-dir", folder / ".c"
        ):
            wait_until(lambda: is_listening(port))
            yield s3fs.S3FileSystem(use_listings_cache=False)


@pytest.fixture
def bucket(s3_server):
    """The URL of a new bucket."""
    s3_server.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's archive, indexed by real workers. Tests must not change it."""
    folder = tmp_path_factory.mktemp("demo")
    drawn = draw_archive(folder / "archive", folder / "examples")
    report = symspot.build(folder / "archive", folder / "index", workers=2)
    valve = folder / "examples" / "valve.png"
    with symspot.connect(folder / "index") as client:
        client.learn(valve, reject=client.search(valve)[-1:]).save(folder / "valve.symbol")
    return SimpleNamespace(
        archive=folder / "archive",
        index=folder / "index",
        valve=valve,
        doubted=folder / "valve.symbol",  # the valve, with one near miss
        drawn=drawn,
        report=report,
    )
