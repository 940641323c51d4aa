import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { execa } from 'execa'
import which from 'which'
import { ensureInstalled, packageFolder } from '../../src/stack/processes/cache.js'

/** Each Debian package, and the SQL files in it that set up its database, in order. */
const packages = {
  mediawiki: ['maintenance/postgres/tables-generated.sql'],
  'roundcube-core': ['postgres.initial.sql'],
  'zabbix-server-pgsql': ['schema.sql.gz', 'images.sql.gz', 'data.sql.gz'],
  'icinga2-ido-pgsql': ['schema/pgsql.sql'],
}

export const publicSchemas = Object.keys(packages)

/** For `test.skipIf`: the packages can be had only where apt is. */
export const lacksApt = !which.sync('apt-get', { nothrow: true })

/** The paths of a package's SQL files, unzipped but otherwise unchanged. It is downloaded once, and not installed. */
export async function publicSchema(name: string): Promise<string[]> {
  const folder = packageFolder(`schema-${name}`, [name, ...packages[name]])
  const kept = (file) => join(folder, basename(file, '.gz'))
  async function install() {
    const cwd = join(folder, 'download')
    mkdirSync(cwd, { recursive: true })
    await execa('apt-get', ['download', name], { cwd })
    await execa('dpkg-deb', ['-x', readdirSync(cwd)[0], '.'], { cwd })
    for (const file of packages[name]) {
      // The folders differ from one Debian release to the next.
      const search = ['.', '-type', 'f', '-path', `*/${file}`]
      const [found] = (await execa('find', search, { cwd, lines: true })).stdout
      if (!found) throw new Error(`Debian's ${name} has no ${file}.`)
      const bytes = readFileSync(join(cwd, found))
      writeFileSync(kept(file), file.endsWith('.gz') ? gunzipSync(bytes) : bytes)
    }
    rmSync(cwd, { recursive: true })
  }
  const context = { progress: console.error, signal: new AbortController().signal }
  await ensureInstalled({ label: `the schema of ${name}`, folder, installer: 'apt', install }, context)
  return packages[name].map(kept)
}
