"""Finding the outside programs that some tests need."""

import os
import shutil

import pytest


def missing(reason):
    """Skip on a developer's machine; fail in CI, where everything must be installed."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def require(name, path=None):
    return shutil.which(name, path=path) or missing(f"{name} is not installed")
