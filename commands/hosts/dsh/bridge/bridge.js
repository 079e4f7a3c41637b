// Puts the bridge together. It reports what happens to the wakeledger service and carries out the answers,
// as defined in commands/hosts/protocol.py. It decides nothing, except during an outage (outage.js).

import { installCommands } from './commands.js'
import { installModelFollowing } from './companion.js'
import { installDock } from './dock.js'
import { installGate } from './gate.js'
import { Journal } from './journal.js'
import { LateCalls } from './late.js'
import { Link } from './link.js'
import { followOrders } from './orders.js'
import { Fallback } from './outage.js'
import { installQuestions } from './questions.js'
import { Setups } from './setups.js'
import { installSteps } from './steps.js'

/** `leaving.hostLivesOn` is set if the bridge is unloaded from a host that goes on running. */
export function installBridge(ctx, config, leaving) {
  const bridge = { ctx, leaving, link: new Link(ctx, config) }
  bridge.journal = new Journal(bridge)
  bridge.late = new LateCalls(bridge, config)
  bridge.fallback = new Fallback(bridge, config)
  bridge.setups = new Setups(bridge)
  installGate(bridge)
  installQuestions(bridge)
  installSteps(bridge)
  installCommands(bridge)
  installModelFollowing(bridge)
  installDock(bridge)
  followOrders(bridge)
}
