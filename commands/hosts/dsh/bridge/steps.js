// Asks the service before each model step: may it go ahead, and what should the model be told?

import { vitalsOf } from './companion.js'
import { goalKeeper } from './goals.js'
import { canAsk, hostMessage, isHuman, restartQueue } from './host.js'
import { reportedJob } from './jobs.js'
import { ServiceError, warn } from './link.js'

const MAX_REPORT_CHARACTERS = 8000

/** What the service needs of an entering message. A report's words come along, in case it must be held. */
function described(message) {
  const { id, source, content } = message
  const job = reportedJob(message)
  const text = job || source.senderSessionId ? content.map((block) => block.text ?? '').join('\n') : ''
  return { id, source, job, content: [{ type: 'text', text: text.slice(0, MAX_REPORT_CHARACTERS).toWellFormed() }] }
}

export function installSteps({ ctx, journal, setups, fallback }) {
  const goals = goalKeeper(ctx)
  // The host lists a step's tools before it asks about the step. Keeping that list lets us empty it.
  const listedTools = new WeakMap()
  ctx.on(
    'system-prompt/assemble',
    async (_assembly, { agent }, next) => {
      const assembly = await next()
      if (!agent) return assembly
      listedTools.set(agent, [...assembly.tools])
      return { ...assembly, tools: listedTools.get(agent) }
    },
    { prepend: true },
  )

  async function checkStep(agent, turn, step, entering) {
    const messages = entering.map(described)
    const vitals = step === 1 ? vitalsOf(agent.session) : undefined
    const body = { session: agent.id, turn, step, messages, can_ask: canAsk(ctx), vitals }
    try {
      const answer = await journal.post(agent.session, 'step', body)
      fallback.recovered(agent.session)
      setups.apply(agent, answer.outfit)
      if (answer.without_tools) listedTools.get(agent)?.splice(0)
      if (answer.resumes) goals.resumed(agent)
      if (!answer.enter) goals.refused(agent)
      return answer
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error
      return fallback.step(agent.session, step, entering, error)
    }
  }

  ctx.on(
    'agent/pre-step',
    async ({ agent, turn, step }, next) => {
      const decision = await next()
      if (decision.kind !== 'enter') return decision
      const { enter, add, drop = [] } = await checkStep(agent, turn, step, decision.messages)
      const kept = decision.messages.filter(({ id }) => !drop.includes(id))
      if (enter) return { ...decision, messages: [...kept, ...add.map(hostMessage)] }
      // The host discards the messages of a rejected step, so any that a human sent mid-turn are queued again.
      const steered = step > 1 ? kept.filter((message) => isHuman(agent.session, message)) : []
      for (const message of steered) agent.followup(message)
      restartQueue(agent).catch(warn)
      return { kind: 'reject' }
    },
    { prepend: true },
  )
}
