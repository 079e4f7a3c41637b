// Asks the service before each model step: may it go ahead, and what should the model be told?

import { vitalsOf } from './companion.js'
import { canAsk, hostMessage, isHuman, restartQueue } from './host.js'
import { reportedJob } from './jobs.js'
import { ServiceError, warn } from './link.js'

export function installSteps({ ctx, journal, setups, fallback }) {
  async function checkStep(agent, turn, step, entering) {
    const messages = entering.map((message) => ({ id: message.id, source: message.source, job: reportedJob(message) }))
    const vitals = step === 1 ? vitalsOf(agent.session) : undefined
    const body = { session: agent.id, turn, step, messages, can_ask: canAsk(ctx), vitals }
    try {
      const answer = await journal.post(agent.session, 'step', body)
      fallback.recovered(agent.session)
      setups.apply(agent, answer.outfit)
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
