// Serves the dock in the host's page (client.js). The page holds none of our tokens, so it asks through here.

import { ServiceError } from './link.js'

const PATH = '/wakeledger/dock'

export function installDock({ ctx, link, fallback }) {
  async function answer(request) {
    const session = new URL(request.url, 'http://host').searchParams.get('session')
    try {
      return await link.post('dock', { session, link: request.method === 'POST' })
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error
      return { parts: [{ text: fallback.warning(error), tone: 'warn' }] }
    }
  }

  // A profile without a page never has these services, and then this does nothing.
  ctx.plugin({
    name: 'wakeledger-dock',
    inject: ['webServer', 'connection'],
    apply(scope) {
      async function handler(request, response) {
        // The host's server lets anybody reach a plugin's route, including the agent's shell.
        const refusal = scope.connection.requestRejection(request)
        if (refusal) return response.writeHead(refusal).end()
        const body = JSON.stringify(await answer(request))
        response.writeHead(200, { 'content-type': 'application/json', 'cache-control': 'no-store' }).end(body)
      }
      scope.effect(() => scope.webServer.register({ kind: 'exact', path: PATH, handler }))
    },
  })
}
