import os

import pytest

from indexer import compiled
from indexer.cache_files import CHECKSUM_BYTES, is_whole, writing_whole


def doubled(number):
    return 2 * number


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:50] + bytes(200) + content[250:]])
def test_a_damaged_kernel_is_compiled_again(suffix, damage, tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "cache_folder", lambda: tmp_path)
    compiled.kernel(doubled)(1)
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    for loaded in (0, 1):
        kernel = compiled.kernel(doubled)
        assert (kernel(4), len(kernel.stats.cache_hits)) == (8, loaded)


def test_a_cache_file_is_on_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    path, at_sync = tmp_path / "file", []
    monkeypatch.setattr(os, "fsync", lambda handle: at_sync.append((os.fstat(handle).st_size, path.exists())))
    with writing_whole(path) as file:
        file.write(b"content")
    assert at_sync == [(len(b"content") + CHECKSUM_BYTES, False)] and is_whole(path)
