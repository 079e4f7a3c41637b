"""The panel: the files in `static/`, served as they are, and the catalogue that translates them."""

import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePath

from litestar import Response, Router, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from msgspec import Struct

from projections.language import _, spoken

_FILES = {file.name: file for file in (files(__name__) / "static").iterdir()}
# Not from `mimetypes`: on Windows that asks the registry, which often calls a script plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_MESSAGE = re.compile(r'\bt\(\s*"([^"\\]+)"')
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Circumstances(Struct):
    """What the page must know before anyone has signed in."""

    language_fixed: bool  # The config names a language, so the page offers no switch.
    demo: bool


class Catalogue(Struct):
    circumstances: Circumstances
    language: str
    messages: dict[str, str]


def page_messages() -> list[str]:
    """List the page's translatable messages: every literal that its scripts pass to `t`."""
    scripts = (file.read_text(encoding="utf-8") for name, file in _FILES.items() if name.endswith(".js"))
    return sorted({message for script in scripts for message in _MESSAGE.findall(script)})


def page_routes(circumstances: Callable[[], Circumstances]) -> Router:
    messages = page_messages()

    @get("/panel/catalogue.json")
    async def catalogue() -> Catalogue:
        translated = {message: _(message) for message in messages if _(message) != message}
        return Catalogue(circumstances(), spoken(), translated)

    @get("/")
    async def index() -> Response[bytes]:
        return _served("index.html")

    @get("/panel/{name:str}")
    async def file(name: FromPath[str]) -> Response[bytes]:
        return _served(name)

    handlers = [catalogue, index, file]
    return Router("/", route_handlers=handlers, response_headers=_HEADERS, include_in_schema=False)


def _served(name: str) -> Response[bytes]:
    if name not in _FILES or (media_type := _MEDIA_TYPES.get(PurePath(name).suffix)) is None:
        raise NotFoundException
    return Response(_FILES[name].read_bytes(), media_type=media_type)
