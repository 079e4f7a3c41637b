"""How the routes are described in OpenAPI."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from litestar import Litestar, Request
from litestar.openapi import OpenAPIConfig, spec
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.routes import HTTPRoute


class _PortableJson(JsonRenderPlugin):
    """A client reads a pattern as JavaScript does, where Python's `\\Z` is the letter Z."""

    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        return super().render(request, openapi_schema).replace(rb'\\Z"', b'$"')


OPENAPI = OpenAPIConfig(
    "wakeledger",
    version("wakeledger"),
    path="/v1/schema",
    render_plugins=[_PortableJson()],
    use_handler_docstrings=True,
    components=spec.Components(security_schemes={"token": spec.SecurityScheme("http", scheme="bearer")}),
    security=[{"token": []}],
)

_ERROR = spec.Schema(
    type=spec.OpenAPIType.OBJECT,
    properties={"error": spec.Schema(type=spec.OpenAPIType.STRING)},
    required=["error"],
)


def describe_failures(app: Litestar) -> None:
    """Make the schema describe every failure as `{"error": ...}`, in place of Litestar's own shape."""
    for route in app.routes:
        for handler in route.route_handlers if isinstance(route, HTTPRoute) else ():
            handler.operation_class = _Operation


@dataclass
class _Operation(spec.Operation):
    def __post_init__(self) -> None:
        failure = spec.OpenAPIResponse(
            "A failure, with its cause in words.",
            content={"application/json": spec.OpenAPIMediaType(schema=_ERROR)},
        )
        self.responses = {"200": (self.responses or {})["200"], "default": failure}
