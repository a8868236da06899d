from types import SimpleNamespace

import pytest
from hypothesis import settings

import symspot
from indexer.synthetic.demo import draw_archive

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's archive, indexed by real workers. Tests must not change it."""
    folder = tmp_path_factory.mktemp("demo")
    drawn = draw_archive(folder / "archive", folder / "examples")
    report = symspot.build(folder / "archive", folder / "index", workers=2)
    return SimpleNamespace(
        archive=folder / "archive",
        index=folder / "index",
        valve=folder / "examples" / "valve.png",
        drawn=drawn,
        report=report,
    )
