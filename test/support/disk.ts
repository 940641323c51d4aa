import { execaSync } from 'execa'
import { cliPath, shell } from './project.js'

const unshare = ['--map-root-user', '--mount', 'sh', '-c']

/** Where the kernel lets a process mount a disk that it alone sees. */
export const hasSmallDisks = !execaSync('unshare', [...unshare, 'mount -t tmpfs tmpfs /mnt'], {
  reject: false,
}).failed

/** Runs the command line with a temporary folder of this size, and then lists what it left there. */
export function onSmallDisk(size, folder, args) {
  const script = `mount -t tmpfs -o size=${size} tmpfs "$TMPDIR" && "$@"; code=$?; echo "left: [$(ls -A "$TMPDIR")]"; exit $code`
  return shell('unshare', [...unshare, script, 'sh', process.execPath, cliPath, ...args], {
    env: { TMPDIR: folder },
  })
}
