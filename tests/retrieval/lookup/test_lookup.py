from itertools import pairwise

import numpy as np
import pytest

from indexer.extraction import extract_page
from indexer.parts.frames import FAMILIES
from indexer.store.shard import make_shard
from indexer.vocabulary import clustering
from indexer.vocabulary.postings import kinds_of, signatures_of, unlisted
from indexer.vocabulary.representatives import NO_VOCABULARY
from retrieval.lookup.candidates import CANDIDATE, find_candidates, logit_of
from retrieval.lookup.logit import LEAST_LOGIT, MOST_MISMATCH
from retrieval.lookup.rounds import all_candidates, likely_candidates, long_shots, plan_of
from retrieval.lookup.weighing import weigh_probes
from retrieval.options import ACCEPTED, Options
from retrieval.query.example import load_example, prepare_example
from retrieval.search import find_places
from symspot.demo.canvas import example_of
from symspot.demo.damage import one_bit_scan
from symspot.demo.pages import Style, draw_page
from symspot.demo.symbols import make_symbol
from tests.planting import shard_of
from training.drawing.pages import draw_set
from training.searches import as_page

VALVE, PUMP = make_symbol("valve"), make_symbol("circle", "head_in")
#: The most of all pairs of a probe and a posting that a look-up may read.
MOST_READ = 0.55


@pytest.fixture(scope="module")
def archive():
    """A shard of unlike pages with a vocabulary, and an example from each set of them."""
    sets = [draw_set(seed, 3) for seed in range(10**7, 10**7 + 24)]
    extracts = [extract_page("", 1, as_page(sheet.grey)) for sheets, _ in sets for sheet in sheets]
    shard = make_shard(extracts, lambda *parts: clustering.new_representatives(NO_VOCABULARY, *parts))
    return shard, [prepare_example("", as_page(shown[0].grey)) for _, shown in sets if shown]


def places_of(example, shard):
    hits = find_places(example, shard, Options())
    return hits[hits["score"] >= ACCEPTED]


def share_kept(examples, shard):
    kept = []
    for example in examples:
        whole, some = (places_of(example, one) for one in (shard._replace(postings=unlisted(shard.postings)), shard))
        apart = np.hypot(*(whole[axis][:, None] - some[axis] for axis in "xy"))
        near = (apart < (whole["x1"] - whole["x0"])[:, None] / 2) & (whole["page"][:, None] == some["page"])
        kept += near.any(axis=1).tolist()
    assert len(kept) > 100
    return np.mean(kept)


def test_representatives_spare_most_postings_and_keep_the_hits(archive):
    shard, examples = archive
    read, whole = (
        sum(find_candidates(plan_of(example, shard), postings, shard.sheets.pages)[1] for example in examples)
        for postings in (shard.postings, unlisted(shard.postings))
    )
    assert read < MOST_READ * whole
    assert share_kept(examples, shard) >= 0.995


def test_shuffled_representatives_lose_candidates(archive):
    shard, examples = archive
    means = np.random.default_rng(0).permutation(shard.vocabulary.means)
    shuffled = shard._replace(vocabulary=shard.vocabulary._replace(means=means))
    right, wrong, whole = (
        sum(len(all_candidates(example, one)) for example in examples)
        for one in (shard, shuffled, shard._replace(postings=unlisted(shard.postings)))
    )
    assert wrong < 0.8 * whole and right > 0.98 * whole


def test_the_two_rounds_have_each_candidate_once(archive):
    shard, examples = archive
    for example in examples[:6]:
        everywhere = np.tile([-np.inf, np.inf], (len(shard.sources), 1))
        rounds = np.concatenate(
            [*likely_candidates(example, shard, shard.live), long_shots(example, shard, everywhere)]
        )
        assert sorted(rounds.tolist()) == sorted(all_candidates(example, shard).tolist())


def test_the_look_up_gives_the_pairs_that_plain_arithmetic_does():
    rng = np.random.default_rng(3)
    page, _ = draw_page(6 * [("valve", VALVE), ("pump", PUMP)], Style(), rng)
    shard, example = shard_of(page, one_bit_scan(page, rng)), load_example(example_of(VALVE))
    plan = weigh_probes(example)
    postings, probes, pages = shard.postings, plan.probes, shard.sheets.pages
    kinds, lengths = kinds_of(postings), np.hypot(postings.frames["ux"], postings.frames["uy"])
    signatures = signatures_of(postings)
    bits = np.unpackbits(signatures.view(np.uint8), axis=1, bitorder="little").astype(bool)
    bits = np.hstack([bits, bits.reshape(len(bits), -1, 64).any(axis=1), np.tile([True, False], (len(bits), 1))])
    expected = []
    for number, probe in enumerate(probes.frames):
        cells, required, forbidden = (plan.checks[a:b] for a, b in pairwise(plan.check_starts[3 * number :][:4]))
        missing = np.bitwise_count(probes.required[number] & ~signatures).sum(axis=1)
        assert (missing == (~bits[:, required]).sum(axis=1)).all()
        pairs = np.zeros(len(bits), CANDIDATE)
        pairs["posting"], pairs["probe"], pairs["page"] = np.arange(len(bits)), number, postings.frames["page"]
        pairs["mismatch"] = 8 * (~bits[:, cells]).sum(axis=1) + 4 * missing + bits[:, forbidden].sum(axis=1)
        fits = (
            (FAMILIES[kinds] == FAMILIES[probe["kind"]])
            & (probe["shortest"] <= lengths)
            & (lengths <= probe["longest"])
        )
        fits &= pairs["mismatch"] <= min(255, MOST_MISMATCH * plan.weighed["blank_cost"][number] + 8)
        expected += pairs[["posting", "probe", "mismatch"]][
            fits & (logit_of(plan, postings, pages, kinds, pairs) > LEAST_LOGIT)
        ].tolist()
    found = all_candidates(example, shard)[["posting", "probe", "mismatch"]].tolist()
    assert sorted(found) == sorted(expected) and len(found) > 50 and len(bits) > 1024
