// Equips each agent as the service says: our tools, the host's tools that it may see, a prompt section.

import { converse, toolCall } from './conversation.js'
import { stepAt } from './host.js'
import { Outage, warn } from './link.js'

const PROMPT_ORDER = 9000

export class Outfitter {
  #bridge
  #worn = new WeakMap()

  constructor(bridge) {
    const { ctx } = (this.#bridge = bridge)
    // The host lists a request's tools before any hook of the step runs, so a change means listing again.
    ctx.on(
      'system-prompt/assemble',
      async (_assembly, context, next) =>
        context.agent && (await this.#refresh(context.agent)) ? ctx.systemPrompt.assemble(context) : next(),
      { prepend: true },
    )
    ctx.effect(() => () => ctx.agents.list().forEach((agent) => this.#strip(agent)))
  }

  /** Returns whether anything changed. */
  equip(agent, outfit) {
    const { tools, hidden, only, prompt, credential } = outfit
    const schemas = this.#bridge.link.welcome.tools.filter(({ name }) => tools.includes(name))
    const signature = JSON.stringify([schemas, hidden, only, prompt, credential])
    if (this.#worn.get(agent)?.signature === signature) return false
    this.#strip(agent)
    const worn = { undo: [], credential }
    this.#worn.set(agent, worn)

    // The host refuses to restrict a name that it does not know, or the tool that carries all others.
    const registry = agent.ctx.get('tools')
    const present = registry.schemas(agent).map(({ name }) => name)
    const among = (names) => names.filter((name) => present.includes(name) && name !== 'run_code')
    if (only) worn.undo.push(registry.restrict({ allow: among(only) }))
    for (const name of among(hidden)) {
      try {
        worn.undo.push(registry.restrict({ deny: [name] }))
      } catch (error) {
        // Nor can it hide a tool that the agent itself owns. That must not end every turn.
        warn(`cannot hide ${name}: ${error.message}`)
      }
    }
    for (const schema of schemas) worn.undo.push(registry.register(this.#tool(schema)))
    if (prompt) {
      const section = { name: 'wakeledger', order: PROMPT_ORDER, text: prompt, interpolate: false }
      worn.undo.push(agent.ctx.get('systemPrompt').section(section))
    }
    worn.signature = signature
    return true
  }

  /** The judge's key from the host's store, looked up each time so that a new one needs no restart. */
  async credential(agent) {
    const name = this.#worn.get(agent)?.credential
    return name && (await this.#bridge.ctx.get('credentials')?.resolve(name))?.value
  }

  #strip(agent) {
    for (const undo of this.#worn.get(agent)?.undo ?? []) undo()
    this.#worn.delete(agent)
  }

  /** Before a turn's first step. Later steps bring their own outfit. */
  async #refresh(agent) {
    if (stepAt(agent.session) > 0) return false
    try {
      return this.equip(agent, await this.#bridge.journal.outfit(agent.session))
    } catch (error) {
      // The step that follows meets the same outage, and reports it.
      if (error instanceof Outage) return false
      throw error
    }
  }

  #tool(schema) {
    const { ctx } = this.#bridge
    const attach = async ({ media_type: mediaType, data }) => {
      const image = { data: Buffer.from(data, 'base64'), mediaType, name: schema.name }
      return { type: 'image', attachment: await ctx.get('attachments').saveImage(image) }
    }
    return {
      ...schema,
      output: {
        schema: { type: 'object', properties: { text: { type: 'string' }, images: { type: 'array' } } },
        render: (_arguments, { text, images }) => [{ type: 'text', text }, ...images],
      },
      execute: async (_arguments, exec) => {
        const { ok, text, images } = await converse(this.#bridge, 'tool', toolCall(ctx, exec), exec)
        if (!ok) throw new Error(text)
        return { text, images: await Promise.all(images.map(attach)) }
      },
    }
  }
}
