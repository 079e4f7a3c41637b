// Supports the companion's presets: reports a session's vitals, which only the host knows, and makes
// subagents follow their parent's choice of model.

import { latest, parentOf, presetOf } from './host.js'

const hasCompanionPreset = (session) => /^companion(-worker|-retriever)?$/.test(presetOf(session) ?? '')
const sameModel = (a, b) => a?.provider === b?.provider && a?.model === b?.model

/** The model that a session has chosen or last used. */
function routeOf(session, seq) {
  const event = latest(session, ['model/selection', 'request/header'], seq)
  return event?.data.header?.config ?? event?.data
}

/** A companion session's vitals, in the shape of `Vitals` in projections/views/companion/vitals.py. */
export function vitalsOf(session) {
  if (presetOf(session) !== 'companion') return undefined
  const route = routeOf(session)
  const context = session.requestContext()
  const window = sameModel(route, context) ? context?.contextWindow : undefined
  const known = { model: route?.model, effort: route?.reasoningEffort, window }
  const reply = latest(session, ['assistant/message', 'compaction/end'])
  const usage = reply?.data.usage
  if (usage?.inputTokens || usage?.cacheReadTokens) {
    return {
      ...known,
      input_tokens: (usage.inputTokens ?? 0) + (usage.cacheWriteTokens ?? 0),
      cached_tokens: usage.cacheReadTokens,
      output_tokens: usage.outputTokens,
      reply_milliseconds: Math.max(0, reply.time - (latest(session, ['step/start'], reply.seq) ?? reply).time),
    }
  }
  const sent = JSON.stringify([session.requestHeader()?.tools, session.deriveMessages().map(({ content }) => content)])
  const narrow = sent.replace(/[\u2e80-\uffff]/g, '').length
  return reply ? { ...known, narrow_characters: narrow, wide_characters: sent.length - narrow } : known
}

/**
 * Makes a subagent follow its parent's change of model. The host fixes a subagent's model when it is
 * created, so the subagent would otherwise keep calling a model that the user has switched away from.
 */
export function installModelFollowing({ ctx }) {
  function routeFor({ session, options }) {
    const parent = ctx.agents.get(parentOf(session))
    if (!parent || latest(session, ['model/selection'])) return routeOf(session)
    const headers = parent.session.snapshotEvents().filter(({ type }) => type === 'request/header')
    const inherited = headers.findLast(({ time }) => time <= session.header.createdAt)?.data.header.config
    return sameModel(inherited, options) ? routeFor(parent) : routeOf(session)
  }

  ctx.on(
    'agent/request',
    async ({ agent }, next) => {
      const request = await next()
      const route = parentOf(agent.session) && hasCompanionPreset(agent.session) && routeFor(agent)
      if (!route) return request
      const { reasoningEffort: _, ...rest } = request
      const { provider, model, reasoningEffort } = route
      return { ...rest, provider, model, ...(reasoningEffort && { reasoningEffort }) }
    },
    { prepend: true },
  )
}
