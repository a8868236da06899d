import numpy as np
import pytest

from indexer.store import vocabulary_files
from indexer.store.vocabulary_files import grow_vocabulary
from indexer.vocabulary import clustering
from indexer.vocabulary.representatives import BUCKET_SHIFT, assign


def parts_of_a_kind(kind, seed, count=20_000):
    """Signatures that are noisy copies of the 30 patterns of a kind of drawing, all in one bucket."""
    rng, patterns = np.random.default_rng(seed), np.random.default_rng(kind).random((30, 256)) < 0.15
    bits = patterns[rng.integers(30, size=count)] ^ (rng.random((count, 256)) < 0.01)
    return np.packbits(bits, axis=1, bitorder="little").view("<u8"), np.full(count, 3)


def share_listed(vocabulary, parts):
    return np.mean(assign(vocabulary, *parts) != parts[1] << BUCKET_SHIFT)


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(clustering, "LEAST_PARTS", 10_000)


def test_the_vocabulary_grows_only_for_a_new_kind_and_keeps_its_ids(tmp_path):
    first = grow_vocabulary(str(tmp_path), *parts_of_a_kind(1, 0))
    assert share_listed(first, parts_of_a_kind(1, 1)) > 0.9 > 0.1 > share_listed(first, parts_of_a_kind(2, 1))
    assert grow_vocabulary(str(tmp_path), *parts_of_a_kind(1, 2)).ids.tolist() == first.ids.tolist()
    grown = grow_vocabulary(str(tmp_path), *parts_of_a_kind(2, 3))
    assert set(grown.ids) > set(first.ids) and share_listed(grown, parts_of_a_kind(2, 4)) > 0.9
    assert len([*(tmp_path / "vocabulary").iterdir()]) == 2


def test_a_damaged_file_of_the_vocabulary_is_made_up_for(tmp_path):
    grow_vocabulary(str(tmp_path), *parts_of_a_kind(1, 0))
    [path] = (tmp_path / "vocabulary").iterdir()
    path.write_bytes(path.read_bytes()[:500])
    assert share_listed(grow_vocabulary(str(tmp_path), *parts_of_a_kind(1, 1)), parts_of_a_kind(1, 2)) > 0.9


def test_of_two_workers_that_race_one_adds(bucket, monkeypatch):
    def overtaken(*parts):
        monkeypatch.setattr(vocabulary_files, "new_representatives", clustering.new_representatives)
        winners.append(grow_vocabulary(f"{bucket}/index", *parts_of_a_kind(1, 1)))
        return clustering.new_representatives(*parts)

    winners = []
    monkeypatch.setattr(vocabulary_files, "new_representatives", overtaken)
    assert grow_vocabulary(f"{bucket}/index", *parts_of_a_kind(1, 0)).ids.tolist() == winners[0].ids.tolist()
