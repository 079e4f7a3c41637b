// The files that this run of the host loads the bridge by. The service may have been started with another
// DSH_HOME, and cannot see the host's command line.

import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const home = resolve((process.env.DSH_HOME?.trim() || '~/.dsh').replace(/^~(?=$|[/\\])/, homedir()))
const words = process.argv.flatMap((word) => (word.startsWith('--patch=') ? ['--patch', word.slice(8)] : word))
const patches = words.filter((_word, index) => words[index - 1] === '--patch').map((file) => resolve(file))

export const PROTECTED = {
  code: [resolve(fileURLToPath(new URL('.', import.meta.url)))],
  loaders: [join(home, 'profiles'), join(home, 'cordis.patch.yml'), join(home, '.env'), ...patches],
  variables: { DSH_HOME: home },
}
