import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_the_python_examples_run(demo, tmp_path, monkeypatch, page):
    shutil.copytree(demo.archive, tmp_path / "archive")
    shutil.copy(demo.valve, tmp_path)
    monkeypatch.chdir(tmp_path)
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert len(names["hits"]) == demo.drawn[demo.valve]
