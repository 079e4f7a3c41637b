// Ties a background job's report to the call that started it. The host's log has no field for either.

/** The job that a user-role message reports on, if any. */
export const reportedJob = ({ source, content }) =>
  source.kind === 'tool-jobs' ? /^background job ([\w-]+)/.exec(content[0].text)?.[1] : undefined

/** Returns a function from a logged event to the job that it starts or reports on, if any. */
export function jobFinder(ctx) {
  const started = new WeakMap()
  // The job id comes from the result's value, because a command could print a false one in the text.
  // The ids need not be saved, since jobs end with this process.
  ctx.on('tools/result', ({ agent, rootCallId }, { value }) => {
    if (!agent || !value?.jobId) return
    if (!started.has(agent.session)) started.set(agent.session, new Map())
    started.get(agent.session).set(rootCallId, value.jobId)
  })

  return (session, { type, data }) => {
    if (type === 'tool/result') return started.get(session)?.get(data.message.toolCallId)
    if (type === 'user/message') return reportedJob(data)
  }
}
