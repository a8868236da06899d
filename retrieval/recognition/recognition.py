"""Find the model that an image shows (Nayef 2012, section 3.3): shortlist, fit, and prefer what explains the most.

Most images hold one symbol and nothing else, so the circle round their ink gives the pose and a few fits settle
the matter. Only if none explains all the ink are circles tried all over, and the image's parts looked up.
"""

import numpy as np

from indexer.arrays import Array
from retrieval.options import ACCEPTED
from retrieval.recognition.inks import reduced
from retrieval.recognition.shortlist import Shortlist, circle_round, circles_near, circles_within, likeliest
from retrieval.recognition.subject import Fit, Models, Subject, best_of

#: The models that are fitted to a symbol that stands alone, and to one among clutter.
FEW, MANY = 8, 24
#: Pixels. A larger image is also tried at this longer side: a model from a small picture has blunt corners, which
#: count against it on a sharper copy.
COARSE = 130
#: Among clutter, the circles of this many of the best guesses are tried again more finely.
REFINED = 3
#: No other model is looked for once an accepted one explains this share of the ink.
CONCLUSIVE = 0.93
#: A model that has less than this share of both the ink and its box is in the image, but is not what that shows.
LEAST_FILL = 0.25
#: A weaker fit gives no name. The near misses below it are mostly twins of the model.
LEAST_SCORE = 0.5


def _is_cut_out(ink: Array) -> bool:
    return any(side.any() for side in (ink[0], ink[-1], ink[:, 0], ink[:, -1]))


def _guess_among_clutter(subject: Subject, shortlist: Shortlist) -> Array:
    rough = shortlist.guess(subject.own_directions, circles_within(subject.ink))
    ranked = np.sort(rough.ravel(), order="agreement")[::-1]
    circles = list(dict.fromkeys(ranked[["centre", "radius"]].tolist()))[:REFINED]
    finer = [shortlist.guess(subject.own_directions, circles_near(*circle)) for circle in circles]
    return np.concatenate([rough, *finer])


def best_fit(views: list[tuple[Array, Array]], shortlist: Shortlist, models: Models) -> Fit:
    """Return the fit of most merit to any view of an image, each a mask and its grey picture."""
    subjects, fits, ink = [Subject(*view) for view in views], [], views[0][0]
    coarse = ink if _is_cut_out(ink) else reduced(ink, COARSE)
    for subject in [*subjects, Subject(coarse)] if coarse is not ink and coarse.any() else subjects:
        guesses = shortlist.guess(subject.directions, circles_near(*circle_round(subject.ink)))
        fits += [subject.fit(models, k, shortlist.proposals(guesses[:, k], k), False) for k in likeliest(guesses, FEW)]
        if (best := best_of(fits)).score >= ACCEPTED and best.explained >= CONCLUSIVE:
            return best
    guesses = _guess_among_clutter(subjects[0], shortlist)
    for k in likeliest(guesses, MANY):
        proposals = shortlist.proposals(guesses[:, k], k)
        fits += [subject.fit(models, k, proposals, True) for subject in subjects]
    return best_of(fits)


def is_named(fit: Fit) -> bool:
    """Say whether a fit gives an image its name: it is likely right, and not a small part of the image."""
    return fit.score >= LEAST_SCORE and max(fit.fills, fit.explained) >= LEAST_FILL
