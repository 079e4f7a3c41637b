"""A real PostgreSQL server in a temporary folder. Import both fixtures to use `postgres_url`."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support.programs import missing, require


class Server:
    def __init__(self, folder):
        installed = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
        self.programs = Path(require("initdb", os.pathsep.join([os.environ["PATH"], *installed]))).parent
        self.data = folder / "data"
        self.names = (f"log{number}" for number in itertools.count())
        # The server refuses to run as root.
        self.user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--auth=trust", "--username=wake", "--encoding=UTF8", "--no-locale", "--no-sync")
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"port={self.port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\n")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.data / "server.log")

    def stop(self):
        """Stop the server as a crash would: connections are cut, and the next start recovers from the WAL."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    @contextmanager
    def frozen(self):
        """Suspend the server and its backends. Their machine still accepts connections and packets."""
        server = psutil.Process(int((self.data / "postmaster.pid").read_text().split()[0]))
        server.suspend()
        processes = [server, *server.children()]
        try:
            for process in processes:
                process.suspend()
            yield
        finally:
            for process in reversed(processes):
                process.resume()

    def new_url(self):
        """Return the URL of a new, empty schema, which is much quicker to make than a database."""
        import psycopg

        address, name = f"postgresql://wake@127.0.0.1:{self.port}/postgres", next(self.names)
        with psycopg.connect(address, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{address}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.data, *arguments]
        subprocess.run(command, user=self.user, cwd=self.data.parent, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running_server():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="wakeledger-postgres-") as folder:
        server = Server(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    try:
        import psycopg  # noqa: F401
    except ImportError:
        missing("psycopg is not installed")
    with running_server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_url()
