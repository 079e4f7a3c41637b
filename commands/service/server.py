"""Running the service: one process for each home, on loopback, with a timer for what is due."""

import asyncio
import gc
import json
import logging
import os
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

import filelock
import uvicorn

from commands.home import Home
from commands.hosts.routes import Host
from commands.service.app import build_app
from commands.service.assembly import Service, open_service
from commands.service.auth import Auth
from commands.service.service_log import BoundedOutput
from commands.service.stopping import UnlessStopped
from commands.service.timer import Timer
from projections.language import _

LOOPBACK = "127.0.0.1"


class CannotServe(Exception):
    pass


def serve(
    home: Home,
    port: int | None,
    announce: Callable[[str, Service], None],
    new_log: bool = False,
    stopped_at: int = 0,
) -> None:
    """Run until stopped. `announce` is called with the URL once the service is listening.

    Serving overrules the `wakeledger stop` of `stopped_at`, and obeys any that came while it was starting.
    """
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(message)s", handlers=[BoundedOutput(home.path / "service.log")]
    )
    logging.captureWarnings(True)
    loop_factory = uvicorn.Config("", log_config=None).get_loop_factory()
    with _lock(home), asyncio.Runner(loop_factory=loop_factory) as runner:
        runner.run(_serve(home, port, announce, new_log, stopped_at))


def _lock(home: Home) -> AbstractContextManager[object]:
    try:
        home.create()
        return filelock.FileLock(home.service_lock).acquire(timeout=0)
    except filelock.Timeout:
        raise CannotServe(
            _("wakeledger is running already for {home}. `wakeledger stop` ends it.").format(home=home.path)
        ) from None
    except OSError as error:
        raise CannotServe(
            _("Cannot write to {home}: {error}. Fix that, or set WAKELEDGER_HOME.").format(
                home=home.path, error=error.strerror
            )
        ) from None


async def _serve(
    home: Home, port: int | None, announce: Callable[[str, Service], None], new_log: bool, stopped_at: int
) -> None:
    async with open_service(home, new_log=new_log) as service:
        listener = _listen(home, service.runtime.settings.service.port if port is None else port)
        # Without uvloop, as on Windows, an answer's body would wait for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        port = listener.getsockname()[1]
        host = Host(service)

        def stop() -> None:
            server.should_exit = host.bridges.closing = True
            host.hooks.waker.close()

        app = UnlessStopped(Auth(build_app(service, host, stop), home, port), home, stop)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=3,
            timeout_keep_alive=75,
        )
        server = uvicorn.Server(config)

        async def watch_bridges() -> None:
            app.obey()
            host.bridges.closing = server.should_exit
            await host.bridges.notice_silence()

        await service.tick()
        gc.freeze()  # What is loaded by now stays, so collections need not pause the gate to look at it.
        url = f"http://{LOOPBACK}:{port}"
        home.write(home.service_file, json.dumps({"url": url, "pid": os.getpid()}))
        if home.stopped_at() == stopped_at:
            home.stopped_marker.unlink(missing_ok=True)
        announce(url, service)
        timer = Timer(service.upkeep, service.runtime.now, watch_bridges)
        background = service.run_background(host.hooks.watch, host.hooks.waker.watch)
        tasks = [asyncio.create_task(work) for work in (timer.run(), background)]
        try:
            await server.serve([listener])
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


def _listen(home: Home, port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError, ValueError, KeyError):  # There was no earlier run, or its port is taken.
            last_url = json.loads(home.service_file.read_bytes())["url"]
            return socket.create_server((LOOPBACK, int(last_url.rpartition(":")[2])))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        raise CannotServe(
            _("Port {port} cannot be used ({error}). Choose another with --port.").format(
                port=port, error=os.strerror(error.errno or 0)
            )
        ) from None
