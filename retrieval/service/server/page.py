"""The web page's files, and the pictures that it shows."""

import mimetypes
from pathlib import Path
from typing import Annotated

import numpy as np
from fastapi import FastAPI, Query, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from xstatic.pkg import leaflet

from indexer.arrays import Array
from retrieval.results.picture import surroundings
from retrieval.results.rendering import encode_png, render
from retrieval.service.server.following import Follower

WEB = Path(__file__).parents[2] / "web"
#: Pixels along a tile of the viewer (retrieval/web/viewer.js), and along the picture of a hit.
TILE, CROP = 512, 160
#: Round a hit, ink has this grey level, so that the hit stands out.
FADED = 170

_TileNumber = Annotated[int, Query(ge=0, le=1 << 20)]


def _picture(grey: Array, commit: int | None) -> Response:
    lasting = {} if commit is None else {"Cache-Control": "private, max-age=86400, immutable"}
    return Response(encode_png(grey), headers=lasting, media_type="image/png")


def add_page(app: FastAPI, follower: Follower) -> None:
    """Serve the page."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise

    @app.get("/tile.png", response_class=Response)
    def tile(
        drawing: str,
        page: int,
        level: Annotated[int, Query(ge=0, le=16)],
        x: _TileNumber,
        y: _TileNumber,
        commit: int | None = None,
    ) -> Response:
        """Draw a square of a page's ink, reduced by two to the power of `level`."""
        sheet, span = follower.snapshot(commit).sheet(drawing, page), TILE << level
        return _picture(render(sheet, x * span, y * span, TILE, TILE, level, coloured=True), commit)

    @app.get("/crop.png", response_class=Response)
    def crop(
        drawing: str, page: int, x0: float, y0: float, x1: float, y1: float, commit: int | None = None
    ) -> Response:
        """Draw a box, given in the file's units, and fainter what is round it."""
        grey, corners = surroundings(follower.snapshot(commit), drawing, page, (x0, y0, x1, y1), CROP)
        left, top, right, bottom = np.add(corners, [[-2], [3]]).clip(0, CROP).astype(int).ravel()
        faded = np.maximum(grey, FADED)
        faded[top:bottom, left:right] = grey[top:bottom, left:right]
        return _picture(faded, commit)

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(WEB / "index.html")

    app.mount("/web", StaticFiles(directory=WEB))
    app.mount("/leaflet", StaticFiles(directory=leaflet.BASE_DIR))
