import pytest

from tests.support.conversations import running_host
from tests.support.deployment import Deployment


@pytest.fixture(scope="module")
def installed(kind, settings, tmp_path_factory, shared_model):
    """The real host of this `kind` with wakeledger in it, and that deployment."""
    with (
        Deployment(tmp_path_factory.mktemp(kind), settings) as ledger,
        running_host(kind, ledger, shared_model) as host,
    ):
        yield host, ledger


@pytest.fixture
def ledger(installed):
    return installed[1]


@pytest.fixture
def host(installed):
    yield installed[0]
    if hasattr(installed[0], "close_all"):
        installed[0].close_all()
