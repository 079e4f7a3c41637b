import asyncio

import pytest

from commands.companion.reach.runner import Runner
from commands.config.companion import ReachSettings
from tests.support.site import serving


@pytest.fixture
def site():
    with serving() as site:
        yield site


@pytest.fixture
def private_site():
    """A site on an address that `policy` does not allow."""
    with serving("127.0.0.2") as site:
        yield site


@pytest.fixture
def policy():
    return ReachSettings(allow_networks=("127.0.0.1",), browser_sandbox=False, deadline_seconds=180)


@pytest.fixture
def run():
    """Make a call as the service does, in a worker process."""
    return lambda call, policy: asyncio.run(Runner().run(call, policy))
