"""Checks that fetch a URL."""

import asyncio
import socket
import ssl
import zlib

import httpx

from commands.decide.base import Rejected
from commands.gate.shell.posting import holds_posting_address
from commands.proxies import route_to
from commands.runtime import Runtime
from commands.triggers import outputs
from commands.triggers.matching import in_thread
from commands.triggers.outputs import Output, OutputProbe
from commands.triggers.probe import CannotRun, Slots
from commands.triggers.requests import storable
from commands.triggers.running import too_long, too_slow
from commands.triggers.source import Source, Validated, Validator, WatchRequest
from eventstore.events.triggers import UrlCheck
from projections.language import _

MAX_REDIRECTS = 5
MAX_RETRY_AFTER_SECONDS = 3600
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_ABSENT = (404, 410)  # These say something of the page. Other errors only say that the server would not tell.


class UrlProbe(OutputProbe):
    def __init__(self, runtime: Runtime, spec: UrlCheck) -> None:
        super().__init__(runtime, spec)
        self._cached: Output | None = None
        self._conditions: dict[str, str] = {}
        self._retry_after = 0
        self._transport: httpx.AsyncHTTPTransport | None = None

    def pause_seconds(self) -> float:
        return max(super().pause_seconds(), self._retry_after)

    async def _fetch(self, slots: Slots) -> Output:
        settings = self._runtime.settings
        # Loading the certificates is slow, so the transport is kept. Its connections are closed each time.
        self._transport = self._transport or (await in_thread(route_to, slots["url"])).transport
        try:
            async with (
                asyncio.timeout(settings.watch.check_seconds),
                httpx.AsyncClient(transport=self._transport, timeout=None) as client,
            ):
                return await self._get(
                    client, httpx.URL(slots["url"]), picks=bool({"match", "field"} & {*slots})
                )
        except TimeoutError:
            if self._when == "fails":
                return Output(False, str(too_slow(settings)), "")
            raise too_slow(settings) from None
        except httpx.HTTPError as error:
            why = f"{type(error).__name__}: {error}"
            # A server that is not up yet is what `succeeds` waits for. A wrong name would wait for ever.
            if self._when == "fails" or (self._when == "succeeds" and not _is_misaddressed(error)):
                return Output(False, why, "")
            raise CannotRun("unreachable", why) from None

    async def _get(self, client: httpx.AsyncClient, url: httpx.URL, picks: bool) -> Output:
        headers = {"User-Agent": "wakeledger", "Accept-Encoding": "gzip", **self._conditions}
        for _hop in range(MAX_REDIRECTS + 1):
            async with client.stream("GET", url, headers=headers) as response:
                if response.next_request is None:
                    return await self._read(response, picks)
                if not _stays_on_site(url, url := response.next_request.url):
                    break
        problem = _("It redirects to {url}. Only redirects within the confirmed site are followed.")
        raise CannotRun("unreachable", problem.format(url=url))

    async def _read(self, response: httpx.Response, picks: bool) -> Output:
        code, wait = response.status_code, response.headers.get("retry-after", "")
        self._retry_after = min(int(wait[:9]), MAX_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0
        if code == 304 and self._cached:
            return self._cached
        status = f"HTTP {code}"
        compares_text = self._when == "changes" or (self._when == "succeeds" and picks)
        if (compares_text and not response.is_success and code not in _ABSENT) or (
            self._when == "succeeds" and code in (401, 403)
        ):
            raise CannotRun("unreachable", status)
        # An error page may differ each time, and a page that need only load may be of any size.
        wanted = response.is_success and (picks or self._when == "changes")
        self._cached = Output(response.is_success, status, await self._body(response) if wanted else "")
        given = response.headers if response.is_success else httpx.Headers()
        self._conditions = {
            ask: given[name] for name, ask in _CONDITIONS.items() if name in given and given[name].isascii()
        }
        return self._cached

    async def _body(self, response: httpx.Response) -> str:
        """httpx would unpack a chunk whole, however large it grew, so the cap is applied while unpacking."""
        settings, body = self._runtime.settings, bytearray()
        most = settings.watch.check_bytes
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > most:
                raise too_long(settings)
        packed = response.headers.get("content-encoding", "").lower() == "gzip"
        data = zlib.decompressobj(wbits=31).decompress(body, most + 1) if packed else body
        if len(data) > most:
            raise too_long(settings)
        return data.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")


def _stays_on_site(old: httpx.URL, new: httpx.URL) -> bool:
    upgraded = (old.scheme, old.port, new.scheme, new.port) == ("http", None, "https", None)
    return new.host == old.host and (upgraded or (new.scheme, new.port) == (old.scheme, old.port))


def _is_misaddressed(error: BaseException | None) -> bool:
    while error and not isinstance(error, socket.gaierror | ssl.SSLError):
        error = error.__cause__ or error.__context__
    return error is not None


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    watch = request.watch
    period, when, slots = outputs.asked(runtime, watch)
    try:
        url = httpx.URL((watch.url or "").strip())
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
            raise Rejected(_("url: give an address that begins with http:// or https://."))
        await in_thread(route_to, str(url))
    except (httpx.InvalidURL, ValueError) as error:
        raise Rejected(_("url: it cannot be fetched ({why}).").format(why=error)) from None
    # A name before the host could also make the address read like another.
    if url.userinfo:
        raise Rejected(_("{field}: it looks like a credential, so it cannot be stored.").format(field="url"))
    if holds_posting_address(str(url)):
        raise Rejected(_("url: fetching this address posts a message, so it cannot be watched."))
    slots["url"] = storable("url", str(url))
    return Validated(UrlCheck(period, when, request.trusted_note, watch.once), slots)


SOURCE = Source(validator=Validator("url", _validate, outputs.OPTIONS), probe=UrlProbe)
