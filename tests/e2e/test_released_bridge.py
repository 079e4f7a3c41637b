"""A bridge that an earlier release installed keeps working. The archives in `released/` never change."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.dsh import Web
from tests.support.model import bash, call
from tests.support.stories import remind

BRIDGES = sorted((Path(__file__).parent / "released").glob("*.zip"))


def install_released(archive, own):
    """Leave the web profile as that release's `dsh install` would have."""
    own.run("dsh", "install", "--profile", "web")
    profile = Path(own.env["DSH_HOME"], "profiles", "web")
    for copy in (profile / "dsh-wakeledger", profile / "node_modules" / "dsh-wakeledger"):
        host = json.loads((copy / "cordis.patch.yml").read_bytes())[0]["insert"][0]["config"]["host"]
        config = {
            "home": str(own.home),
            "command": list(own.program),
            "host": host,
            "autostart": True,
            "companion": False,
            "wording": {"warning": "wakeledger is not answering.", "denial": "Not run."},
        }
        shutil.rmtree(copy)
        shutil.unpack_archive(archive, copy)
        row = {"id": "wakeledger", "name": "dsh-wakeledger", "config": config}
        (copy / "cordis.patch.yml").write_text(json.dumps([{"insert": [row]}]))


@pytest.mark.parametrize("archive", BRIDGES, ids=lambda archive: archive.stem)
def test_a_released_bridge_gates_and_wakes_and_doctor_says_to_reinstall_it(own, model, archive):
    with Web(own.root, model, env=own.env, full_access=True) as web:
        install_released(archive, own)
        web.start()
        own.wait_for("bridge.connected")
        session = web.session()
        remind(model, session, call("glob", pattern="*"), bash("touch unasked"))

        looked, touched = session.turn(2).results
        own.wait_for("notice.acknowledged", session)

        assert not looked.failed
        assert touched.failed
        assert "outside the grant" in touched.text
        assert not (session.cwd / "unasked").exists()
        advice = own.run("doctor", exits=3)
        assert "web answered just now" in advice
        assert "from another release. Run `wakeledger dsh install`" in advice
