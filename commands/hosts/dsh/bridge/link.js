// The connection to the service: finding it, starting it, and saying hello again after a break.

import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, statSync } from 'node:fs'
import { Agent, request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

const PROTOCOL_VERSION = 1
const START_PATIENCE_MS = 30_000
const RESTART_PAUSE_MS = 60_000
const TIMEOUTS_MS = { hello: 10_000, goodbye: 2000, poll: 60_000, tool: 300_000 }
const USUAL_TIMEOUT_MS = 20_000
const MAX_BODY_BYTES = 16 << 20 // The service's limit.
const MAX_SERVICE_LOG_BYTES = 1 << 20
const CANNOT_WRITE_LOG = 503
const NOBODY_LISTENS = ['ENOENT', 'ESRCH', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE']

/** A request that the service did not carry out. `status` is the HTTP status, if an answer came. */
export class ServiceError extends Error {
  constructor(message, { cause, status } = {}) {
    super(message, { cause })
    this.status = status
  }
}

/** The service is away: stopped, hung, or unable to write its log. */
export class Outage extends ServiceError {}

/** The service is there, but turned the request down or failed on it. No call runs after a refusal. */
export class Refusal extends ServiceError {}

export const warn = (problem) => console.error(`wakeledger: ${problem.message ?? problem}`)

// JavaScript strings can hold half a surrogate pair, which is not valid JSON to the service.
export const wellFormed = (_key, value) => (typeof value === 'string' ? value.toWellFormed() : value)

/**
 * The service's URL, from the text of service.json. Throws if the service's process is gone: the file
 * outlives a killed service, and another program may have taken its port.
 */
function addressIn(serviceFile) {
  const { url, pid } = JSON.parse(serviceFile)
  try {
    if (pid) process.kill(pid, 0) // Signal 0 only asks whether the process exists.
  } catch (error) {
    if (error.code !== 'EPERM') throw error
  }
  return url
}

/** The cause that the body of a failed answer gives. */
function errorIn(body, status) {
  try {
    return JSON.parse(body).error ?? `HTTP ${status}`
  } catch {
    return `HTTP ${status}`
  }
}

/** Open service.log for appending. A running service trims the file, but one that fails to start can't. */
function openServiceLog(home) {
  const file = join(home, 'service.log')
  if (statSync(file, { throwIfNoEntry: false })?.size > MAX_SERVICE_LOG_BYTES) renameSync(file, `${file}.1`)
  return openSync(file, 'a', 0o600)
}

/** The bridge's connection to the service. It emits `welcome` each time that it connects. */
export class Link extends EventEmitter {
  id = randomUUID()
  /** The service's answer to the latest hello. */
  welcome
  #config
  #launchEnvironment
  #hello
  #connection
  #failure
  #failedStart = -Infinity
  #closed = false
  // A separate HTTP agent, so that the token never goes through a proxy that the host has configured.
  #sockets = new Agent({ keepAlive: true })

  constructor(ctx, config) {
    super()
    const { name, installAnchor } = ctx.get('profileContext')
    const { version } = JSON.parse(readFileSync(installAnchor, 'utf8'))
    this.#config = config
    this.#launchEnvironment = ctx.get('launchEnvironment')
    this.#hello = { protocol: PROTOCOL_VERSION, bridge: this.id, host: config.host, profile: name, version }
    // Background jobs that are older than this process are lost.
    this.#hello.started = Math.floor(performance.timeOrigin)
  }

  /**
   * The program, arguments and options that run the wakeledger CLI. It gets neither the model's API key nor
   * what DSH read from a project's `.env`, where an agent or a clone could name another log or judge.
   */
  commandLine(...more) {
    const [program, ...args] = this.#config.command
    const passed = ([name]) => name !== 'DEEPSEEK_API_KEY' && this.#launchEnvironment?.get(name)?.source !== 'project-env'
    const env = Object.fromEntries(Object.entries(process.env).filter(passed))
    const options = { env: { ...env, WAKELEDGER_HOME: this.#config.home, PYTHONUTF8: '1' }, windowsHide: true }
    return [program, [...args, ...more], options]
  }

  /** Run `work`, and once more on a new connection if it broke. In a known outage, fail at once. */
  async reliably(work) {
    if (this.#failure) throw this.#failure
    const connection = this.connect()
    await connection
    try {
      return await work()
    } catch (error) {
      // After a 404, the service may have a different log that knows nothing of this bridge.
      const broke = error instanceof Outage || error.status === 404
      if (!broke || this.#closed || this.#failure) throw error
      if (this.#connection === connection) this.#connection = undefined
    }
    await this.connect()
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof Outage) || error.status || this.#closed || this.#failure) throw error
      // The service has just answered a hello, so it is this request that hangs it or breaks the connection.
      throw new Refusal(error.message, { cause: error.cause })
    }
  }

  connect() {
    return (this.#connection ??= this.#greet().then(
      (welcome) => {
        this.#failure = undefined
        this.welcome = welcome
        this.emit('welcome', welcome)
      },
      (error) => {
        if (!this.#failure) warn(error)
        this.#failure = error
        this.#connection = undefined
        // Otherwise each request to a hung service, and each one queued behind it, waits out its own timeout.
        this.#sockets.destroy()
        throw error
      },
    ))
  }

  /** From now on a broken connection stays broken, and no service is started. */
  windDown() {
    this.#closed = true
  }

  async post(route, body, signal) {
    if (this.#failure && route !== 'hello') throw this.#failure
    const notTaken = (why) => `the service did not take "${route}": ${why}`
    const bytes = Buffer.from(JSON.stringify(body, wellFormed))
    // The service hangs up on a larger body, which would look like an outage.
    if (bytes.length > MAX_BODY_BYTES) {
      throw new Refusal(notTaken(`${bytes.length} bytes are over its limit of ${MAX_BODY_BYTES}`))
    }
    const { status, answer } = await this.#exchange(route, bytes, signal).catch((cause) => {
      signal?.throwIfAborted()
      throw new Outage(notTaken(cause.message), { cause })
    })
    if (status === 200) return JSON.parse(answer)
    throw new (status === CANNOT_WRITE_LOG ? Outage : Refusal)(notTaken(errorIn(answer, status)), { status })
  }

  async #exchange(route, bytes, signal) {
    const read = (...path) => readFileSync(join(this.#config.home, ...path), 'utf8').trim()
    const sent = request(new URL(`/host/${route}`, addressIn(read('service.json'))), {
      method: 'POST',
      agent: this.#sockets,
      headers: { authorization: `Bearer ${read('tokens', 'host')}`, 'content-type': 'application/json' },
      signal,
    })
    const giveUp = () => sent.destroy(new Error('it did not answer in time'))
    const deadline = setTimeout(giveUp, TIMEOUTS_MS[route] ?? USUAL_TIMEOUT_MS).unref()
    try {
      const [response] = await once(sent.end(bytes), 'response')
      sent.on('error', (error) => response.destroy(error))
      return { status: response.statusCode, answer: await text(response) }
    } finally {
      clearTimeout(deadline)
    }
  }

  async #greet() {
    let deadline
    for (;;) {
      try {
        return await this.post('hello', this.#hello)
      } catch (error) {
        if (!NOBODY_LISTENS.includes(error.cause?.code) || !this.#mayStart()) throw error
        deadline ??= this.#start()
        if (performance.now() > deadline.at) {
          this.#failedStart = performance.now()
          throw new Outage(`the service did not start: see ${join(this.#config.home, 'service.log')}`)
        }
        await sleep(100)
      }
    }
  }

  #mayStart() {
    const { autostart, home } = this.#config
    const rested = performance.now() > this.#failedStart + RESTART_PAUSE_MS
    return autostart && rested && !this.#closed && !existsSync(join(home, 'stopped'))
  }

  /** Start the service, and return the deadline for it to answer. */
  #start() {
    const { home } = this.#config
    const deadline = { at: performance.now() + START_PATIENCE_MS }
    // The service may exit because another copy started first, so wait a little longer for that copy.
    const giveUpSoon = () => (deadline.at = Math.min(deadline.at, performance.now() + 3000))
    try {
      mkdirSync(home, { recursive: true, mode: 0o700 })
      const log = openServiceLog(home)
      const [program, args, options] = this.commandLine('serve')
      spawn(this.#config.windowless ?? program, args, { ...options, cwd: home, detached: true, stdio: ['ignore', log, log] })
        .on('error', warn)
        .on('close', giveUpSoon)
        .unref()
      closeSync(log)
    } catch (error) {
      warn(error)
      giveUpSoon()
    }
    return deadline
  }
}
