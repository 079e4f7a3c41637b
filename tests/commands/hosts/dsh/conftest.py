import json

import pytest

from tests.support.deployment import Deployment


@pytest.fixture
def ledger(tmp_path):
    with Deployment(tmp_path) as deployment:
        yield deployment


@pytest.fixture
def profile(ledger):
    """The folder of a desktop profile that has a plugin of the user's own."""
    folder = ledger.root / "dsh/profiles/desktop"
    (folder / "node_modules/their-plugin").mkdir(parents=True)
    manifest = {"dependencies": {"their-plugin": "^1"}, "dsh": {"profile": {"bundles": ["their-plugin"]}}}
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    (folder / "cordis.patch.yml").write_text("# Mine\n[]\n")
    return folder
