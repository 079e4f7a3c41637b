// Runs in the host's page: a line above the input box with the session's grant, its next wake and what waits.
// The service words it all (dock.js), and React shows those words as text.

window.__ModuleLoader__.load({
  id: 'dsh-wakeledger',
  factory(require) {
    const { createElement: h, useEffect, useState } = require('react')
    const SLOT = 'conversation.input.dock'
    const REFRESH_MS = 3000
    const STYLES = {
      dock: {
        display: 'flex',
        flexWrap: 'wrap',
        justifyContent: 'center',
        gap: '2px 14px',
        padding: '4px 16px',
        color: 'var(--dsw-alias-label-tertiary)',
        fontSize: 12,
        overflowWrap: 'anywhere',
      },
      warn: { color: 'var(--dsw-alias-state-warn-label, #b26a00)', fontWeight: 600 },
      button: { all: 'unset', outline: 'revert', cursor: 'pointer', textDecoration: 'underline' },
    }

    /** The dock's contents, or null while the host does not answer. */
    const ask = (session, method) =>
      fetch(`/wakeledger/dock?${new URLSearchParams({ session })}`, { method })
        .then((response) => (response.ok ? response.json() : null))
        .catch(() => null)

    async function openPanel(session) {
      // A browser allows a new tab only during the click, and the link comes later.
      const tab = window.open()
      const link = (await ask(session, 'POST'))?.link
      if (!link) return tab?.close()
      if (tab) tab.opener = null
      ;(tab ?? window).location.assign(link)
    }

    function Dock({ sessionId: session }) {
      const [shown, show] = useState(null)
      useEffect(() => {
        let timer
        let mounted = Boolean(session)
        async function refresh() {
          if (mounted && !document.hidden) show({ session, ...(await ask(session, 'GET')) })
          if (mounted) timer = setTimeout(refresh, REFRESH_MS)
        }
        refresh()
        return () => {
          mounted = false
          clearTimeout(timer)
        }
      }, [session])
      if (!shown?.parts || shown.session !== session) return null
      return h(
        'div',
        { role: 'group', 'aria-label': 'wakeledger', style: STYLES.dock },
        ...shown.parts.map(({ text, tone, detail }) => h('span', { title: detail, style: STYLES[tone] }, text)),
        shown.button && h('button', { style: STYLES.button, onClick: () => openPanel(session) }, shown.button),
      )
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        ctx.slots.inject(SLOT, () => ctx.slots.register({ name: SLOT, id: 'wakeledger', order: 5 }, Dock))
      },
    }
  },
})
