import { writeFile } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import type { Command } from 'commander'
import { CdcError, messageOf } from '../model/errors.js'
import { print } from '../report/output.js'

interface InitFlags {
  output: string
  discover?: true
  source?: string
  target?: string
}

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a configuration for `check`')
    .option('-o, --output <file>', 'it is never overwritten', 'cdcanary.yml')
    .option('--discover', 'write it for --source and --target, without connecting to them')
    .option('--source <address>')
    .option('--target <address>')
    .action(async ({ output, discover, source, target }: InitFlags) => {
      if (discover ? !source || !target : source || target) {
        throw new CdcError('--discover, --source and --target go together. Give all three, or none.')
      }
      const { discovered, example } = await import('../monitor/starter.js')
      const schema = join(relative(dirname(output), '.'), 'node_modules/vitest-cdc/schemas/monitor.json')
      const header = `# yaml-language-server: $schema=${schema}`
      const own = source && target ? discovered({ source, target }, header) : undefined
      await writeFile(output, own?.text ?? `${header}\n${example}`, { flag: 'wx' }).catch(
        (error: NodeJS.ErrnoException) => {
          if (error.code === 'EEXIST')
            throw new CdcError(`${output} already exists. Remove it, or choose another --output.`)
          throw new CdcError(`Cannot write ${output}: ${messageOf(error)}.`)
        },
      )
      const next = own ? `Set ${own.variables.join(', ')}` : 'Edit it'
      print(`Wrote ${output}. ${next}, then run: vitest-cdc check -c ${output}`)
    })
}
