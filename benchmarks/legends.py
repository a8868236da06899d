"""How well a drawn legend is split. A set's examples are laid out as legends in several styles.

    python -m benchmarks.legends SET...

A symbol is split rightly if exactly one piece touches it, and that piece has the box of its ink.
"""

import argparse
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.labelled import examples_of, overlaps
from indexer.arrays import Array
from indexer.reading.page import NO_WORDS, Words
from indexer.strokes.ink import find_ink
from retrieval.query.example_files import read_picture
from retrieval.takeoff.splitting import split_picture
from symspot.demo.damage import grey_scan

#: Intersection over union of a right piece and its symbol's ink, both with a little margin.
RIGHT_OVERLAP = 0.8


def draw_legend(
    pictures: Mapping[str, Array], columns: int, ruled: bool = False, below: bool = False
) -> tuple[Array, Words, Array]:
    """Return a legend of captioned pictures, its words, and the box of each symbol's ink."""
    inks = [find_ink(picture) for picture in pictures.values()]
    inks = [ink[y : y + height, x : x + width] for ink in inks for x, y, width, height in [cv2.boundingRect(ink)]]
    letter = max(18, round(0.2 * np.median([max(ink.shape) for ink in inks])))
    tall, wide = np.max([ink.shape for ink in inks], axis=0) + 2 * letter
    caption = round(0.7 * letter * max(map(len, pictures))) + letter
    cell = np.array([max(wide, caption), tall + 2 * letter] if below else [wide + caption, tall])
    rows = -(-len(inks) // columns)
    grey = np.full((rows * cell[1] + 2 * letter, columns * cell[0] + 2 * letter), 255, np.uint8)
    boxes, word_boxes, texts = [], [], []
    for number, (name, ink) in enumerate(zip(pictures, inks, strict=True)):
        x, y = (letter + cell * divmod(number, columns)[::-1]).tolist()
        left, top = x + ((cell[0] if below else wide) - ink.shape[1]) // 2, y + (tall - ink.shape[0]) // 2
        grey[top : top + ink.shape[0], left : left + ink.shape[1]] = ~ink
        boxes.append([left, top, left + ink.shape[1], top + ink.shape[0]])
        if below:
            at = x + (cell[0] - round(0.55 * letter * len(name))) // 2, boxes[-1][3] + round(1.7 * letter)
        else:
            at = x + wide + letter // 2, y + (tall + letter) // 2
        for word in name.split():
            end, _ = cv2.putText(grey, word, at, (0,), cv2.FontFace("sans"), letter)
            word_boxes.append([at[0], at[1] - 0.8 * letter, end[0], at[1] + 0.25 * letter])
            texts.append(word)
            at = end[0] + letter // 3, at[1]
        for side in (cell[0], cell[0] if below else wide) if ruled else ():
            cv2.rectangle(grey, (x, y), (x + side, y + cell[1]), 0, 2)
    return grey, Words(np.array(word_boxes, np.float32), texts), np.array(boxes)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    for folder in parser.parse_args().sets:
        pictures = {path.stem.replace("_", " "): read_picture(path).grey for path in examples_of(folder)}
        for kind in ("with words", "no words", "scanned"):
            right = named = extra = total = 0
            for columns, ruled, below in product((1, 4), (False, True), (False, True)):
                grey, words, boxes = draw_legend(pictures, columns, ruled, below)
                grey = grey_scan(grey, np.random.default_rng(0)) if kind == "scanned" else grey
                pieces = split_picture(grey, words if kind == "with words" else NO_WORDS)
                fits = overlaps(boxes + np.array([-3, -3, 3, 3]), np.array([piece.box for piece in pieces]))[0]
                whole = ((fits > 0).sum(axis=1) == 1) & (fits.max(axis=1, initial=0) >= RIGHT_OVERLAP)
                named += sum(
                    good and pieces[row.argmax()].caption == name
                    for good, row, name in zip(whole, fits, pictures, strict=True)
                )
                right, extra, total = right + sum(whole), extra + sum(~fits.any(axis=0)), total + len(boxes)
            print(
                f"{folder.name}, {kind}: {right / total:.1%} split rightly, {named / total:.1%} named, {extra} strays"
            )


if __name__ == "__main__":
    main()
