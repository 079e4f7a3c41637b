// Stands in for the bridge while the bridge is not set up, as on a version of DSH that it does not fit.
// DSH would run on ungated. This module imports none of the bridge, since any part of that may be at fault.

import { randomUUID } from 'node:crypto'

// Used if the settings are what is damaged.
const WARNING = 'wakeledger could not start inside DSH. Only your own turns run tools. Run `wakeledger doctor`.'

/** `fault()` says why the bridge is not at work, and is undefined while it is. */
export function installSafeguard(ctx, config, fault) {
  const openedByHuman = new WeakSet()
  const warned = new WeakSet()
  const warning = () => `${config?.wording?.broken ?? WARNING} (${fault()})`
  const denies = ({ agent }) => fault() && agent && !openedByHuman.has(agent)

  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    const decision = await next()
    if (step !== 1) return decision
    openedByHuman.delete(agent)
    if (!fault() || decision.kind !== 'enter') return decision
    const prompted = decision.messages.some(({ source }) => source.kind === 'user')
    if (!prompted || agent.session.header.origin === 'subagent') return decision
    openedByHuman.add(agent)
    if (warned.has(agent)) return decision
    warned.add(agent)
    const source = { kind: 'plugin:wakeledger', form: 'notice', summary: config?.wording?.broken ?? WARNING }
    const notice = { id: randomUUID(), role: 'user', content: [{ type: 'text', text: warning() }], source }
    return { ...decision, messages: [...decision.messages, notice] }
  })

  // Another plugin can answer "allow" at `tools/pre-execute`, but every tool runs through this hook.
  ctx.on(
    'tools/execute',
    (exec, next) => {
      if (denies(exec)) throw new Error(warning())
      return next()
    },
    { prepend: true },
  )
}
