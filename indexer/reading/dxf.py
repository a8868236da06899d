"""DXF files. The model is the first page; each layout that draws something of its own is another."""

import numpy as np

from indexer.errors import DrawingError
from indexer.reading.dxf_document import read_document, using_ezdxf
from indexer.reading.dxf_figures import DxfPath, draw_layout
from indexer.reading.dxf_plot import Plot, frame_of, plots_of, render_plot
from indexer.reading.page import Box, Frame, Page, check_pages

#: By the header's $INSUNITS.
_UNITS = {1: "in", 2: "ft", 3: "mi", 4: "mm", 5: "cm", 6: "m", 7: "km", 9: "mil", 10: "yd", 13: "um", 14: "dm"}
_BLANK = Page(np.full((1, 1), 255, np.uint8), "units", 1.0, 1.0)


class DxfFile:
    """The pages of a DXF file."""

    def __init__(self, content: bytes) -> None:
        document = read_document(content)
        self._pages: list[tuple[Plot, str]] = []
        self._missing: list[str] = []
        outliers = []
        with using_ezdxf():
            for layout in filter(len, map(document.layouts.get, document.layouts.names_in_taborder())):
                paper_unit = "in" if layout.dxf.get("plot_paper_units") == 0 else "mm"
                unit = _UNITS.get(document.units, "units") if layout.is_modelspace else paper_unit
                figures, words, missing = draw_layout(layout)
                plots = [(plot, unit) for plot in plots_of(figures, words)]
                self._pages += plots[:1]
                self._missing += missing
                for plot, _ in plots[1:]:
                    if len(plot.figures) > 1:
                        outliers.append((plot, unit))
                    elif plot.figures[0].kind == "shape" and len(plot.figures[0].outlines[0]) > 2:  # not just a line
                        self._missing.append("a lone shape far from the rest, at {:g}, {:g}".format(*plot.boxes[0]))
        self._pages += outliers
        check_pages(len(self._pages))
        if self._missing and not self._pages:
            raise DrawingError(
                f"all that it shows is {', '.join(self._missing)}; index those other files, or plot it to PDF"
            )

    def __len__(self) -> int:
        return max(1, len(self._pages))

    def figures(self, index: int) -> list[DxfPath]:
        """Return what is drawn on a page."""
        return self._pages[index][0].figures if self._pages else []

    def frame(self, index: int) -> Frame:
        """Return how the pixels of a page relate to its coordinates."""
        return frame_of(*self._pages[index])[0] if self._pages else _BLANK.frame

    def page(self, index: int, box: Box | None = None, as_symbol: bool = False) -> Page:
        """Return a page plotted on white paper, as a sheet or as one symbol. The first names all that is missing."""
        if not self._pages:
            return _BLANK
        plot, unit = self._pages[index]
        page = render_plot(plot, *frame_of(plot, unit, as_symbol), box)
        return page if index else page._replace(missing=tuple(self._missing))
