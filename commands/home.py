"""The folder that holds the configuration, the log and the secrets."""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

Role = Literal["host", "operator", "viewer"]


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> Self:
        return cls(Path(os.environ.get("WAKELEDGER_HOME") or "~/.wakeledger").expanduser().absolute())

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def service_file(self) -> Path:
        """The file that holds the running service's `url` and `pid`."""
        return self.path / "service.json"

    @property
    def service_lock(self) -> Path:
        """The lock that a service holds for as long as it runs."""
        return self.path / "service.lock"

    @property
    def stopped_marker(self) -> Path:
        """The file that tells the bridge not to start the service."""
        return self.path / "stopped"

    @property
    def node_file(self) -> Path:
        """The file that holds this machine's name in the log."""
        return self.path / "node"

    @property
    def used_logs(self) -> Path:
        """The list of the logs that this home has written to, by which a lost one is told from a new one."""
        return self.path / "used-logs"

    @property
    def checkpoints(self) -> Path:
        """The folder with the copies of projects' files."""
        return self.path / "checkpoints"

    @property
    def log_url(self) -> str:
        from eventstore.urls import file_url

        return os.environ.get("WAKELEDGER_DB") or file_url(self.path / "log.db")

    def stopped_at(self) -> int:
        """What tells one `wakeledger stop` from the next: the marker's time, or 0 if there is no marker."""
        try:
            return self.stopped_marker.stat().st_mtime_ns
        except OSError:
            return 0

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def secret(self, name: Role | Literal["fingerprint"]) -> str:
        """The random secret of this name, which is made on first use."""
        file = self.path / "tokens" / name
        with suppress(FileNotFoundError):
            if secret := file.read_text(encoding="ascii").strip():
                return secret
        secret = secrets.token_urlsafe(32)
        self.write(file, secret)
        return secret

    def write(self, file: Path, text: str) -> None:
        """Replace a file in one step, with one that only this user can read."""
        self.create()
        file.parent.mkdir(mode=0o700, exist_ok=True)
        draft = file.with_name(f"{file.name}.{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_text(text, encoding="utf-8")
        draft.replace(file)
