// Forwards the host's session logs to the service. Nothing is queued: each session has a cursor into
// the host's own log, so catching up after an outage is the same as keeping up.

import { openTurn, parentOf, presetOf, stepAt } from './host.js'
import { jobFinder } from './jobs.js'
import { ServiceError, warn } from './link.js'

const MAX_BATCH_EVENTS = 200
const MAX_BATCH_CHARACTERS = 500_000
const MAX_STRING_CHARACTERS = 32_000
const MAX_EVENT_CHARACTERS = 1_000_000
const MAX_NAME_CHARACTERS = 256
const MAX_ITEMS = 1000
const MAX_SESSIONS_BEHIND = 1000
// A `gate` or `step` request usually follows these events at once, so they wait a moment to go with it.
const CAN_WAIT = ['assistant/message', 'tool/result']
const WAIT_MS = 250

/** The wanted fields of an event, cut short: one event that is too large to send would hold up all later ones. */
function excerpt(data, fields) {
  const wanted = Object.fromEntries(fields.map((field) => [field, data[field]]))
  let room = MAX_EVENT_CHARACTERS
  function cut(_key, value) {
    if (Array.isArray(value)) return value.slice(0, MAX_ITEMS)
    if (typeof value !== 'string') return value
    const half = (room > 0 ? MAX_STRING_CHARACTERS : MAX_NAME_CHARACTERS) / 2
    // Both ends are kept, since a command's exit code comes last.
    const kept = value.length > 2 * half ? `${value.slice(0, half)}…${value.slice(1 - half)}` : value
    room -= kept.length
    return kept
  }
  return JSON.parse(JSON.stringify(wanted, cut))
}

function* batches(events) {
  let batch = []
  let characters = 0
  for (const event of events) {
    batch.push(event)
    characters += JSON.stringify(event).length
    if (batch.length < MAX_BATCH_EVENTS && characters < MAX_BATCH_CHARACTERS) continue
    yield batch
    batch = []
    characters = 0
  }
  if (batch.length) yield batch
}

export class Journal {
  #ctx
  #link
  #jobOf
  #cursors = new WeakMap()
  #behind = new Set()

  constructor({ ctx, link }) {
    this.#ctx = ctx
    this.#link = link
    this.#jobOf = jobFinder(ctx)
    for (const agent of ctx.agents.list()) this.#fallBehind(agent.session)
    ctx.on('agent/created', ({ agent }) => this.#forwardSoon(agent.session))
    ctx.on('session/event', (session, event) => {
      if (!this.#cursors.has(session)) return
      if (!link.welcome) this.#fallBehind(session)
      else if (CAN_WAIT.includes(event.type)) this.#forwardLater(session)
      else if (link.welcome.forward[event.type]) this.#forwardSoon(session)
    })
  }

  /** Post a request about a session, after forwarding all events of its root session and that root's subagents. */
  post(session, route, body, signal) {
    return this.#link.reliably(async () => {
      const { root } = this.#fallBehind(session)
      const load = await this.#forward(root, this.#link.welcome.carrying?.includes(route))
      if (!load) return this.#link.post(route, body, signal)
      try {
        const answer = await this.#link.post(route, { ...body, events: load.events }, signal)
        load.markSent()
        return answer
      } catch (error) {
        this.#forwardLater(session)
        throw error
      } finally {
        root.carrying = false
      }
    })
  }

