"""DXF files. The model is the first page; each layout that draws something of its own is another."""

import numpy as np

from indexer.errors import DrawingError
from indexer.reading.dxf_document import explained, read_document
from indexer.reading.dxf_figures import DxfPath, draw_layout
from indexer.reading.dxf_plot import Plot, frame_of, plots_of, render_plot
from indexer.reading.page import Box, Frame, Page, check_pages

#: By the header's $INSUNITS.
_UNITS = {1: "in", 2: "ft", 3: "mi", 4: "mm", 5: "cm", 6: "m", 7: "km", 9: "mil", 10: "yd", 13: "um", 14: "dm"}
#: What a DXF can hold that is not drawn, and what to do if that is all.
_NOT_DRAWN = {
    "IMAGE PDFUNDERLAY DWFUNDERLAY DGNUNDERLAY OLE2FRAME": "it only links to or embeds other files; index those",
    "3DSOLID BODY REGION SURFACE ACAD_PROXY_ENTITY": "it holds only solids or an add-on's objects; plot it to PDF",
}
_BLANK = Page(np.full((1, 1), 255, np.uint8), "units", 1.0, 1.0)


class DxfFile:
    """The pages of a DXF file."""

    def __init__(self, content: bytes) -> None:
        self.document = read_document(content)
        layouts = self.document.layouts
        self._pages: list[tuple[Plot, str]] = []
        outliers = []
        with explained():
            for layout in map(layouts.get, layouts.names_in_taborder()):
                paper_unit = "in" if layout.dxf.get("plot_paper_units") == 0 else "mm"
                unit = _UNITS.get(self.document.units, "units") if layout.is_modelspace else paper_unit
                plots = [(plot, unit) for plot in plots_of(*draw_layout(layout))] if len(layout) else []
                self._pages += plots[:1]
                outliers += plots[1:]
        self._pages += outliers
        check_pages(len(self._pages))
        if not self._pages:
            self._check_blank()

    def _check_blank(self) -> None:
        """Refuse a file that shows nothing only because it cannot be drawn."""
        for entity in (entity for layout in self.document.layouts for entity in layout):
            for kinds, reason in _NOT_DRAWN.items():
                if entity.dxftype() in kinds.split():
                    raise DrawingError(reason)
        if any(block.block is not None and block.block.is_xref for block in self.document.blocks):
            raise DrawingError("it only refers to other drawings; bind its external references, or index those")

    def __len__(self) -> int:
        return max(1, len(self._pages))

    def figures(self, index: int) -> list[DxfPath]:
        """Return what is drawn on a page."""
        return self._pages[index][0].figures if self._pages else []

    def frame(self, index: int) -> Frame:
        """Return how the pixels of a page relate to its coordinates."""
        return frame_of(*self._pages[index])[0] if self._pages else _BLANK.frame

    def page(self, index: int, box: Box | None = None, as_symbol: bool = False) -> Page:
        """Return a page plotted on white paper, as a sheet or as one symbol."""
        if not self._pages:
            return _BLANK
        plot, unit = self._pages[index]
        return render_plot(plot, *frame_of(plot, unit, as_symbol), box)
