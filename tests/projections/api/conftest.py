import pytest

from tests.support.morning import client_of, morning


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with morning(tmp_path_factory) as deployment:
        yield deployment


@pytest.fixture
def api(deployment):
    with client_of(deployment) as client:
        yield client
