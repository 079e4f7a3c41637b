// Asks the service something, and the human too if the service's reply is a question for them.

import { randomUUID } from 'node:crypto'

import { canAsk, cwdOf, policyAsks, rootOf } from './host.js'

const APPROVAL_ANSWERS = { 'allowed-once': 'yes', rejected: 'no' }
const UNANSWERED = ['ASK_ABORTED', 'ASK_CANCELLED', 'NO_PROVIDER']

const calls = new WeakMap()

// Keys that sort by time keep the log's index of answers appending to one page.
const newKey = () => `${Date.now().toString(36)}-${randomUUID()}`

/** A tool call as the protocol has it: with one key, from the gate through to running it. */
export function toolCall(ctx, exec) {
  if (!calls.has(exec)) {
    calls.set(exec, {
      key: newKey(),
      session: exec.agent.id,
      call_id: exec.callId,
      tool: exec.name,
      arguments: exec.arguments ?? null,
      cwd: cwdOf(ctx, exec.agent.session),
      can_ask: canAsk(ctx),
      policy_asks: policyAsks(ctx, rootOf(ctx, exec.agent)),
    })
  }
  return calls.get(exec)
}

async function ask(ctx, question, { agent, name, callId, signal: cancelled }) {
  const { id, title, detail, yes, no } = question
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(Math.ceil(question.timeout_seconds * 1000))])
  const root = ctx.agents.get(question.session)
  // Under any other policy, a child's included, the host rejects an approval without showing it.
  if (question.about === 'call' && root === agent && policyAsks(ctx, agent)) {
    const reason = `${title}\n${detail}`
    const outcome = await ctx.get('approval').request({ agent, toolName: name, callId, reason, signal })
    return APPROVAL_ANSWERS[outcome] ?? 'none'
  }
  const userQuestions = ctx.get('userQuestions')
  if (!root || !userQuestions) return 'none'
  try {
    const questions = [{ id, question: title, detail, options: [{ label: yes }, { label: no }] }]
    const { answers } = await userQuestions.ask({ agent: root, signal, questions })
    return { [yes]: 'yes', [no]: 'no' }[answers[0]?.selected.join()] ?? 'none'
  } catch (error) {
    if (UNANSWERED.includes(error.code)) return 'none'
    throw error
  }
}

/** The service's last word on `body`. `occasion` is the host's tool execution or command invocation. */
export async function converse({ ctx, journal, outfitter }, route, body, occasion) {
  const { agent } = occasion
  let reply = await journal.post(agent.session, route, body, occasion.signal)
  while (reply.question) {
    const answer = await ask(ctx, reply.question, occasion)
    const answered = { key: newKey(), session: agent.id, question: reply.question.id, answer }
    reply = await journal.post(agent.session, 'answer', answered)
  }
  if (reply.outfit) outfitter.equip(agent, reply.outfit)
  return { text: '', images: [], ...reply }
}
