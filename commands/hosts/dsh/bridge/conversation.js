// Sends a request to the service. If the reply is a question for the human, asks it and sends the answer.

import { randomUUID } from 'node:crypto'

import { canAsk, cwdOf, keepsState, policyAsks, rootOf } from './host.js'
import { Outage, Refusal } from './link.js'
import { PROTECTED } from './protected.js'

export const APPROVAL_ANSWERS = { 'allowed-once': 'yes', rejected: 'no' }
const UNANSWERED = ['ASK_ABORTED', 'ASK_CANCELLED', 'NO_PROVIDER']
const NO_ANSWER = { answer: 'none' }

const calls = new WeakMap()

/** The signals of the questions that wakeledger asks, which tell those from the host's own. */
export const ownQuestions = new WeakSet()

// Idempotency keys begin with the time, so that the database appends to its index of them, which is cheap.
export const newKey = () => `${Date.now().toString(36)}-${randomUUID()}`

/** A tool call in the protocol's shape. The call keeps one idempotency key, from the gate to its execution. */
export function toolCall(ctx, exec) {
  if (!calls.has(exec)) {
    calls.set(exec, {
      key: newKey(),
      session: exec.agent.id,
      call_id: exec.callId,
      tool: exec.name,
      arguments: exec.arguments ?? null,
      cwd: cwdOf(ctx, exec.agent.session),
      keeps_state: keepsState(exec),
      protected: PROTECTED,
      can_ask: canAsk(ctx),
      policy_asks: policyAsks(ctx, rootOf(ctx, exec.agent)),
    })
  }
  return calls.get(exec)
}

/** The `answer` of the protocol's Answer, with its `always` if the human chose one. */
async function ask(ctx, question, { agent, name, callId, signal: cancelled }) {
  const { id, title, detail, yes, no, always = {} } = question
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(Math.ceil(question.timeout_seconds * 1000))])
  ownQuestions.add(signal)
  const root = ctx.agents.get(question.session)
  // The host shows an approval only under the policy "ask". Under any other, as in a subagent, it rejects it.
  if (question.about === 'call' && root === agent && policyAsks(ctx, agent)) {
    const reason = `${title}\n${detail}`
    const outcome = await ctx.get('approval').request({ agent, toolName: name, callId, reason, signal })
    return { answer: APPROVAL_ANSWERS[outcome] ?? 'none' }
  }
  const userQuestions = ctx.get('userQuestions')
  if (!root || !userQuestions) return NO_ANSWER
  const choices = new Map([
    [yes, { answer: 'yes' }],
    [no, { answer: 'no' }], // Second in every question, so that a habit never picks "always".
    ...Object.entries(always).map(([reach, label]) => [label, { answer: 'yes', always: reach }]),
  ])
  try {
    const questions = [{ id, question: title, detail, options: [...choices.keys()].map((label) => ({ label })) }]
    const { answers } = await userQuestions.ask({ agent: root, signal, questions })
    return choices.get(answers[0]?.selected.join()) ?? NO_ANSWER
  } catch (error) {
    if (UNANSWERED.includes(error.code)) return NO_ANSWER
    throw error
  }
}

/** The service's final reply to `body`. `invocation` is the host's tool execution or command invocation. */
export async function converse({ ctx, journal, setups }, route, body, invocation) {
  const { agent } = invocation
  let reply = await journal.post(agent.session, route, body, invocation.signal)
  while (reply.question) {
    const { answer, always } = await ask(ctx, reply.question, invocation)
    const answered = { key: newKey(), session: agent.id, question: reply.question.id, answer, always }
    reply = await journal.post(agent.session, 'answer', answered).catch((error) => {
      // The service wanted the human's yes, so an outage must not let the call run without one.
      throw error instanceof Outage && answer !== 'yes' ? new Refusal(error.message) : error
    })
  }
  if (reply.outfit) setups.apply(agent, reply.outfit)
  return { text: '', images: [], ...reply }
}
