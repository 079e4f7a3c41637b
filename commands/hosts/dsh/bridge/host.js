// Small queries about the host and its session logs, and the shape of the messages that wakeledger adds.

const SOURCE = 'plugin:wakeledger'

/** The latest event of one of `types`, at or before `seq`. */
export function latest(session, types, seq = session.seq - 1) {
  for (; seq >= 0; seq--) {
    const event = session.eventAt(seq)
    if (types.includes(event.type)) return event
  }
}

/** The `turn/start` of the turn that is running, if one is. */
export function openTurn(session) {
  const boundary = latest(session, ['turn/start', 'turn/end'])
  return boundary?.type === 'turn/start' ? boundary : undefined
}

/** The step that an event belongs to: 0 before the first of its turn. */
export const stepAt = (session, seq) => latest(session, ['step/start', 'turn/start'], seq)?.data.step ?? 0

/** The messages that entered the running turn at its first step. */
export function openingMessages(session) {
  const events = session.snapshotEvents(openTurn(session)?.seq ?? session.seq)
  const opening = events.filter((event) => event.type === 'user/message' && stepAt(session, event.seq) === 1)
  return opening.map((event) => event.data)
}

/** A session's preset. The human can choose another after creating the session, until its first turn. */
export function presetOf(session) {
  const chosen = latest(session, ['agent-preset/selected'])
  return chosen && session.isOwnSeq(chosen.seq) ? chosen.data.agentPreset : session.header.agentPreset
}

/** The id of a subagent's parent. A user's fork names a parent too, but counts as a root session. */
export const parentOf = ({ header }) => (header.origin === 'subagent' ? header.parentSession : undefined)

export function rootOf(ctx, agent) {
  const parent = ctx.agents.get(parentOf(agent.session))
  return parent ? rootOf(ctx, parent) : agent
}

/** Whether a human typed a message. The host marks a subagent's brief as the user's too, so that is excluded. */
export const isHuman = (session, { source }) => source.kind === 'user' && !parentOf(session)

export const canAsk = (ctx) => ctx.get('typertGateway')?.hasLiveClient() ?? false

export const policyAsks = (ctx, agent) => ctx.get('approval')?.effectivePolicy(agent.session) === 'ask'

export const cwdOf = (ctx, session) => ctx.get('workingDirectory')?.get(session) ?? session.header.cwd

/** Whether a call goes to a shell that lives on between calls. Only the other kind takes a `workdir`. */
export function keepsState({ name, agent }) {
  const known = ['bash', 'pwsh'].includes(name) && agent.ctx.get('tools').get?.(name, agent)?.parameters?.properties
  return Boolean(known) && !known.workdir
}

export const hostMessage = ({ id, text, summary, form = 'notice' }) => ({
  id,
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind: SOURCE, form, summary },
})

/**
 * Makes the host resume an agent's queued messages. After a rejected or cancelled turn it would leave
 * them waiting, even a human's prompt.
 */
export async function restartQueue(agent) {
  await agent.whenIdle()
  const last = agent.inbox.nextTurn.at(-1)
  if (!last) return
  agent.inbox.remove(last.id)
  agent.followup(last)
}
