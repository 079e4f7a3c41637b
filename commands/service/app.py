"""The service's HTTP application: it gathers all routes, and turns errors into JSON answers."""

import logging
import os
from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
from litestar import Litestar, Request, Response, get, post
from litestar.exceptions import HTTPException
from litestar.handlers import HTTPRouteHandler
from litestar.params import BodyKwarg, HeaderParameter
from litestar.plugins import PluginProtocol
from litestar.plugins.core import MsgspecDIPlugin
from litestar.types import ASGIApp

from commands.decide.base import Rejected, Unknown
from commands.dispatch import Overloaded
from commands.feature import Action, Done
from commands.hosts.protocol import Pinged
from commands.hosts.routes import Host
from commands.runtime import Runtime
from commands.service.assembly import Service
from commands.service.host_routes import HostRoutes
from commands.service.languages import in_language_asked
from eventstore.errors import LogError
from projections.api.answers import Asked
from projections.api.routes import Source, read_routes
from projections.api.schema import OPENAPI, describe_failures
from projections.api.workers import TooBusy, Workers
from projections.language import _
from projections.moments import BadMoment
from projections.views.service.health import Health, health

MAX_BODY_BYTES = 1 << 20

logger = logging.getLogger(__name__)

_STATUS_CODES = {
    Unknown: 404,
    Overloaded: 429,
    TooBusy: 429,
    Rejected: 400,
    BadMoment: 400,
    msgspec.DecodeError: 400,
    LogError: 503,
}


class _App(Litestar):
    @staticmethod
    def _get_default_plugins(plugins: list[PluginProtocol]) -> list[PluginProtocol]:
        """Litestar loads pydantic if it is installed. No route uses it, and it would take 8 MB."""
        return [*plugins, MsgspecDIPlugin()]


def build_app(service: Service, host: Host, stop: Callable[[], None]) -> ASGIApp:
    runtime = service.runtime
    workers = Workers(runtime.home.log_url)

    def present() -> Asked:
        return Asked(
            None, runtime.state.position, runtime.now(), runtime.policy.time_zone, service.problems()
        )

    @get("/healthz", operation_id="healthz", security=[{}])
    async def healthz() -> dict[str, int]:
        """Answers with the service's process id while the service runs. Needs no token."""
        return {"pid": os.getpid()}

    @get("/v1/health", operation_id="health", summary="health", tags=["reading"])
    async def get_health() -> Health:
        """The service's current problems, including those that the log does not record."""
        known = health(runtime.state, runtime.now())
        return Health([*service.problems(), *known.problems], known.bridges, known.warnings, "running")

    @post("/control/ping", status_code=200, include_in_schema=False)
    async def ping() -> list[Pinged]:
        return await host.bridges.ping()

    @post("/control/stop", status_code=200, include_in_schema=False)
    async def stop_service() -> None:
        stop()

    app = _App(
        [
            *(healthz, get_health, ping, stop_service),
            read_routes(Source(workers, present, runtime.changed, lambda: host.bridges.closing)),
            *(_action_route(runtime, action) for action in service.actions.values()),
            *(route for feature in service.features for route in feature.routes),
        ],
        exception_handlers={Exception: _error_response},
        request_max_body_size=MAX_BODY_BYTES,
        logging_config=None,
        on_shutdown=[workers.aclose],
        openapi_config=OPENAPI,
    )
    describe_failures(app)
    return HostRoutes(in_language_asked(runtime, app), host, _explain)


def _action_route(runtime: Runtime, action: Action[Any]) -> HTTPRouteHandler:
    """Serve one action as `POST /v1/actions/<name>`."""

    async def handle(
        data: Any,
        key: Annotated[str | None, HeaderParameter(name="Idempotency-Key", pattern="^[!-~]{1,128}$")] = None,
        channel: Annotated[
            Literal["api", "cli", "panel"], HeaderParameter(name="Wakeledger-Channel")
        ] = "api",
    ) -> Done:
        keyed = runtime.key("action", f"{channel}-{key}", action.name, data) if key else None
        runtime.dispatcher.refuse_reuse(keyed)  # Even for an action that would append nothing.
        return await action.perform(data, channel, keyed)

    handle.__annotations__["data"] = Annotated[action.request, BodyKwarg()]
    path = f"/v1/actions/{action.name}"
    name = action.name
    return post(
        path, status_code=200, operation_id=name, summary=name, tags=["actions"], before_request=_require_body
    )(handle)


async def _require_body(request: Request[Any, Any, Any]) -> None:
    if (await request.body()).strip() in (b"", b"null"):
        raise Rejected(_("The body must be a JSON object, even an empty one."))


def _error_response(request: Request[Any, Any, Any], error: Exception) -> Response[dict[str, str]]:
    if isinstance(error, HTTPException) and error.status_code == 413:
        most = request.route_handler.resolve_request_max_body_size()
        return Response(
            {"error": _("The body is over the limit of {most} bytes.").format(most=most)}, status_code=413
        )
    if isinstance(error, HTTPException):
        problems = [
            f"{each.get('key')}: {each['message']}" for each in error.extra or () if isinstance(each, dict)
        ]
        return Response(
            {"error": "; ".join(problems) or error.detail},
            status_code=error.status_code,
            headers=error.headers,
        )
    status, cause = _explain(request.url.path, error)
    return Response({"error": cause}, status_code=status)


def _explain(path: str, error: Exception) -> tuple[int, str]:
    status = next((status for kind, status in _STATUS_CODES.items() if isinstance(error, kind)), 500)
    if status == 500:
        logger.error("%s failed", path, exc_info=error)
    return status, repr(error) if status == 500 else str(error)
