// The process that owns the services: `node main.js <folder> <owned|detached>`.
// It is a process of its own so that it can still end them after `kill -9` of Vitest.
import { serve } from '../../clients/rpc.js'
import { createControl } from './control.js'
import { controlSocket } from './record.js'

const [folder = '', lifetime] = process.argv.slice(2)

// The reply to `down` leaves before the process does.
const control = createControl(folder, () => setImmediate(() => process.exit()))
const down = () => void control.down()

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, down)
process.on('uncaughtException', (error) => {
  console.error(error)
  down()
})
// The system closes this pipe however the owner ends.
if (lifetime === 'owned') process.stdin.on('close', down).resume()

await serve(controlSocket(folder), control)
process.stdout.on('error', () => {}).end('listening\n')
