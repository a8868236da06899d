"""An example in grey, split by role. Corner probes and the comparison of patches work on this."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Float32s, Float64s

#: The planes of `Layers.planes`. The first is the darkness, and the others are the chances of roles.
TONE, OF_BODY, OF_LEAD, OF_TEXT = range(4)


class Layers(NamedTuple):
    """A picture at the template's working size."""

    planes: Float32s  #: (rows, columns, 4)
    centre: Float64s  #: where the template's centre is in it
    zoom: float  #: its pixels to one of the example as it was given


def make_layers(tone: Array, chances: Array, centre: Array, zoom: float) -> Layers:
    """Take a tone of any size, and the (rows, columns, 4) chances of the roles at the working size."""
    reduce = cv2.INTER_AREA if len(tone) > len(chances) else cv2.INTER_LINEAR
    return Layers(
        np.dstack([cv2.resize(tone, chances.shape[1::-1], interpolation=reduce), chances[..., :3]]), centre, zoom
    )
