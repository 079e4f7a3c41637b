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
const MAX_UNREPORTED_CALLS = 1000
const REPORT_CALLS = 20

export class Fallback {
  #link
  #config
  #unreported = []
  #warned = new WeakSet()

  constructor({ link }, config) {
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

  /** Note that the service answers for this session again, so that the next outage gets its own warning. */
  recovered(session) {
    this.#warned.delete(session)
  }

  async gate(session, call, outage) {
    const openedByHuman = openingMessages(session).some((message) => isHuman(session, message))
    const denial = openedByHuman ? await this.#objection(call) : `${this.#config.wording.denial} (${outage.message})`
    this.#unreported.push({ call, time: Date.now(), allowed: !denial })
    if (this.#unreported.length > MAX_UNREPORTED_CALLS) this.#unreported.shift()
    return { ok: !denial, text: denial }
  }

  /** Tell the service about the calls that the bridge decided during an outage. */
  async report() {
    while (this.#unreported.length) {
      const calls = this.#unreported.slice(0, REPORT_CALLS)
      await this.#link.post('late', { calls })
      this.#unreported = this.#unreported.filter((call) => !calls.includes(call))
    }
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
