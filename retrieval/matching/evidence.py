"""What a comparison of a posed example with the page finds. Every fault is 0 for a perfect copy.

"Share" means of the body's edge points. Ink is measured as the length of stroke that it would make, over the
symbol's size. `score.py` says how much of each fault is too much.
"""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from retrieval.query.model import EDGE_POINTS

FAULTS = (
    # What the page lacks of the example.
    "thin",  # share where the page's stroke is thinner or absent
    "thin_piece",  # the same in the worst short stretch of edge
    "bent",  # pixels by which the worst long stretch lies to one side
    "hollow",  # square root of the solid area that is paper, over the size
    "lead_gap",  # pixels lacking in the worst short stretch of leads that are mostly there
    "lead_thin",  # share of the leads that is there but thinner
    "lead_missing",  # share that is absent
    "wire_missing",  # share of the wires that is absent
    "rewired",  # share of the leads that is absent, if a wire arrives elsewhere
    # Where the page's ink covers the example's edges.
    "thick",  # excess in the worst long stretch, over the roughness
    "plugged",  # the same where the edge faces more of the symbol: a hole or a gap is filled
    "lead_thick",  # share of the leads that is thicker
    "buried",  # share with no edge in reach
    "walled",  # share within a wall
    "blind",  # share facing a gap too narrow to be seen at this size
    # Ink that the example does not explain, within its hull or in a band round it.
    "plain",  # joined to the symbol, in simple strokes such as a twin has; square root, like the next six
    "busy",  # joined, in tangles such as lettering makes
    "joined_inside",
    "joined_outside",  # and ending within the band
    "loose_inside",
    "loose_outside",
    "filled",  # solid
    "text_inside",  # where the example has no lettering
    "wall_inside",
    "crossing",  # of lines that pass right through
    "entering",  # of lines that end inside
    "stubs",  # lines that end on the symbol, other than along its leads
    "overrun",  # share of the symbol's strokes that run on beyond it, as in a grid
    # The pose itself.
    "misfit",  # mean distance between edges over the square root of the size
    "stretch",  # logarithm of the ratio of the axes, less what rounding to pixels explains
    "odd_pen",  # logarithm of the ratio of the symbol's pen and the page's
    "boldness",  # the pen over the size
    "on_text",  # share that lies on lettering
    # Any shape fits into hatching or a blot, whatever excuses each bit of that ink has.
    "covered",  # share under lettering or foreign lines
    "crowded",  # all unexplained ink in the hull, over the symbol's own
    # Lettering that differs from the example's.
    "text_missing",  # share of the example's that is not matched
    "other_text",  # the page's that is not explained
)
#: The faults that clutter causes as well as a different symbol does.
CLUTTER = slice(FAULTS.index("thick"), FAULTS.index("stubs") + 1)
WORDING = slice(FAULTS.index("text_missing"), len(FAULTS))
#: What the limits of the faults depend on. Each is 0 in a middling case; all but wear are logarithms.
CIRCUMSTANCES = ("roughness", "size", "wear", "corners", "looseness", "length")

EVIDENCE = np.dtype([(name, "f8") for name in FAULTS + CIRCUMSTANCES])

#: A line of the page that is no part of the symbol. `reach` is the squared distance to which its ink extends.
FOREIGN = np.dtype([*((name, "f8") for name in ("x0", "y0", "x1", "y1", "reach")), ("through", "?")])
#: A place with more foreign lines than this is hatched. The rest count as plain unexplained ink.
MOST_FOREIGN = 64
#: By edge point, in page pixels: the page's edge along the normal, the same in any direction, and the stroke's shift.
GAUGE = np.dtype([(name, "f8") for name in ("offset", "nearest", "shift")])
#: Unexplained ink is gathered into blobs on a grid of this side.
GRID = 128
CELL = np.dtype([("inside", "f4"), ("outside", "f4"), ("lettered", "f4"), ("marks", "i4")])


class Bench(NamedTuple):
    """Working memory for comparisons, reused from one pose to the next."""

    values: Array  #: one EVIDENCE record as plain numbers
    evidence: Array  #: the same memory, by name
    foreign: Array  #: FOREIGN
    gauges: Array  #: GAUGE
    series: Array  #: (4, EDGE_POINTS) measures in order along the edges
    cells: Array  #: CELL, all zero between uses
    inked: Array  #: the cells in use
    stack: Array


@kernel
def make_bench() -> Bench:
    """Return working memory for one thread."""
    evidence, cells = np.zeros(1, EVIDENCE), np.zeros(GRID * GRID, CELL)
    inked, stack = np.empty(len(cells), np.int32), np.empty(len(cells), np.int32)
    foreign, gauges = np.empty(MOST_FOREIGN, FOREIGN), np.empty(EDGE_POINTS, GAUGE)
    return Bench(evidence.view(np.float64), evidence, foreign, gauges, np.empty((4, EDGE_POINTS)), cells, inked, stack)
