"""The routes that keep the work of the page's Name and Catalogue views on the node, a JSON file for each field."""

import json
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import StringConstraints

from indexer.errors import StoreError
from retrieval.results.saving import save_file
from retrieval.service.server.takeoffs import Id

Fields = dict[Annotated[str, StringConstraints(pattern=r"^[a-z]{1,20}$")], Any]


def work_routes(folder: Path) -> APIRouter:
    """Return the routes under /work."""
    router = APIRouter(prefix="/work")

    @router.get("/{work}")
    def read_work(work: Id) -> Fields:
        """Give the fields that are kept under a link's id; none if it is new."""
        return {file.stem: json.loads(file.read_bytes()) for file in (folder / work).glob("*.json")}

    @router.post("/{work}")
    def keep_work(work: Id, fields: Fields) -> None:
        """Replace some fields, and leave the others."""
        try:
            for level in (folder.parent, folder, folder / work):
                level.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise StoreError(f"work cannot be kept in {folder} ({error.strerror}); give another --state") from None
        for name, value in fields.items():
            save_file(folder / work / f"{name}.json", json.dumps(value).encode())

    return router
