"""A route for each operation: POST /api/NAME, with its arguments as a JSON object."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ValidationError

from indexer.errors import UsageError
from retrieval.catalogue.archive import catalogue_takeoff, kept_symbols, page_picture, recurring_symbols
from retrieval.catalogue.jobs import cancel_catalogue, catalogue_status, update_catalogue
from retrieval.query.supervision import Supervision
from retrieval.recognition.operations import model_files, recognize, similar
from retrieval.results.exports.files import export
from retrieval.results.hit_schema import Origin, to_stream
from retrieval.results.hits import Hits
from retrieval.results.picture import contact_sheet, crop_hits
from retrieval.service import wire
from retrieval.service.operations import info, search, search_batch
from retrieval.service.server.browsing import list_pages, page_facts, preview, thresholds
from retrieval.service.server.following import Follower
from retrieval.service.server.guard import refusal
from retrieval.service.server.shapes import shape_families
from retrieval.snapshot import Snapshot
from retrieval.takeoff.counting import count, drawing_digests
from retrieval.takeoff.legend import split_legend
from retrieval.takeoff.teaching import learn

Operation = Callable[..., Any]

#: A sender that has vanished holds its place among the requests for this long.
UPLOAD_SECONDS = 600
#: Seconds that an operation may take: unless its request says otherwise, and at most.
USUAL_SECONDS, MOST_SECONDS = 600.0, 3600.0

OPERATIONS: list[Operation] = [
    *(search, search_batch, export, crop_hits, contact_sheet),
    *(info, list_pages, page_facts, thresholds, preview),
    *(count, split_legend, drawing_digests, learn),
    *(model_files, recognize, similar),
    *(recurring_symbols, kept_symbols, catalogue_takeoff, page_picture, shape_families),
    *(update_catalogue, catalogue_status, cancel_catalogue),
]


class Failure(BaseModel):
    """The name of an error's class, and what to do."""

    error: str
    message: str


def _perform(operation: Operation, snapshot: Snapshot, body: bytes, arrow: bool) -> Response:
    origin = Origin(pages=snapshot, trusted=False)
    try:
        arguments = wire.arguments_model(operation).model_validate_json(body or b"{}", context=origin)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc'])) or 'the body'}: {fault['msg']}" for fault in error.errors()[:3]]
        raise UsageError("; ".join(faults)) from None
    result, headers = operation(snapshot, **dict(arguments)), {wire.COMMIT_HEADER: str(snapshot.commit)}
    if arrow and isinstance(result, Hits):
        return Response(
            to_stream(result.to_arrow(), result.query, result.warnings), headers=headers, media_type=wire.ARROW
        )
    return Response(wire.encode(result, arrow), headers=headers, media_type=wire.JSON)


def _endpoint(operation: Operation, follower: Follower, threads: Executor) -> Callable[..., Any]:
    async def endpoint(
        request: Request, commit: int | None = None, seconds: Annotated[float, Query(gt=0)] = USUAL_SECONDS
    ) -> Response:
        try:
            body = await asyncio.wait_for(request.body(), UPLOAD_SECONDS)
        except TimeoutError:
            return refusal(408, f"the upload took over {UPLOAD_SECONDS} s; cut the symbol out, and send only that")
        arrow = wire.ARROW in request.headers.get("accept", "")
        work, seconds = Supervision(), min(seconds, MOST_SECONDS)
        answer = asyncio.wrap_future(
            threads.submit(work.run, _perform, operation, follower.snapshot(commit), body, arrow)
        )
        gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())  # all that can follow the body
        try:
            await asyncio.wait([answer, gone], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if answer.done():
                return answer.result()
            if gone.done():
                return refusal(499, "the client left")
            return refusal(
                408, f"the node gave no answer in {seconds:g} s; narrow the search, or give a longer timeout"
            )
        finally:
            gone.cancel()
            answer.cancel()
            work.stop()

    return endpoint


def _request_body(operation: Operation) -> dict[str, Any]:
    """Describe the body, which FastAPI does not see: it may be large, so it is read in a thread and not in the loop."""
    here = f"#/paths/~1api~1{operation.__name__}/post/requestBody/content/application~1json/schema"
    schema = wire.arguments_model(operation).model_json_schema(ref_template=here + "/$defs/{model}")
    return {"requestBody": {"content": {wire.JSON: {"schema": schema}}}}


def operation_routes(follower: Follower, threads: Executor) -> APIRouter:
    """Return the routes under /api."""
    router = APIRouter(prefix="/api", responses={"default": {"model": Failure}})
    for operation in OPERATIONS:
        router.post(
            f"/{operation.__name__}",
            name=operation.__name__,
            operation_id=operation.__name__,
            description=inspect.getdoc(operation),
            response_model=wire.result_model(operation),
            openapi_extra=_request_body(operation),
        )(_endpoint(operation, follower, threads))
    return router
