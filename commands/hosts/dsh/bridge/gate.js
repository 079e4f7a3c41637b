// Asks the service's gate about every tool call before the call runs.

import { converse, toolCall } from './conversation.js'
import { Outage, Refusal, warn } from './link.js'

export function installGate(bridge) {
  const { ctx, link, fallback, late, setups } = bridge
  const verdicts = new WeakMap()

  async function decide(exec) {
    // A call without an agent is another plugin's own work: no model asked for it.
    if (!exec.agent) return { ok: true }
    const call = toolCall(ctx, exec)
    const credential = await setups.credential(exec.agent).catch(warn)
    try {
      // A call that was made during an outage may have tainted this turn.
      if (late.waiting) await link.reliably(() => late.catchUp())
      const reply = await converse(bridge, 'gate', { ...call, credential }, exec)
      fallback.recovered(exec.agent.session)
      return reply
    } catch (error) {
      if (error instanceof Refusal) return fallback.refused(exec.agent.session, call, error)
      if (!(error instanceof Outage)) throw error
      return fallback.gate(exec.agent.session, call, error)
    }
  }

  function verdict(exec) {
    if (!verdicts.has(exec)) verdicts.set(exec, decide(exec))
    return verdicts.get(exec)
  }

  ctx.on(
    'tools/pre-execute',
    async (exec, next) => {
      const { ok, text } = await verdict(exec)
      return ok ? next() : { kind: 'deny', reason: text }
    },
    { prepend: true },
  )

  // Another plugin can answer "allow" ahead of the listener above, but a tool runs only through this one.
  ctx.on(
    'tools/execute',
    async (exec, next) => {
      const { ok, text } = await verdict(exec)
      if (!ok) throw new Error(text)
      return next()
    },
    { prepend: true },
  )
}
