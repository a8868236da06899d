"""Find the model that an image shows (Nayef 2012, section 3.3): shortlist, fit, and prefer what explains the most.

Most images hold one symbol and nothing else, so the circle round their ink gives the pose and a few fits settle
the matter. Only if none explains all the ink are circles tried all over, and the image's parts looked up.
"""

import numpy as np

from indexer.arrays import Array
from retrieval.options import ACCEPTED, NEAR_MISS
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
#: A model that explains less of the ink is in the image, but is not what the image shows: the share for a symbol
#: with paper all round, and for one cut from a drawing, whose lines run out of the picture.
LEAST_ALONE, LEAST_CUT_OUT = 0.7, 0.2
#: The least score of a symbol that is cut from a drawing, or is ragged but has all its ink explained. It is below
#: ACCEPTED, as such a picture is far likelier to hold a symbol than a place on a page is.
EXCUSED = NEAR_MISS
#: That score is also enough if this share of both the image and the model lie on the other: only the pens differ.
SAME_STROKES = 0.99
#: Gaps ruin the score of a dotted symbol. It is named if all its ink is explained and this share of the model is there.
MOSTLY_THERE = 0.8


def _is_cut_out(ink: Array) -> bool:
    return any(side.any() for side in (ink[0], ink[-1], ink[:, 0], ink[:, -1]))


def _guess_among_clutter(subject: Subject, shortlist: Shortlist) -> Array:
    rough = shortlist.guess(subject.own_directions, circles_within(subject.ink))
    ranked = np.sort(rough.ravel(), order="agreement")[::-1]
    circles = list(dict.fromkeys(ranked[["centre", "radius"]].tolist()))[:REFINED]
    finer = [shortlist.guess(subject.own_directions, circles_near(*circle)) for circle in circles]
    return np.concatenate([rough, *finer])


def best_fit(inks: list[Array], shortlist: Shortlist, models: Models) -> Fit:
    """Return the fit of most merit to any of an image's masks."""
    subjects, fits = [Subject(ink) for ink in inks], []
    coarse = inks[0] if _is_cut_out(inks[0]) else reduced(inks[0], COARSE)
    for subject in [*subjects, Subject(coarse)] if coarse is not inks[0] and coarse.any() else subjects:
        guesses = shortlist.guess(subject.directions, circles_near(*circle_round(subject.ink)))
        fits += [subject.fit(models, k, shortlist.proposals(guesses[:, k], k), False) for k in likeliest(guesses, FEW)]
        if (best := best_of(fits)).score >= ACCEPTED and best.explained >= CONCLUSIVE:
            return best
    guesses = _guess_among_clutter(subjects[0], shortlist)
    for k in likeliest(guesses, MANY):
        proposals = shortlist.proposals(guesses[:, k], k)
        fits += [subject.fit(models, k, proposals, True) for subject in subjects]
    return best_of(fits)


def is_named(fit: Fit, inks: list[Array]) -> bool:
    """Say whether a fit is good enough to give an image its name."""
    ink, ragged = inks[0], len(inks) > 1
    if min(fit.explained, fit.present) >= SAME_STROKES and fit.score >= EXCUSED:
        return True
    if fit.explained >= CONCLUSIVE:  # there is no clutter to excuse
        return fit.score >= ACCEPTED or (ragged and (fit.score >= EXCUSED or fit.present >= MOSTLY_THERE))
    if _is_cut_out(ink):
        return fit.score >= EXCUSED and fit.explained >= LEAST_CUT_OUT
    return fit.score >= ACCEPTED and fit.explained >= LEAST_ALONE
