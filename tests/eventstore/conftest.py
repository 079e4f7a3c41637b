"""A test that asks for `url` or `writer` runs once on each database."""

import pytest

from eventstore.urls import file_url
from eventstore.writer import open_writer
from tests.support.postgres import postgres, postgres_url  # noqa: F401


@pytest.fixture
def sqlite_url(tmp_path):
    return file_url(tmp_path / "log.db")


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def writer(url):
    with open_writer(url) as opened:
        yield opened
