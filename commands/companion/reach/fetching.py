"""Fetches a page or a document over HTTP."""

from importlib.metadata import version

import httpx
from bs4 import UnicodeDammit

from commands.companion.reach.addresses import resolve, web_url
from commands.companion.reach.calls import Extract, FetchPage, ReachError
from commands.companion.reach.documents import is_document, read_bytes, refuse_large
from commands.companion.reach.pages import excerpt, readable
from commands.config.companion import ReachSettings
from projections.language import _

MAX_REDIRECTS = 10
MAX_PAGE_BYTES = 10_000_000  # A parsed page takes some fifty times its size in memory.


class GuardedTransport(httpx.HTTPTransport):
    """Sends each request, a redirected one too, to an address that was just checked."""

    def __init__(self, settings: ReachSettings) -> None:
        # Keep no connection alive. The pool is keyed by IP address, so a kept connection could be reused
        # for another host name without its certificate being checked against that name.
        super().__init__(retries=2, limits=httpx.Limits(max_keepalive_connections=0))
        self._settings = settings

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        host = web_url(str(request.url)).raw_host.decode()
        for address in resolve(host, self._settings):
            pinned = httpx.Request(
                request.method,
                request.url.copy_with(host=address),
                headers=request.headers,
                extensions={**request.extensions, "sni_hostname": host},
            )
            try:
                return super().handle_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
        raise failure


def fetch_page(call: FetchPage, settings: ReachSettings) -> Extract:
    response, body = _download(web_url(call.url), settings)
    heading = f"{response.url} (HTTP {response.status_code})"
    if is_document(body):
        document = read_bytes(body, call, settings)
        return Extract(f"{heading}\n{document.text}", document.images)
    return Extract(f"{heading}\n{excerpt(_text(response, body), call.start, call.max_chars)}")


def _download(url: httpx.URL, settings: ReachSettings) -> tuple[httpx.Response, bytes]:
    client = httpx.Client(
        transport=GuardedTransport(settings),
        headers={"User-Agent": f"Mozilla/5.0 (compatible; wakeledger/{version('wakeledger')})"},
        timeout=httpx.Timeout(None, connect=5),  # The runner's deadline bounds the rest.
        follow_redirects=True,
        max_redirects=MAX_REDIRECTS,
    )
    body = bytearray()
    try:
        with client, client.stream("GET", url) as response:
            for chunk in response.iter_bytes():
                body += chunk
                refuse_large(len(body), settings)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ReachError(_("The fetch failed: {cause}").format(cause=error)) from error
    return response, bytes(body)


def _text(response: httpx.Response, body: bytes) -> str:
    if len(body) > MAX_PAGE_BYTES:
        raise ReachError(_("The page is larger than {size} MB.").format(size=MAX_PAGE_BYTES // 10**6))
    media_type = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    encoding = response.charset_encoding
    if "html" in media_type:
        return readable(body, str(response.url), encoding)
    if media_type.startswith("text/") or media_type.endswith(("json", "xml", "javascript", "yaml")):
        return UnicodeDammit(body, [encoding] if encoding else []).unicode_markup or ""
    raise ReachError(_("Can't read content of type {type}.").format(type=ascii(media_type[:60])))
