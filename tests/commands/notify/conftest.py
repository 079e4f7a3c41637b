import pytest

from tests.support.notifying import Ntfy, ScenarioPhone


@pytest.fixture(scope="session")
def ntfy(tmp_path_factory):
    with Ntfy(tmp_path_factory.mktemp("ntfy")) as server:
        yield server


@pytest.fixture
def phone(world, ntfy):
    return ScenarioPhone(world, ntfy)
