// Keeps the calls that the bridge decided alone until the service has recorded them. Each call is a file
// in wakeledger's home, so that it outlives the host and the next run of this profile can report it.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import { Outage, warn } from './link.js'

const MAX_CALLS = 10_000
const MAX_STRING_CHARACTERS = 8000
const MAX_ARGUMENT_CHARACTERS = 24_000

const cut = (text, most) => (text.length > most ? `${text.slice(0, most)}… [${text.length} characters]` : text)

/** A call's arguments within the bound. Long strings are cut first, so that a path beside them stays whole. */
function shortened(given) {
  const text = JSON.stringify(given, (_key, each) => (typeof each === 'string' ? cut(each, MAX_STRING_CHARACTERS) : each))
  return text.length > MAX_ARGUMENT_CHARACTERS ? cut(text, MAX_STRING_CHARACTERS) : JSON.parse(text)
}

export class LateCalls {
  /** Whether there may be calls to report. */
  waiting = true
  #link
  #journal
  #folder
  #unsaved = new Map() // Calls that could not be written, as on a full disk.
  #kept = 0
  #reporting = Promise.resolve()

  constructor({ link, journal }, { home, host }) {
    this.#link = link
    this.#journal = journal
    this.#folder = join(home, 'late', host)
    link.on('welcome', () => (this.waiting = true))
  }

  isFull() {
    return this.#names().length >= MAX_CALLS
  }

  /** Keep a call and its `outcome`, which has the other fields of the protocol's LateCall. */
  keep(session, call, outcome) {
    if (this.isFull()) return
    const late = { call: { ...call, arguments: shortened(call.arguments) }, time: Date.now(), ...outcome }
    const text = JSON.stringify({ late, introductions: this.#journal.introductions(session) })
    const name = `${late.time}-${String(this.#kept++).padStart(9, '0')}-${this.#link.id}.json`
    const file = join(this.#folder, name)
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      writeFileSync(`${file}.new`, text, { mode: 0o600 })
      renameSync(`${file}.new`, file)
    } catch (error) {
      warn(error)
      this.#unsaved.set(name, text)
    }
    this.waiting = true
  }

  /** Forward all unsent events, and then report the calls, which belong to those events' turns. */
  async catchUp() {
    await this.#journal.catchUp()
    const report = () => this.waiting && this.#reportAll()
    await (this.#reporting = this.#reporting.then(report, report))
  }

  #names() {
    const saved = existsSync(this.#folder) ? readdirSync(this.#folder) : []
    return [...saved.filter((name) => name.endsWith('.json')), ...this.#unsaved.keys()].sort()
  }

  async #reportAll() {
    const kept = this.#kept
    for (const name of this.#names()) {
      const file = join(this.#folder, name)
      try {
        await this.#report(JSON.parse(this.#unsaved.get(name) ?? readFileSync(file, 'utf8')))
        if (!this.#unsaved.delete(name)) rmSync(file, { force: true })
      } catch (error) {
        if (error instanceof Outage) throw error
        // One bad call must not hold up the rest. A missing file was reported by another run of this profile.
        if (error.code !== 'ENOENT') warn(`${file} is not recorded yet: ${error.message}`)
      }
    }
    this.waiting = this.#kept > kept
  }

  async #report({ late, introductions }) {
    const post = () => this.#link.post('late', { calls: [late] })
    try {
      await post()
    } catch (error) {
      if (error.status !== 404) throw error
      // The session began and ended during the outage, so the service has never heard of it.
      for (const each of introductions) await this.#link.post('attach', { ...each, bridge: this.#link.id })
      await post()
    }
  }
}
