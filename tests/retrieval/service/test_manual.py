import re
import shutil
from pathlib import Path

import pytest

from tests.serving import node_of

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("page", ["node.md", "exports.md"])
def test_the_python_examples_run(demo, tmp_path, monkeypatch, page):
    shutil.copytree(demo.index, tmp_path / "archive.idx")
    shutil.copy(demo.doubted, tmp_path / "valve.png")
    monkeypatch.chdir(tmp_path)
    [example] = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    with node_of("archive.idx") as url:
        exec(example.replace("http://127.0.0.1:8000", url), names)
    assert len(names["hits"]) == demo.drawn[demo.valve] - 1
