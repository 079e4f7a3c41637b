import os

import pytest

from commands.home import Home

# Whatever the developer has set up for real use must not reach a test.
for _name in [
    name for name in os.environ if name.startswith(("WAKELEDGER_", "TYPESAFE_", "OPENROUTER_", "DSH_"))
]:
    del os.environ[_name]
os.environ["TYPESAFE_BASE_URL"] = "http://127.0.0.1:9"
os.environ["WAKELEDGER_NTFY"] = "http://127.0.0.1:9"
os.environ["LANGUAGE"] = "en"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, which the CLI finds too."""
    monkeypatch.setenv("WAKELEDGER_HOME", str(tmp_path / "wakeledger"))
    return Home.find()


@pytest.fixture
def world(home, monkeypatch):
    from tests.support.scenario import running_world

    with running_world(home, monkeypatch) as world:
        yield world