  /** Attach the session again to fetch its current setup, which the wire protocol calls `outfit`. */
  async fetchSetup(session) {
    const introduction = Object.assign(this.#cursor(session).introduction, { preset: presetOf(session) })
    return (await this.post(session, 'attach', introduction)).outfit
  }

  /** The bodies of `attach` for a session and its ancestors, the root first. */
  introductions(session) {
    const lineage = []
    for (let cursor = this.#cursor(session); cursor; cursor = cursor.parent) lineage.unshift(cursor.introduction)
    return lineage
  }

  /** Forward all unsent events. A failure under one root session does not hold up the others. */
  async catchUp() {
    const roots = new Set([...this.#behind].map((cursor) => cursor.root))
    await Promise.all([...roots].map((root) => this.#forward(root).catch(warn)))
  }

  #cursor(session) {
    if (!this.#cursors.has(session)) {
      const { createdAt, cwd } = session.header
      const parentAgent = this.#ctx.agents.get(parentOf(session))
      const parent = parentAgent && this.#cursor(parentAgent.session)
      const introduction = {
        bridge: this.#link.id,
        session: session.id,
        created: createdAt,
        start: openTurn(session)?.seq ?? session.seq,
        parent: parentOf(session),
        cwd,
        preset: presetOf(session),
      }
      const cursor = { session, parent, introduction, carrying: false, sending: Promise.resolve() }
      this.#cursors.set(session, Object.assign(cursor, { root: parent?.root ?? cursor }))
    }
    return this.#cursors.get(session)
  }

  #fallBehind(session) {
    const cursor = this.#cursor(session)
    this.#behind.add(cursor)
    // A session dropped here is caught up when it is next used.
    if (this.#behind.size > MAX_SESSIONS_BEHIND) this.#behind.delete(this.#behind.values().next().value)
    return cursor
  }

  #forwardSoon(session) {
    const { root } = this.#fallBehind(session)
    // After an outage the session is still behind, and the next poll catches it up.
    this.#link.reliably(() => this.#forward(root)).catch((error) => error instanceof ServiceError || warn(error))
  }

  #forwardLater(session) {
    const { root } = this.#fallBehind(session)
    root.timer ??= setTimeout(() => {
      root.timer = undefined
      this.#forwardSoon(session)
    }, WAIT_MS).unref()
  }

  /**
   * Forward the events of a root session and its subagents, one send at a time so that they stay in order.
   * With `carry`, the last batch may be returned instead, for the caller to send with its own request.
   */
  #forward(root, carry = false) {
    const send = () => this.#send(root, carry)
    return (root.sending = root.sending.then(send, send))
  }

  async #send(root, carry) {
    clearTimeout(root.timer)
    root.timer = undefined
    const { welcome } = this.#link
    const cursors = [...this.#behind].filter((cursor) => cursor.root === root)
    for (const cursor of cursors) await this.#attach(cursor)
    const ends = cursors.map((cursor) => cursor.session.seq)
    const unsent = await Promise.all(cursors.map((cursor, i) => this.#unsent(cursor, ends[i])))
    const ordered = unsent.flat().sort((a, b) => a.order - b.order)
    const all = [...batches(ordered.map(({ event }) => event))]
    // Until the carrying request is answered its events count as unsent, so no later event can overtake them.
    const carried = carry && !root.carrying && all.pop()
    for (const events of all) await this.#link.post('observe', { events })
    const markSent = () =>
      cursors.forEach((cursor, i) => {
        if (cursor.attachedUnder !== welcome) return // The service has said since where to go on from.
        cursor.next = Math.max(cursor.next, ends[i])
        if (cursor.session.seq === cursor.next) this.#behind.delete(cursor)
      })
    if (!carried) return markSent()
    root.carrying = true
    return { events: carried, markSent }
  }

  async #attach(cursor) {
    const { welcome } = this.#link
    if (cursor.attachedUnder === welcome) return
    if (cursor.parent) await this.#attach(cursor.parent)
    cursor.next = (await this.#link.post('attach', cursor.introduction)).next_seq
    cursor.attachedUnder = welcome
  }

  /** Put events on disk before forwarding them: if a crash lost one, the host would reuse its seq for another. */
  async #flush(session) {
    const { sessions } = this.#ctx
    if (sessions.get(session.id) !== session) return
    try {
      await sessions.flush(session)
    } catch (error) {
      // A subagent that has finished can be closed during the flush, and closing writes its events too.
      if (error.name !== 'SessionHandleClosedError') throw error
    }
  }

  async #unsent({ session, next }, end) {
    const { forward } = this.#link.welcome
    const events = session.snapshotEvents(next, end).filter((event) => forward[event.type])
    if (events.length) await this.#flush(session)
    let order = 0
    return events.map((event) => {
      const { seq, time, type, data } = event
      const facts = { data: excerpt(data, forward[type]), step: stepAt(session, seq), job: this.#jobOf(session, event) }
      // The clock can step back, but a session's own events must stay in order.
      order = Math.max(order, time)
      return { order, event: { session: session.id, seq, time, type, ...facts } }
    })
  }
}
