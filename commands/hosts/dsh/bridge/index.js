// The plugin that DSH loads. It reports what happens to the wakeledger service and carries out the
// answers, as defined in commands/hosts/protocol.py. It decides nothing, except during an outage (outage.js).

import { installCommands } from './commands.js'
import { installModelFollowing } from './companion.js'
import { installGate } from './gate.js'
import { Journal } from './journal.js'
import { Link } from './link.js'
import { followOrders } from './orders.js'
import { Fallback } from './outage.js'
import { Setups } from './setups.js'
import { installSteps } from './steps.js'

export const name = 'wakeledger'

const RELOAD_GRACE_MS = 2000

const bridgePlugin = {
  name: 'wakeledger-bridge',
  inject: ['agents', 'sessions', 'tools', 'systemPrompt'],
  apply(ctx, config) {
    const bridge = { ctx, link: new Link(ctx, config) }
    bridge.journal = new Journal(bridge)
    bridge.fallback = new Fallback(bridge, config)
    bridge.setups = new Setups(bridge)
    installGate(bridge)
    installSteps(bridge)
    installCommands(bridge)
    installModelFollowing(bridge)
    followOrders(bridge)
  },
}

export const inject = bridgePlugin.inject

let running

// DSH reloads a plugin by unloading it first, and tools run ungated in between. So the bridge lives
// on the root context, and is taken down only if no reload follows the unload.
export async function apply(ctx, config) {
  const service = JSON.stringify([config.home, config.command])
  const previous = running
  clearTimeout(previous?.retirement)
  if (previous?.service !== service) running = { service, fiber: ctx.root.plugin(bridgePlugin, config) }
  const current = running
  ctx.effect(() => () => {
    current.retirement = setTimeout(() => {
      running = undefined
      current.fiber.dispose()
    }, RELOAD_GRACE_MS).unref()
  })
  if (previous !== current) await previous?.fiber.dispose()
  await current.fiber
}
