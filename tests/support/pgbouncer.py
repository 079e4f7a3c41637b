"""A real PgBouncer in transaction mode, before a database of its own on the test server."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress

import psycopg

from tests.support.programs import require
from tests.support.waiting import until


@contextmanager
def pooled(server, connections):
    """Yield the URL of a new database, reached through a pool of that many server connections."""
    program, name = (
        require("pgbouncer", os.pathsep.join([os.environ["PATH"], "/usr/sbin"])),
        next(server.names),
    )
    with psycopg.connect(f"postgresql://wake@127.0.0.1:{server.port}/postgres", autocommit=True) as direct:
        direct.execute(f"CREATE DATABASE {name}")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = server.data.parent / f"{name}.ini"
    settings.write_text(
        f"[databases]\n{name} = host=127.0.0.1 port={server.port} user=wake\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        f"pool_mode = transaction\ndefault_pool_size = {connections}\nserver_round_robin = 1\n"
    )
    settings.chmod(0o644)

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([program, "--quiet", settings], user=server.user) as process:
        try:
            until(listening, "PgBouncer to listen")
            yield f"postgresql://wake@127.0.0.1:{port}/{name}"
        finally:
            process.kill()
