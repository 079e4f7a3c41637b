"""Versions of DSH that can't be installed here. Each stand-in changes what the real host shows the bridge."""

import json
import sys
from pathlib import Path

import pytest

from commands.hosts.dsh.installer import windowless_python
from tests.support.dsh import Sdk
from tests.support.model import bash, call, subagent
from tests.support.stories import remind

# The host's own code still needs what the stand-in removes, so it is hidden from the bridge alone.
STAND_IN = """
import * as bridge from './index.js'
export const name = bridge.name
function replace(owner, key, forBridge) {
  const real = owner[key]
  const callers = () => new Error().stack.split('\\n').slice(4, 7).join()
  const byBridge = () => /dsh-wakeledger.(?!stand-in)/.test(callers())
  Object.defineProperty(owner, key, { get: () => (byBridge() ? forBridge() : real) })
  return real
}
export function apply(ctx, config) {
  const { root } = ctx
  CHANGES
  return bridge.apply(ctx, config)
}
"""
# As DSH's upgrade guides describe 0.2.2 and 0.2.3.
NEWER = """
  root[Symbol.for('cordis.root')] = root
  ctx = new Proxy(ctx, { get(real, key) {
    if (key === 'root') throw new Error('cannot get property "root" without inject')
    return real[key]
  } })
  root.inject(['tools'], ({ tools }) => {
    const registry = tools.constructor.prototype
    registry.getAll = replace(registry, 'schemas', () => undefined)
    console.error('stand-in: no schemas()')
  })
"""


def bridge_folder(own, host):
    own.run("dsh", "install", "--profile", host.profile)
    return host.home / "profiles" / host.profile / "node_modules/dsh-wakeledger"


def change_host(folder, changes):
    (folder / "stand-in.js").write_text(STAND_IN.replace("CHANGES", changes))
    manifest = json.loads((folder / "package.json").read_bytes())
    manifest["main"] = "stand-in.js"
    if "exports" in manifest:
        manifest["exports"]["."] = "./stand-in.js"
    (folder / "package.json").write_text(json.dumps(manifest))


def test_the_bridge_gates_and_wakes_without_ctx_root_and_tools_schemas(own, model):
    own.configure({"gate.hidden_tools": ["todo_write"]})
    with Sdk(own.root, model, env=own.env, full_access=True) as sdk:
        change_host(bridge_folder(own, sdk), NEWER)
        sdk.start()
        session = sdk.session()
        remind(model, session, call("glob", pattern="*"), bash("touch unasked"))
        looked, touched = session.turn(2).results

        assert "stand-in: no schemas()" in sdk.output()
        assert "wakeledger:" not in sdk.output()
        assert not looked.failed
        assert "outside the grant" in touched.text
        assert "todo_write" not in model.requests[0].tools


@pytest.mark.parametrize(
    ("module", "fault", "cause"),
    [
        ("host.js", lambda _source: "export const =", "Unexpected token"),
        ("link.js", lambda source: source.replace("'profileContext'", "'gone'"), "Cannot destructure"),
        ("index.js", lambda source: source.replace("'systemPrompt'", "'gone'"), "does not offer"),
    ],
    ids=["damaged", "throws", "waits for a service"],
)
def test_a_bridge_that_cannot_set_itself_up_denies_unattended_calls_and_warns(
    own, model, module, fault, cause
):
    model.on("Carry on", bash("touch by-human"), subagent("Help out"))
    model.on("Help out", bash("touch by-child"))
    with Sdk(own.root, model, env=own.env, full_access=True) as sdk:
        file = bridge_folder(own, sdk) / module
        file.write_text(fault(file.read_text(encoding="utf-8")), encoding="utf-8")
        sdk.start()
        session = sdk.session()
        turn = session.say("Carry on")
        (denied,) = session.child().turn(1).results

    assert [path.name for path in session.cwd.iterdir()] == ["by-human"]
    (warning,) = (each["text"] for each in turn.messages if "could not start inside DSH" in each["text"])
    assert cause in warning
    assert cause in denied.text


def test_where_there_is_a_pythonw_the_service_is_started_with_it(own, model):
    pythonw = own.root / "pythonw.exe"
    assert windowless_python(own.root / "python.exe") is None
    pythonw.write_text(f'#!/bin/sh\ntouch "{own.root}/used"\nexec "{Path(sys.executable)}" "$@"\n')
    pythonw.chmod(0o755)
    with Sdk(own.root, model, env=own.env, full_access=True) as sdk:
        patch = bridge_folder(own, sdk) / "cordis.patch.yml"
        rows = json.loads(patch.read_bytes())
        rows[0]["insert"][0]["config"]["windowless"] = windowless_python(own.root / "python.exe")
        patch.write_text(json.dumps(rows))
        sdk.start()
        own.wait_for("bridge.connected")

    assert (own.root / "used").exists()
