"""How a verb changes things: through the running service or, if none runs, under the service's lock."""

import asyncio
import json
import sys
from typing import Any, TypeVar

import click
import httpx
import msgspec

from commands.cli.failures import BadInput, Stopped
from commands.feature import Done
from commands.home import Home, Role
from projections.language import _
from projections.views.phrases import printable

T = TypeVar("T")

TIMEOUT_SECONDS = 60
HEALTH_SECONDS = 10


class NotAnswering(click.ClickException):
    """A service runs, so it must not be reported as stopped, and yet it cannot be asked."""


class Client:
    """An HTTP client for the running service. It reads with the viewer token and acts with the operator's."""

    def __init__(self, home: Home, url: str) -> None:
        self.home, self.url = home, url

    def get(self, path: str, answer: type[T]) -> T:
        return self._request("GET", path, "viewer", None, answer)

    def post(self, path: str, body: object, answer: type[T]) -> T:
        return self._request("POST", path, "operator", body, answer)

    def _request(self, method: str, path: str, role: Role, body: object, answer: type[T]) -> T:
        headers = {"Authorization": f"Bearer {self.home.secret(role)}", "Wakeledger-Channel": "cli"}
        try:
            response = _http(method, self.url + path, json=body, headers=headers, timeout=TIMEOUT_SECONDS)
        except ValueError as error:  # JSON cannot hold infinity, or bytes that are not text.
            raise BadInput(_("An argument cannot be sent: {error}.").format(error=error)) from None
        except httpx.HTTPError as error:
            raise click.ClickException(
                _("The service did not answer: {error!r}").format(error=error)
            ) from None
        if response.is_error:
            failure = BadInput if response.status_code in (400, 404) else click.ClickException
            raise failure(printable(response.json()["error"]))
        return msgspec.json.decode(response.content, type=answer)


def running_service(home: Home) -> Client | None:
    """Return a client for the running service, or None if no service runs.

    `service.json` outlives a killed service, and another program may have the port by now. So the process id
    is checked before any token is sent.
    """
    try:
        found = json.loads(home.service_file.read_bytes())
        alive = _http("GET", f"{found['url']}/healthz", timeout=HEALTH_SECONDS).json() == {
            "pid": found["pid"]
        }
    except httpx.TimeoutException:
        if not _lock_is_held(home):
            return None
        problem = _("The service (process {pid}) is running, but does not answer. It may be suspended.")
        raise NotAnswering(problem.format(pid=found["pid"])) from None
    except (FileNotFoundError, ValueError, httpx.HTTPError):
        return None
    return Client(home, found["url"]) if alive else None


def _lock_is_held(home: Home) -> bool:
    import filelock

    try:
        with filelock.FileLock(home.service_lock).acquire(timeout=0):
            return False
    except filelock.Timeout:
        return True


def required_service(home: Home) -> Client:
    if client := running_service(home):
        return client
    raise Stopped(_("The service is not running. Start it with `wakeledger serve`."))


def act(action: str, **fields: Any) -> Done:
    """Carry out `POST /v1/actions/<action>`, and print its answer."""
    home = Home.find()
    body = {name: value for name, value in fields.items() if value is not None}
    if client := running_service(home):
        done = client.post(f"/v1/actions/{action}", body, Done)
    else:
        done = asyncio.run(_act_without_service(home, action, body))
    click.echo(printable(done.text))
    return done


def at_a_terminal(platform: str = sys.platform) -> bool:
    # Windows calls NUL a terminal, and that is what an agent's shell reads from.
    return sys.stdin.isatty() and (platform != "win32" or sys.stderr.isatty())


def require_terminal() -> None:
    """Refuse to go on unless a terminal is attached.

    An agent's shell has no terminal, so this check keeps an agent from widening its own rights by accident.
    """
    if not at_a_terminal():
        raise BadInput(
            _("This command widens what an agent may do, so it needs a terminal. Or use /wake or the panel.")
        )


def _http(method: str, url: str, **options: Any) -> httpx.Response:
    # Loopback goes through no proxy, and needs no certificates loaded.
    return httpx.request(method, url, trust_env=False, verify=False, **options)


async def _act_without_service(home: Home, name: str, body: dict[str, Any]) -> Done:
    from commands.arguments import checked
    from commands.service.assembly import open_service

    async with open_service(home) as service:
        action = service.actions[name]
        return await action.perform(checked(body, action.request), "cli")
