"""What a library keeps of each model: a small picture and its gists. The rest is prepared when a fit needs it."""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from retrieval.query.example_files import Named, blamed_on, read_picture
from retrieval.query.working import crop_example, resized, working_ink
from retrieval.recognition.shortlist import GIST, gist_of
from retrieval.results.rendering import encode_png
from retrieval.symbol import Symbol, is_saved_symbol, load_symbol

#: Pixels. A model is reduced to this longer side, at which it takes up to 2 MB once prepared.
MODEL_SIDE = 224
#: This many models stay prepared, the last used.
MOST_PREPARED = 256


class ModelEntry(NamedTuple):
    """One model."""

    picture: bytes  #: its ink, as a PNG
    source: bytes  #: the file of a saved symbol, or else a PNG in grey
    gists: bytes  #: a GIST for each of its examples

    @property
    def ink(self) -> Array:
        """The picture as a mask with paper all round."""
        grey = np.asarray(cv2.imdecode(np.frombuffer(self.picture, np.uint8), cv2.IMREAD_GRAYSCALE))
        return np.pad(255 - grey, 2)

    @property
    def symbol(self) -> Symbol:
        """The model, ready to be fitted."""
        return _prepared(self.source)


@functools.lru_cache(MOST_PREPARED)
def _prepared(source: bytes) -> Symbol:
    return load_symbol(source)


def make_entry(model: Named) -> ModelEntry:
    """Prepare a picture or a saved symbol, or raise ExampleError."""
    if isinstance(model.content, bytes) and is_saved_symbol(model.content):
        symbol, source = load_symbol(model), model.content
        ink = (symbol.examples[0].template.field["distance"] < 0).view(np.uint8) * np.uint8(255)
        picture = encode_png(255 - working_ink(crop_example(255 - ink), MODEL_SIDE)[0])
    else:
        grey = read_picture(model).grey
        with blamed_on(model):
            picture = encode_png(255 - working_ink(crop := crop_example(grey), MODEL_SIDE)[0])
        source = encode_png(resized(crop.grey, min(1.0, MODEL_SIDE / max(crop.grey.shape))))
        symbol = load_symbol(Named(model.name, source))
    gists = np.array([gist_of(example.template) for example in symbol.examples], GIST)
    return ModelEntry(picture, source, gists.tobytes())
