// Applies the setup that the service gives each agent: wakeledger's tools, which of the host's tools it
// may see, and a section of its system prompt. The wire protocol calls a setup `outfit`.

import { converse, toolCall } from './conversation.js'
import { presetOf, stepAt } from './host.js'
import { ServiceError, warn } from './link.js'

const PROMPT_ORDER = 9000

/**
 * Returns a function that keeps, of some tools' names, those that the host can restrict for an agent. The
 * host refuses a name that it does not know, and `run_code`, which calls the other tools.
 */
function restrictable(registry, agent) {
  const listed = registry.schemas ? registry.schemas(agent) : registry.getAll(agent)
  const present = listed.map(({ name }) => name)
  // From DSH 0.2.3 on, nothing lists the tools that are behind `run_code`.
  const unlisted = !registry.schemas && present.join() === 'run_code'
  return (names) => names.filter((name) => name !== 'run_code' && (unlisted || present.includes(name)))
}

export class Setups {
  #bridge
  #applied = new WeakMap()

  constructor(bridge) {
    const { ctx } = (this.#bridge = bridge)
    // The host lists a request's tools before any hook of the step runs, so a change means listing again.
    ctx.on(
      'system-prompt/assemble',
      async (_assembly, context, next) =>
        context.agent && (await this.#refresh(context.agent)) ? ctx.systemPrompt.assemble(context) : next(),
      { prepend: true },
    )
    // From DSH 0.2.2 on, a step's tools are fixed even earlier, so a new agent gets its setup at once.
    if (ctx[Symbol.for('cordis.root')]) ctx.on('agent/created', ({ agent }) => this.#refresh(agent).then(() => {}, warn))
    ctx.effect(() => () => ctx.agents.list().forEach((agent) => this.#undoSetup(agent)))
  }

  /** Apply a setup to an agent in place of its last one, and return whether anything changed. */
  apply(agent, setup) {
    const { tools, hidden, only, prompt, credential } = setup
    const schemas = this.#bridge.link.welcome.tools.filter(({ name }) => tools.includes(name))
    const signature = JSON.stringify([schemas, hidden, only, prompt, credential, presetOf(agent.session)])
    if (this.#applied.get(agent)?.signature === signature) return false
    this.#undoSetup(agent)
    const applied = { undo: [], credential }
    this.#applied.set(agent, applied)

    const registry = agent.ctx.get('tools')
    const among = restrictable(registry, agent)
    if (only) applied.undo.push(registry.restrict({ allow: among(only) }))
    for (const name of among(hidden)) {
      try {
        applied.undo.push(registry.restrict({ deny: [name] }))
      } catch (error) {
        // The host can't hide a tool that the agent itself owns. Throwing here would end every turn.
        warn(`cannot hide ${name}: ${error.message}`)
      }
    }
    for (const schema of schemas) applied.undo.push(registry.register(this.#tool(schema)))
    if (prompt) {
      const section = { name: 'wakeledger', order: PROMPT_ORDER, text: prompt, interpolate: false }
      applied.undo.push(agent.ctx.get('systemPrompt').section(section))
    }
    applied.signature = signature
    return true
  }

  /** The judge's key from the host's store, looked up each time so that a new one needs no restart. */
  async credential(agent) {
    const name = this.#applied.get(agent)?.credential
    return name && (await this.#bridge.ctx.get('credentials')?.resolve(name))?.value
  }

  #undoSetup(agent) {
    for (const undo of this.#applied.get(agent)?.undo ?? []) undo()
    this.#applied.delete(agent)
  }

  /** Fetch and apply the setup before a turn's first step. Later steps get theirs in the reply to `step`. */
  async #refresh(agent) {
    if (stepAt(agent.session) > 0) return false
    try {
      return this.apply(agent, await this.#bridge.journal.fetchSetup(agent.session))
    } catch (error) {
      // The step that follows meets the same outage, and reports it.
      if (error instanceof ServiceError) return false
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
