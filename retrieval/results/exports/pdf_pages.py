"""Pages of PDF files: taking them from the archive's originals, and putting marks on them as annotations."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
from pikepdf import Array as PdfArray
from pikepdf import Dictionary, Name, Object, Page, Pdf, PdfError, Rectangle

from indexer.arrays import Array
from retrieval.results.originals import ORIGINALS
from retrieval.results.pages import Pages

#: Points of a mark's border, and the opacity of its inside.
BORDER, TINT = 1.0, 0.2
#: The flag of an annotation that is printed.
_PRINTED = 4


def open_originals(pages: Pages, drawings: Iterable[str]) -> dict[str, Pdf | None]:
    """Open the drawings that are PDF files. One that is not at hand, as it was indexed, is None."""
    opened: dict[str, Pdf | None] = {}
    for drawing in drawings:
        if drawing.lower().endswith(".pdf"):
            content = ORIGINALS[pages].content(drawing) if pages in ORIGINALS else None
            try:
                opened[drawing] = None if content is None else Pdf.open(io.BytesIO(content))
            except PdfError:
                opened[drawing] = None
    return opened


def copy_layers(target: Pdf, sources: Iterable[Pdf]) -> None:
    """Carry the files' layers over, so that those which are hidden stay so."""
    layers: list[Object] = []
    hidden: list[Object] = []
    for source in sources:
        if (foreign := source.Root.get("/OCProperties")) is not None:
            own = target.copy_foreign(source.make_indirect(foreign))
            every, usual = [*own.get("/OCGs", PdfArray())], own.get("/D", Dictionary())
            shown = {layer.objgen for layer in usual.get("/ON", PdfArray())}
            layers += every
            hidden.extend(usual.get("/OFF", PdfArray()))
            hidden += [layer for layer in every if usual.get("/BaseState") == Name.OFF and layer.objgen not in shown]
    if layers:
        target.Root.OCProperties = Dictionary(OCGs=layers, D=Dictionary(OFF=hidden, Order=layers))


def on_page(page: Page, shares: Array, height: float | None = None) -> Array:
    """Turn (..., 2) shares of a page as it is viewed, from its top left, into its own coordinates.

    With `height`, they are shares of only so much of its foot.
    """
    boxes = [Rectangle(box) for box in (page.mediabox, page.cropbox)]
    corners = np.array([np.sort([box.lower_left, box.upper_right], axis=0) for box in boxes])
    low, high = corners[:, 0].max(axis=0), corners[:, 1].min(axis=0)
    across, up = shares[..., 0], 1 - shares[..., 1]
    for _ in range(int(page.obj.get("/Rotate", 0)) // 90 % 4):
        across, up = 1 - up, across
    return np.asarray(low + np.stack([across, up], axis=-1) * [high[0] - low[0], height or high[1] - low[1]])


def annotate(pdf: Pdf, page: Page, points: Array, name: str, colour: Sequence[float]) -> None:
    """Add a mark that viewers can list, move and delete: a tinted box of two corners, or an outline of more."""
    (x0, y0), (x1, y1) = (points.min(axis=0) - BORDER).tolist(), (points.max(axis=0) + BORDER).tolist()
    paint, rect = " ".join(f"{part:.3f}" for part in colour), [x0 - BORDER, y0 - BORDER, x1 + BORDER, y1 + BORDER]
    if len(points) == 2:
        kind = Dictionary(Subtype=Name.Square)
        path = f"/Tint gs {x0:.2f} {y0:.2f} {x1 - x0:.2f} {y1 - y0:.2f} re B"
    else:
        kind = Dictionary(Subtype=Name.Polygon, Vertices=points.ravel().tolist())
        path = (
            "[6 3] 0 d " + "".join(f"{x:.2f} {y:.2f} {'l' if at else 'm'} " for at, (x, y) in enumerate(points)) + "s"
        )
    appearance = pdf.make_stream(
        f"{paint} RG {paint} rg {BORDER} w {path}".encode(),
        Subtype=Name.Form,
        BBox=rect,
        Resources=Dictionary(ExtGState=Dictionary(Tint=Dictionary(ca=TINT))),
    )
    fields = {"/Type": Name.Annot, "/Rect": rect, "/C": [*colour], "/F": _PRINTED, "/AP": Dictionary(N=appearance)}
    names = {"/T": "symspot", "/Subj": name, "/Contents": name}
    if "/Annots" not in page.obj:
        page.obj.Annots = PdfArray()
    page.obj.Annots.append(pdf.make_indirect(Dictionary({**kind.as_dict(), **fields, **names})))
