"""Things that go wrong under a running web host. A reload needs `plugins=[RELOAD_WITNESS]`."""

import json

from tests.support.waiting import until

# Notes each time that DSH loads the bridge's row.
RELOAD_WITNESS = """
import { appendFileSync } from 'node:fs'
export function apply(ctx) {
  ctx.on('internal/status', (fiber) => {
    const active = fiber.name === 'wakeledger' && fiber.state === 2
    if (active) appendFileSync('loads', `${fiber.config.edition}\\n`)
  }, { global: true })
}
"""


def kill_the_service(ledger, web):
    killed = ledger.service()
    killed.kill()
    until(lambda: ledger.service() not in (None, killed), "the bridge to start another service")


def kill_dsh(ledger, web):
    web.restart()


def reload_the_plugin(ledger, web):
    patch = web.home / "profiles/web/node_modules/dsh-wakeledger/cordis.patch.yml"
    (row,) = json.loads(patch.read_text())[0]["insert"]
    web.edit_profile([{"id": row["id"], "config": {**row["config"], "edition": "second"}}])
    loads = web.root / "loads"
    until(lambda: loads.exists() and "second" in loads.read_text(), "DSH to reload the plugin")
