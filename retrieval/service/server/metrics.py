"""What a node tells Prometheus."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retrieval.service.server.following import Follower


def make_registry(follower: Follower) -> CollectorRegistry:
    """Return the metrics of the process and of its index."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    commit = Gauge("symspot_commit", "The commit that is served.", registry=registry)
    commit.set_function(lambda: follower.snapshot().commit)
    unreadable = Gauge("symspot_index_unreadable", "1 if the last look for a commit failed.", registry=registry)
    unreadable.set_function(lambda: follower.trouble is not None)
    return registry


class Meter:
    """Count and time requests by route. One that is refused, or has no route, counts as "other"."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._answers = Counter("symspot_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram("symspot_request_seconds", "Time to answer.", ["route"], registry=registry)
        self._under_way = Gauge("symspot_requests_under_way", "Requests at work or waiting.", registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self._under_way.track_inprogress():
                await self._app(scope, receive, send_noted)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._answers.labels(route, status).inc()
            self._seconds.labels(route).observe(time.perf_counter() - started)
