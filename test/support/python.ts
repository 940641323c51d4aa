import { join } from 'node:path'
import { execa } from 'execa'
import { ensureInstalled, packageFolder } from '../../src/stack/processes/cache.js'
import { installing } from './mysql.js'

/** A Python of its own with these packages from PyPI. Returns its folder of programs. */
export async function pythonWith(...packages) {
  const label = packages[0].replace(/\[.*\]|==/g, ' ')
  const folder = packageFolder(label, [packages, process.platform, process.arch])
  async function install() {
    const channel = ['--override-channels', '-c', 'conda-forge']
    await execa('micromamba', [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      folder,
      ...channel,
      'python=3.11',
      'pip',
    ])
    await execa(join(folder, 'bin/pip'), ['install', '--quiet', ...packages])
  }
  await ensureInstalled({ label, folder, installer: 'conda', install }, installing)
  return join(folder, 'bin')
}
