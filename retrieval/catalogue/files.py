"""A catalogue on disk: one HTML file with the node's own viewer inside, or a folder of pictures."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from indexer.errors import SymspotError, UsageError
from indexer.locations import is_vacant
from retrieval.results.saving import check_destination, save_file

_WEB = Path(__file__).parent.parent / "web"
#: In the order of their imports.
_SCRIPTS = ("frame.js", "shapes-zip.js", "shapes-pictures.js", "shapes-tree.js", "shapes-kinds.js", "shapes-browser.js")
_DOCUMENT = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>symspot catalogue</title><style>{styles}</style></head>
<body><header><h1>symspot catalogue</h1></header><main><section></section></main>
<script type="application/json" id="catalogue">{view}</script>
<script type="module">{scripts}
showCatalogue(document.querySelector("section"), JSON.parse(document.getElementById("catalogue").textContent));
</script></body></html>
"""


def check_document_path(path: str | os.PathLike[str]) -> None:
    """Refuse a name that the HTML catalogue cannot be saved under."""
    check_destination(path, "the catalogue", (".html", ".htm"))


def save_document(path: str | os.PathLike[str], make_view: Callable[[], Any]) -> None:
    """Save a view as a page that needs no other file and no network."""
    from pydantic_core import to_json

    check_document_path(path)
    scripts, styles = (
        "\n".join((_WEB / name).read_text("utf-8") for name in names)
        for names in (_SCRIPTS, ("page.css", "shapes.css"))
    )
    view = to_json(make_view(), bytes_mode="base64").decode().replace("<", "\\u003c")  # no name can end the script
    scripts = re.sub(r"^import [^;]*;|^export ", "", scripts, flags=re.MULTILINE)
    save_file(path, _DOCUMENT.format(styles=styles, view=view, scripts=scripts).encode())


def chosen[Item](entries: Mapping[int, Item], numbers: Iterable[int] | None) -> list[tuple[int, Item]]:
    """Return the entries with these numbers, or all."""
    numbers = list(entries if numbers is None else numbers)
    if wrong := [number for number in numbers if number not in entries]:
        raise UsageError(f"there is no entry {wrong[0]:g}; the catalogue has {len(entries)}, numbered from 1")
    return [(int(number), entries[int(number)]) for number in numbers]


def check_unused(folder: str | os.PathLike[str]) -> None:
    """Refuse a folder with files in it: they could be overwritten, or be counted along with the new ones."""
    if not is_vacant(os.fspath(folder)):
        raise UsageError(f"{os.fspath(folder)} exists and is not an empty folder; give a new one")


def save_into(folder: str | os.PathLike[str], files: Mapping[str, bytes]) -> None:
    """Write files into a new or empty folder."""
    check_unused(folder)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SymspotError(f"{os.fspath(folder)} cannot be made: {error.strerror}") from None
    for name, content in files.items():
        save_file(Path(folder, name), content)
