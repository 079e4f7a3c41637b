// Keeps a poll open to the service, and carries out its orders: wake this session, cancel that turn.

import { setTimeout as sleep } from 'node:timers/promises'

import { hostMessage, openTurn, restartQueue } from './host.js'
import { Outage, warn } from './link.js'

const RETRY_ABSENT_MS = 500
const RETRY_FAILING_MS = 5000

export function followOrders({ ctx, link, journal, late, leaving }) {
  const unloaded = new AbortController()
  const waking = new Set()
  let orders = { digest: '', wake: [], cancel: [] }

  /**
   * Find a session's agent, or say why the session is gone. A closed session is reopened only in the web
   * profiles, since the others can't do that without taking the session from its client.
   */
  async function open(session) {
    if (ctx.get('workspaceRegistry')?.archivedSessionIds.includes(session)) return { gone: 'archived' }
    const live = ctx.agents.get(session)
    if (live) return { agent: live }
    const { agent, error } = (await ctx.get('sessionController')?.resolveAgent(session)) ?? {}
    if (error?.code === 'session/not-found') return { gone: 'removed' }
    if (error) throw error
    return { agent }
  }

  async function wake(session) {
    const { agent, gone } = await open(session)
    if (gone) await link.reliably(() => link.post('wake', { session, gone }))
    if (!agent) return
    await agent.whenIdle()
    // No turn starts during maintenance, so a copy of the notice that an earlier attempt left in the inbox
    // can't enter a turn while the same notice is fetched again.
    await agent.runMaintenance(async () => {
      const { notice } = await journal.post(agent.session, 'wake', { session })
      if (!notice) return
      agent.inbox.remove(notice.id)
      agent.followup(hostMessage(notice))
    })
  }

  /** Wake a session in the background. A failure only delays the wake, since the service repeats its orders. */
  function startWaking(session) {
    if (waking.has(session)) return
    waking.add(session)
    wake(session)
      .catch(warn)
      .finally(() => waking.delete(session))
  }

  function cancel({ session, turn }) {
    const agent = ctx.agents.get(session)
    if (!agent || openTurn(agent.session)?.data.turn !== turn) return
    agent.cancel({ kind: 'hook', reason: 'wakeledger' }, { keepInbox: true })
    restartQueue(agent).catch(warn)
  }

  const catchUp = () => late.catchUp().catch(warn)

  async function poll() {
    await catchUp()
    orders = await link.post('poll', { bridge: link.id, known: orders.digest }, unloaded.signal)
    orders.cancel.forEach(cancel)
    orders.wake.forEach(startWaking)
  }

  async function keepPolling() {
    while (!unloaded.signal.aborted) {
      try {
        await link.connect()
        await link.reliably(poll)
      } catch (error) {
        if (!(error instanceof Outage || unloaded.signal.aborted)) warn(error)
        await sleep(error.cause?.code ? RETRY_ABSENT_MS : RETRY_FAILING_MS, undefined, { ref: false })
      }
    }
  }

  link.on('welcome', () => (orders.digest = ''))
  ctx.on('agent/created', ({ agent }) => {
    if (orders.wake.includes(agent.id)) setImmediate(startWaking, agent.id)
  })
  ctx.effect(() => {
    keepPolling()
    return async () => {
      link.windDown()
      unloaded.abort()
      const goodbye = { bridge: link.id, unloaded: leaving.hostLivesOn }
      const farewell = () => catchUp().then(() => link.post('goodbye', goodbye))
      await link.reliably(farewell).catch(warn)
    }
  })
}
