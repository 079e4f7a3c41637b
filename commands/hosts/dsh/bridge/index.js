// The plugin that DSH loads. DSH runs on ungated after a plugin fails, so this module does as little as it
// can: it puts up the safeguard, and only then loads the bridge (bridge.js).

import { installSafeguard } from './safeguard.js'

export const name = 'wakeledger'

const SERVICES = ['agents', 'sessions', 'tools', 'systemPrompt']
const RELOAD_GRACE_MS = 2000

const guardedBridge = (config, leaving) => ({
  name: 'wakeledger-safeguard',
  async apply(ctx) {
    const waiting = `DSH does not offer all of: ${SERVICES.join(', ')}`
    let fault = waiting
    function failed(error) {
      fault = error.message
      console.error(`wakeledger: the bridge could not set itself up, so unattended calls are denied: ${fault}`)
    }
    installSafeguard(ctx, config, () => fault)
    const bridge = await import('./bridge.js').catch(failed)
    if (!bridge) return
    function start(scope) {
      try {
        bridge.installBridge(scope, config, leaving)
      } catch (error) {
        failed(error)
        throw error // DSH then removes the parts that were installed.
      }
      fault = undefined
      scope.effect(() => () => (fault = waiting))
    }
    ctx.plugin({ name: 'wakeledger-bridge', inject: SERVICES, apply: start })
  },
})

// From DSH 0.2.2 on, the root has a symbol, and reading `ctx.root` throws.
function rootOf(ctx) {
  try {
    return ctx[Symbol.for('cordis.root')] ?? ctx.root ?? ctx
  } catch (error) {
    console.error(`wakeledger: tools will run ungated while DSH reloads this plugin: ${error.message}`)
    return ctx
  }
}

let running

// DSH reloads a plugin by unloading it first, and tools run ungated in between. So the bridge lives
// on the root context, and is taken down only if no reload follows the unload.
export async function apply(ctx, config) {
  const root = rootOf(ctx)
  const service = JSON.stringify([config?.home, config?.command])
  const previous = running
  clearTimeout(previous?.retirement)
  if (previous?.service !== service || previous.root !== root) {
    const leaving = { hostLivesOn: false }
    running = { service, root, home: config?.home, leaving, fiber: root.plugin(guardedBridge(config, leaving)) }
  }
  const current = running
  ctx.effect(() => () => {
    current.retirement = setTimeout(() => {
      running = undefined
      current.leaving.hostLivesOn = true
      current.fiber.dispose()
    }, RELOAD_GRACE_MS).unref()
  })
  if (previous && previous !== current) {
    previous.leaving.hostLivesOn = previous.home !== current.home
    await previous.fiber.dispose()
  }
  await current.fiber
}
