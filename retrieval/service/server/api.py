"""A route for each operation: POST /api/NAME, with its arguments as a JSON object."""

import asyncio
import inspect
import pkgutil
from collections.abc import Callable
from concurrent.futures import Executor
from importlib import import_module
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from pydantic import ValidationError
from pydantic.json_schema import models_json_schema

from indexer.errors import UsageError
from retrieval.query.supervision import Supervision
from retrieval.results.hit_schema import Origin, to_stream
from retrieval.results.hits import Hits
from retrieval.service import server, wire
from retrieval.service.server.following import Follower
from retrieval.service.server.guard import refusal
from retrieval.snapshot import Snapshot

Operation = Callable[..., Any]

#: A sender that has vanished holds its place among the requests for this long.
UPLOAD_SECONDS = 600
#: Seconds that an operation may take: unless its request says otherwise, and at most.
USUAL_SECONDS, MOST_SECONDS = 600.0, 3600.0


def find_operations() -> list[Operation]:
    """Return the OPERATIONS of every module of this package."""
    modules = [import_module(f"{server.__name__}.{each.name}") for each in pkgutil.iter_modules(server.__path__)]
    return [operation for module in modules for operation in getattr(module, "OPERATIONS", ())]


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


def add_operations(app: FastAPI, follower: Follower, threads: Executor) -> None:
    """Serve every operation, and describe it in the OpenAPI document. Bodies are read in the threads, not the loop."""
    operations, describe_routes = find_operations(), app.openapi
    for operation in operations:
        endpoint, name = _endpoint(operation, follower, threads), operation.__name__
        app.post(f"/api/{name}", name=name, operation_id=name, description=inspect.getdoc(operation))(endpoint)

    def describe() -> dict[str, Any]:
        document = describe_routes()
        models = {each.__name__: (wire.arguments_model(each), wire.result_model(each)) for each in operations}
        references, definitions = models_json_schema(
            [(model, "validation") for pair in models.values() for model in pair],
            ref_template="#/components/schemas/{model}",
        )
        document["components"]["schemas"].update(definitions["$defs"])
        for name, pair in models.items():
            asked, answered = ({wire.JSON: {"schema": references[model, "validation"]}} for model in pair)
            route = document["paths"][f"/api/{name}"]["post"]
            route["requestBody"] = {"content": asked}
            route["responses"] = {
                "200": {"description": "The result.", "content": answered},
                "default": {"description": 'A failure: {"error": the name of its class, "message": what to do}.'},
            }
        return document

    app.openapi = describe  # type: ignore[method-assign]
