// What happens while the service can't be reached: a turn that a human opened goes on, with its commands
// and writes checked offline, and everything else stops.

import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { promisify } from 'node:util'

import { isHuman, openingMessages } from './host.js'
import { warn, wellFormed } from './link.js'

// The tools that run code or change files. A check starts Python, so those that only read are spared it.
const CHECKED_TOOLS = [
  'bash', 'pwsh', 'terminal_send', 'run_code', 'cua_run_code', 'workflow',
  'write', 'edit', 'str_replace_editor', 'apply_patch', 'plugin_manager',
]
const CHECK_TIMEOUT_MS = 30_000

export class Fallback {
  #late
  #link
  #config
  #warned = new WeakSet()
  #shells = new WeakMap() // The state of each session's lasting shells, as `check` has traced it.

  constructor({ late, link }, config) {
    this.#late = late
    this.#link = link
    this.#config = config
  }

  warning(outage) {
    return `${this.#config.wording.warning} (${outage.message})`
  }

  step(session, step, entering, outage) {
    const opening = step === 1 ? entering : openingMessages(session)
    const enter = opening.some((message) => isHuman(session, message))
    if (!enter || this.#warned.has(session)) return { enter, add: [] }
    this.#warned.add(session)
    return { enter, add: [{ id: randomUUID(), text: this.warning(outage), summary: this.#config.wording.warning }] }
  }

  /** Note that the service answers for this session again, so that the next outage starts afresh. */
  recovered(session) {
    this.#shells.delete(session)
    this.#warned.delete(session)
  }

  async gate(session, call, outage) {
    const { denial, backlog } = this.#config.wording
    const openedByHuman = openingMessages(session).some((message) => isHuman(session, message))
    let objection
    if (!openedByHuman) objection = `${denial} (${outage.message})`
    else if (this.#late.isFull()) objection = backlog ?? denial
    else objection = await this.#objection(session, call)
    this.#late.keep(session, call, { allowed: !objection })
    return { ok: !objection, text: objection }
  }

  /** Deny a call that the service refused or failed on, whoever made it. */
  refused(session, call, refusal) {
    const { denial, refused = denial } = this.#config.wording
    this.#late.keep(session, call, { allowed: false, refused: true })
    return { ok: false, text: `${refused} (${refusal.message})` }
  }

  async #objection(session, call) {
    if (!CHECKED_TOOLS.includes(call.tool)) return undefined
    try {
      const [program, args, options] = this.#link.commandLine('check', '--dsh-call')
      const checking = promisify(execFile)(program, args, { ...options, timeout: CHECK_TIMEOUT_MS })
      const asked = { ...call, shells: this.#shells.get(session) }
      // If `check` ends before it has read this, its own failure says why.
      checking.child.stdin.on('error', warn).end(JSON.stringify(asked, wellFormed))
      const { stdout } = await checking
      if (stdout.trim()) this.#shells.set(session, JSON.parse(stdout))
      return undefined
    } catch (error) {
      // `check` explains a verdict on stdout. If it gave none, the last line of its error says why.
      const cause = (error.stderr || error.message).trim().split('\n').at(-1)
      return error.stdout?.trim() || `${this.#config.wording.denial} (${cause})`
    }
  }
}
