// What happens while the service can't be reached: a turn that a human opened goes on, with its shell
// commands checked offline, and everything else stops.

import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import { promisify } from 'node:util'

import { isHuman, openingMessages } from './host.js'
import { commandLine } from './link.js'

const SHELLS = ['bash', 'pwsh']
const CHECK_TIMEOUT_MS = 30_000

export class Fallback {
  #late
  #config
  #warned = new WeakSet()

  constructor({ late }, config) {
    this.#late = late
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

  /** Note that the service answers for this session again, so that the next outage gets its own warning. */
  recovered(session) {
    this.#warned.delete(session)
  }

  async gate(session, call, outage) {
    const { denial, backlog } = this.#config.wording
    const openedByHuman = openingMessages(session).some((message) => isHuman(session, message))
    let objection = openedByHuman ? await this.#objection(call) : `${denial} (${outage.message})`
    if (this.#late.isFull()) objection ??= backlog ?? denial
    this.#late.keep(session, call, { allowed: !objection })
    return { ok: !objection, text: objection }
  }

  /** Deny a call that the service refused or failed on, whoever made it. */
  refused(session, call, refusal) {
    const { denial, refused = denial } = this.#config.wording
    this.#late.keep(session, call, { allowed: false, refused: true })
    return { ok: false, text: `${refused} (${refusal.message})` }
  }

  async #objection({ tool, arguments: given, cwd }) {
    if (!SHELLS.includes(tool)) return undefined
    try {
      const where = resolve(cwd, given.workdir ?? '')
      const check = ['check', '--no-judge', '--shell', tool, '--cwd', where, '--', given.command]
      const [program, args, options] = commandLine(this.#config, ...check)
      await promisify(execFile)(program, args, { ...options, timeout: CHECK_TIMEOUT_MS })
      return undefined
    } catch (error) {
      // `check` explains a verdict on stdout. If it gave none, the last line of its error says why.
      const cause = (error.stderr || error.message).trim().split('\n').at(-1)
      return error.stdout?.trim() || `${this.#config.wording.denial} (${cause})`
    }
  }
}
