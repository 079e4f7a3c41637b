"""The real `dsh` with the bridge installed, a real service, and a scripted model.

Most tests take `web`, `ledger` and `model`. One module shares the host and the service, so each test
makes its own session and looks only at that one's events. A module can change config.toml by
overriding `settings`. A test that kills or reconfigures things takes `own` and `launch` instead.
"""

from contextlib import ExitStack

import pytest

from tests.support.deployment import Deployment
from tests.support.dsh import Web
from tests.support.model import Model


@pytest.fixture(scope="module")
def settings():
    """Dotted keys of config.toml, such as `{"gate.ask_seconds": 1}`."""
    return {}


@pytest.fixture(scope="module")
def shared_model():
    with Model() as model:
        yield model


@pytest.fixture
def model(shared_model):
    yield shared_model
    shared_model.end_test()


@pytest.fixture(scope="module")
def ledger(tmp_path_factory, settings):
    with Deployment(tmp_path_factory.mktemp("e2e"), settings) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def web(ledger, shared_model):
    with Web(ledger.root, shared_model, env=ledger.env) as host:
        yield ledger.attach(host)


@pytest.fixture
def own(tmp_path, settings):
    """A `Deployment` for this test alone."""
    with Deployment(tmp_path, settings) as deployment:
        yield deployment


@pytest.fixture
def launch(own, model):
    """`launch(Web)`, `launch(Sdk, full_access=True)`: a running host on `own`, killed after the test."""
    with ExitStack() as hosts:

        def launch(kind, **options):
            return own.attach(hosts.enter_context(kind(own.root, model, env=own.env, **options)))

        yield launch
