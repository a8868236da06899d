"""Put a node's routes together."""

from concurrent.futures import Executor
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from indexer.errors import ClusterError, StoreError, SymspotError
from retrieval.service.errors import StaleError
from retrieval.service.server.api import operation_routes
from retrieval.service.server.following import Follower
from retrieval.service.server.guard import Guard, refusal
from retrieval.service.server.kept_work import work_routes
from retrieval.service.server.metrics import Meter, make_registry
from retrieval.service.server.page import add_page
from retrieval.service.server.takeoffs import takeoff_routes
from retrieval.takeoff.edits import ConflictError
from retrieval.takeoff.store import Store

_STATUSES = {ConflictError: 409, StaleError: 410, StoreError: 500, ClusterError: 500, SymspotError: 400}


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return refusal(
            400,
            "; ".join(f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors()),
            "UsageError",
        )
    if isinstance(error, SymspotError):
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return refusal(status, str(error), type(error).__name__)
    return refusal(500, "the node failed on this request; its log has the cause")


def make_app(follower: Follower, threads: Executor, token: str | None, store: Store) -> FastAPI:
    """Return the node's application. FastAPI's own pages of docs are left out: they load from the internet."""
    app = FastAPI(title="symspot", version=version("symspot"), docs_url=None, redoc_url=None)
    registry = make_registry(follower)
    app.add_middleware(Guard, token=token)
    app.add_middleware(Meter, registry=registry)
    for kind in (SymspotError, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)

    @app.get("/healthz")
    async def health() -> dict[str, Any]:
        """Say which commit is served. The status is "stale" while newer ones cannot be read."""
        return {"status": "ok" if follower.trouble is None else "stale", "commit": follower.snapshot().commit}

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Give the metrics in Prometheus's format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    app.include_router(operation_routes(follower, threads))
    app.include_router(takeoff_routes(follower, store))
    app.include_router(work_routes(store.folder / "work"))
    add_page(app, follower)
    return app
