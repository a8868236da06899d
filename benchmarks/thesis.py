"""The measures of Nayef (2012, sections 5.5, 5.6 and 6.4): regions of interest, their clusters, and spotting.

    python -m benchmarks.thesis SET

The reference regions are the closed faces of each example. They are carried onto each true instance by
the pose of the hit there, so an instance that is not found has all its regions missed.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.labelled import ALIKE, examples_of, label_boxes, load_shard, overlaps, read_truth, true_boxes
from indexer.arrays import Array
from indexer.parts.frames import FACE, FAMILIES
from indexer.store.shard import Shard
from indexer.vocabulary.postings import kinds_of, representatives_of
from retrieval.matching.pose import boxes_of
from retrieval.options import ACCEPTED, Options
from retrieval.query.example import Example, load_example
from retrieval.search import find_places

#: A region is repeated if a part's square overlaps its own by this much, and a symbol is covered from this share.
REPEATED, COVERED = 0.75, 0.75


def squares(x: Array, y: Array, half: Array) -> Array:
    """Return the (n, 4) upright squares round frames."""
    return np.column_stack([x - half, y - half, x + half, y + half])


def reference_regions(example: Example) -> Array:
    """Return centre and radius of each face of the example's largest sketch, and of its images under the symmetries."""
    frames = example.probes.frames
    faces = frames[(frames["kind"] == FACE) & (frames["sketch"] == frames["sketch"].max())]
    centres = (example.template.symmetries @ [faces["x"], faces["y"]]).transpose(0, 2, 1).reshape(-1, 2)
    regions = np.column_stack([centres, np.tile(np.hypot(faces["ux"], faces["uy"]), len(example.template.symmetries))])
    return regions[~np.triu(overlaps(squares(*regions.T), squares(*regions.T))[0] >= REPEATED, 1).any(axis=0)]


def covered_share(box: Array, parts: Array) -> float:
    """Return how much of a box lies under the squares of the parts that are centred in it and no larger."""
    half = np.hypot(parts["ux"], parts["uy"])
    within = (
        (parts["x"] > box[0])
        & (parts["x"] < box[2])
        & (parts["y"] > box[1])
        & (parts["y"] < box[3])
        & (2 * half <= np.hypot(*(box[2:] - box[:2])) * 1.1)
    )
    mask = np.zeros((int(box[3] - box[1]), int(box[2] - box[0])), np.uint8)
    for x0, y0, x1, y1 in (squares(parts["x"], parts["y"], half)[within] - np.tile(box[:2], 2)).astype(int).tolist():
        cv2.rectangle(mask, (x0, y0), (x1, y1), 1, cv2.FILLED)
    return float(mask.mean())


def repeats(shard: Shard, closed: Array, match: Array, regions: Array) -> Array:
    """Return, for each reference region under a match's pose, the posting that repeats it, or -1."""
    frames = shard.postings.frames
    here = np.flatnonzero(closed & (frames["page"] == match["page"]))
    u, v, radius = regions.T
    scale = abs(match["xu"] * match["yv"] - match["xv"] * match["yu"]) ** 0.5
    posed = squares(
        match["x"] + match["xu"] * u + match["xv"] * v, match["y"] + match["yu"] * u + match["yv"] * v, scale * radius
    )
    agreement = overlaps(
        posed, squares(frames["x"][here], frames["y"][here], np.hypot(frames["ux"][here], frames["uy"][here]))
    )[0]
    return np.where(agreement.max(axis=1) >= REPEATED, here[agreement.argmax(axis=1)], -1)


def main(folder: Path) -> None:
    """Run the benchmark."""
    shard, truth = load_shard(folder), read_truth(folder)
    postings, drawings = shard.postings, [source.drawing for source in shard.sources]
    cluster_of = representatives_of(postings)
    closed = FAMILIES[kinds_of(postings)] == FACE
    repeatability, coverage, spotting, cluster_recall = [], [], [], []
    members: dict[int, Counter[str]] = defaultdict(Counter)
    for path in examples_of(folder):
        example = load_example(path)
        matches = find_places(example, shard, Options())
        matches = matches[matches["score"] >= ACCEPTED]
        labels, homes = label_boxes(truth, path.stem, drawings, matches["page"], boxes_of(matches))
        if not len(homes):
            continue
        found = matches[labels >= 0][np.unique(labels[labels >= 0], return_index=True)[1]]
        spotting.append((len(found) / len(homes), len(found) / max(1, (labels != ALIKE).sum())))
        for page, drawing in enumerate(drawings):
            parts = postings.frames[postings.frames["page"] == page]
            coverage += [covered_share(box, parts) >= COVERED for box in true_boxes(truth, drawing, path.stem)]
        regions = reference_regions(example)
        for copies in np.array([repeats(shard, closed, match, regions) for match in found]).T:
            clusters = cluster_of[copies[copies >= 0]].tolist()
            repeatability.append(len(clusters) / len(homes))
            cluster_recall.append(max(Counter(clusters).values(), default=0) / len(homes))
            for cluster in clusters:
                members[cluster][path.stem] += 1
    pure = sum(max(classes.values()) for classes in members.values()) / sum(
        classes.total() for classes in members.values()
    )
    print(f"regions: repeatability {np.mean(repeatability):.1%}, coverage {np.mean(coverage):.1%}")
    print(f"clusters: recall {np.mean(cluster_recall):.1%}, precision {pure:.1%}")
    print("spotting: recall {:.1%}, precision {:.1%}".format(*np.mean(spotting, axis=0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
