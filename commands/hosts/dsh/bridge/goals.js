// The host pauses a goal when one of its rounds is refused. This starts it again once its work may go on.

export function goalKeeper(ctx) {
  const interrupted = new WeakMap()
  return {
    refused(agent) {
      const goal = ctx.get('goals')?.get(agent)
      if (goal?.phase === 'active') interrupted.set(agent, goal)
    },

    resumed(agent) {
      const before = interrupted.get(agent)
      interrupted.delete(agent)
      const goal = before && ctx.get('goals').get(agent)
      // Any further change was the human's or the agent's, and stands.
      if (goal?.phase !== 'paused' || goal.id !== before.id || goal.revision !== before.revision + 1) return
      ctx.get('goals').resume(agent, { id: goal.id, revision: goal.revision })
    },
  }
}
