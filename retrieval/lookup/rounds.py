"""The candidates of a search's two rounds.

Most pages do not show the symbol, and one that does mostly shows it several times at one size. So the first round
tries only a few likely candidates of each page. The second tries the rest, where the first found something.
"""

import numpy as np

from indexer.arrays import Array, Records
from indexer.compiled import kernel
from indexer.store.shard import Shard
from retrieval.lookup.candidates import Wanted, any_size, find_candidates
from retrieval.lookup.plan import Plan, make_plan
from retrieval.lookup.weighing import weigh_probes
from retrieval.query.example import Example

#: A candidate with no more than this logit is a long shot.
LIKELY = 6.0
#: A probe that fits many places of a page says little about each. So a candidate is tried first only if it is still
#: likely after losing this times the logarithm of its rank among its probe's, in each so many pixels of the page.
COMMON_PENALTY, RANKED_AREA = 5.0, 9e6


def plan_of(example: Example, shard: Shard) -> Plan:
    """Return an example's plan for a shard. It is made once for all that share a vocabulary."""
    vocabulary = shard.vocabulary  # kept with the plan, so that no other takes its id
    return example.plans.remember(id(vocabulary), lambda: (make_plan(weigh_probes(example), vocabulary), vocabulary))[0]


@kernel
def _ranks(candidates: Records, probes: int, pages: Array) -> Array:
    """Return for each CANDIDATE how many better ones its probe has on its page, in each RANKED_AREA."""
    ranks, seen = np.empty(len(candidates)), np.zeros(probes)
    for index, pair in enumerate(candidates):
        if index and pair.page != candidates[index - 1].page:
            seen[:] = 0
        ranks[index] = seen[pair.probe]
        seen[pair.probe] += min(1.0, RANKED_AREA / pages[pair.page].width / pages[pair.page].height)
    return ranks


def likely_candidates(example: Example, shard: Shard, searched: Array) -> tuple[Array, Array]:
    """Return the likely CANDIDATEs of the pages in a mask: those of the first round, and the others."""
    pages = shard.sheets.pages
    found = find_candidates(plan_of(example, shard), shard.postings, pages, Wanted(any_size(searched), LIKELY))[0]
    first = found["logit"] - COMMON_PENALTY * np.log1p(_ranks(found, len(example.probes.frames), pages)) > LIKELY
    return found[first], found[~first]


def long_shots(example: Example, shard: Shard, sizes: Array) -> Array:
    """Return the other CANDIDATEs within the `sizes` that are wanted of each page."""
    return find_candidates(plan_of(example, shard), shard.postings, shard.sheets.pages, Wanted(sizes, known=LIKELY))[0]


def all_candidates(example: Example, shard: Shard) -> Records:
    """Return the CANDIDATEs of both rounds, on every page and at every size."""
    return find_candidates(plan_of(example, shard), shard.postings, shard.sheets.pages)[0]
