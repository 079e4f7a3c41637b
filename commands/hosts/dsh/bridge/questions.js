// Puts a deadline on the host's own questions, such as whether a command may leave the sandbox. The host
// would wait for ever, and hold up every later wake. The service records each question and its answer.

import { APPROVAL_ANSWERS, newKey, ownQuestions, toolCall } from './conversation.js'
import { isHuman, openingMessages } from './host.js'
import { ServiceError, warn } from './link.js'

const MAX_TEXT_CHARACTERS = 8000
const OUTAGE_WAIT_SECONDS = 120
const MAX_TIMER_MS = 2 ** 31 - 1

/** Pass a question on to whoever answers it. Gives `{ value }` or `{ error }`, or `{}` once time is up. */
async function within(seconds, request, next) {
  const expiry = new AbortController()
  const timer = setTimeout(() => expiry.abort(), Math.min(seconds * 1000, MAX_TIMER_MS))
  const expired = new Promise((resolve) => expiry.signal.addEventListener('abort', () => resolve({})))
  // The signal takes the question off the page.
  request.signal = AbortSignal.any([expiry.signal, request.signal].filter(Boolean))
  try {
    return await Promise.race([expired, Promise.resolve(next()).then((value) => ({ value }))])
  } catch (error) {
    return { error }
  } finally {
    clearTimeout(timer)
  }
}

function reportError(error) {
  if (!(error instanceof ServiceError)) throw error
  warn(error)
}

export function installQuestions({ ctx, journal }) {
  const running = new WeakMap() // Each agent's calls that have no result yet.
  const explanations = new WeakMap() // What the model is told of a call whose question nobody answered.

  ctx.on(
    'tools/pre-execute',
    (exec, next) => {
      if (exec.agent) running.set(exec.agent, [...(running.get(exec.agent) ?? []), exec])
      return next()
    },
    { prepend: true },
  )
  ctx.on('tools/result', (exec) => {
    const others = running.get(exec.agent)?.filter((each) => each.token !== exec.token)
    if (others) running.set(exec.agent, others)
  })
  // The host's own words would say that the question was cancelled.
  ctx.on('tools/post-execute', (exec, result, next) => {
    const text = result.isError && explanations.get(exec)
    return text ? { kind: 'block', feedback: [{ type: 'text', text: `Error: ${text}` }] } : next()
  })

  /** The call that a question is about. A plugin can also ask outside any call, and a stand-in is then made. */
  function callOf({ agent, toolName }, callId, text) {
    const exec = running.get(agent)?.findLast((each) => !callId || each.callId === callId)
    return exec ?? { agent, callId: callId ?? newKey(), name: toolName ?? 'question', arguments: { question: text } }
  }

  /**
   * Ask through `next`, and return how that ended, with `allowed` if the user approved it from elsewhere.
   * `read` turns the ending into the `answer` and `words` of the protocol's Answered.
   */
  async function supervise(request, next, { about, callId, topic, text, read }) {
    const { id: sessionId, session } = request.agent
    const shown = text.slice(0, MAX_TEXT_CHARACTERS)
    const exec = callOf(request, callId, shown)
    const asking = { key: newKey(), call: toolCall(ctx, exec), about, topic, text: shown }
    const wait = await journal.post(session, 'asking', asking).catch(reportError)
    if (!wait) {
      const attended = openingMessages(session).some((message) => isHuman(session, message))
      return within(attended ? Infinity : OUTAGE_WAIT_SECONDS, request, next)
    }
    if (!wait.question) return { allowed: true }
    const ending = await within(wait.timeout_seconds, request, next)
    const answered = { key: newKey(), session: sessionId, question: wait.question, ...read(ending) }
    const reply = await journal.post(session, 'answered', answered).catch(reportError)
    if (reply && !reply.ok && answered.answer !== 'no') explanations.set(exec, reply.text)
    return { ...ending, allowed: reply?.ok }
  }

  ctx.on(
    'approval/request',
    async (request, next) => {
      if (ownQuestions.has(request.signal)) return next()
      const text = request.reason ?? request.toolName
      const { value, allowed } = await supervise(request, next, {
        about: 'approval',
        callId: request.callId,
        topic: text.split(':')[0], // The rest is the model's justification, which it words anew each time.
        text,
        read: (ending) => ({ answer: APPROVAL_ANSWERS[ending.value] ?? 'none' }),
      })
      // The user may have rejected the call from the command line while the page still showed the question.
      if (allowed === false && value === 'allowed-once') return 'rejected'
      return allowed ? 'allowed-once' : (value ?? 'cancelled')
    },
    { prepend: true },
  )

  ctx.on(
    'user-questions/request',
    async (request, next) => {
      if (!request.agent || ownQuestions.has(request.signal)) return next()
      const { value, error } = await supervise(request, next, {
        about: 'question',
        callId: request.wait?.callId ?? request.questions[0].intent?.callId,
        topic: '',
        text: request.questions.map(({ question }) => question).join('\n'),
        read(ending) {
          if (!ending.value) return { answer: ending.error?.code === 'ASK_CANCELLED' ? 'no' : 'none' }
          const choices = ending.value.answers.map(({ selected, custom }) => [...selected, custom ?? []].flat().join(', '))
          return { answer: 'yes', words: choices.join('\n').slice(0, MAX_TEXT_CHARACTERS) }
        },
      })
      if (!value) throw error ?? new Error('Nobody answered the question in time.')
      return value
    },
    { prepend: true },
  )
}
