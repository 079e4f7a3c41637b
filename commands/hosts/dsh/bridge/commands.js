// Offers the service's slash commands in the host.

import { converse } from './conversation.js'
import { ServiceError, warn } from './link.js'

// The page cuts a reply off after one line, and lets the human expand it only if it has a newline.
const expandable = (text) => (text.length > 60 && !text.includes('\n') ? `${text}\n` : text)

export function installCommands(bridge) {
  const { ctx, link, fallback } = bridge
  let registered = []

  async function run(name, invocation) {
    const { agent, commandId, rawInput } = invocation
    const slash = { session: agent.id, command_id: commandId, name, input: rawInput.trim() }
    try {
      const { ok, text } = await converse(bridge, 'command', slash, invocation)
      return { kind: ok ? 'success' : 'error', text: expandable(text) }
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error
      return { kind: 'error', text: expandable(fallback.warning(error)) }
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
