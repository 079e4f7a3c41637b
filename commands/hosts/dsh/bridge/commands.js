// Offers the service's slash commands in the host.

import { converse } from './conversation.js'
import { ServiceError, warn } from './link.js'

export function installCommands(bridge) {
  const { ctx, link, fallback } = bridge
  let registered = []

  async function run(name, invocation) {
    const { agent, commandId, rawInput } = invocation
    const slash = { session: agent.id, command_id: commandId, name, input: rawInput.trim() }
    try {
      const { ok, text } = await converse(bridge, 'command', slash, invocation)
      return { kind: ok ? 'success' : 'error', text }
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error
      return { kind: 'error', text: fallback.warning(error) }
    }
  }

  link.on('welcome', ({ commands }) => {
    for (const unregister of registered) unregister?.()
    registered = commands.map(({ name, description, hint }) => {
      const handler = (invocation) => run(name, invocation)
      try {
        return ctx.get('commands')?.register({ name, description, input: { hint }, handler })
      } catch (error) {
        // A plugin that wakeledger replaces may still hold the name. The gate must keep working anyway.
        warn(error)
      }
    })
  })
}
