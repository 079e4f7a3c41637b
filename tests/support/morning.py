"""A real service on the morning after the demo's night."""

import asyncio
import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import httpx

from commands.demo.stage import ScratchHome, Stage
from commands.home import Home
from tests.support.deployment import Deployment
from tests.support.service import serving
from tests.support.waiting import PATIENCE_SECONDS


@cache
def _night_home(folder):
    home = ScratchHome(folder / "night")
    with ThreadPoolExecutor() as thread:  # Playwright keeps an event loop running in the main thread.
        thread.submit(asyncio.run, Stage(home, folder / "shop").play_night()).result()
    return home.path


@contextmanager
def morning(tmp_path_factory):
    """Yield a running deployment on a copy of the demo's log. The night is played once for each test run."""
    with socket.socket() as closed:  # Stands in for Technocore, and refuses every connection.
        closed.bind(("127.0.0.1", 0))
        settings = {"language": "auto", "technocore.origin": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        deployment = Deployment(tmp_path_factory.mktemp("morning"), settings)
        played = _night_home(tmp_path_factory.getbasetemp())
        shutil.copyfile(played / "log.db", deployment.home / "log.db")
        shutil.copytree(played / "checkpoints", deployment.home / "checkpoints")
        with serving(deployment):
            yield deployment


def url_of(deployment):
    return json.loads((deployment.home / "service.json").read_bytes())["url"]


def client_of(deployment, role="operator"):
    headers = {"Authorization": f"Bearer {Home(deployment.home).secret(role)}"} if role else {}
    return httpx.Client(
        base_url=url_of(deployment), headers=headers, trust_env=False, verify=False, timeout=PATIENCE_SECONDS
    )
