import { isatty } from 'node:tty'
import type { Command } from 'commander'
import { CdcError, messageOf } from '../model/errors.js'
import { configOption, type ProjectFlags, projectOption, projectRoot } from './project.js'

export function addPsql(program: Command): void {
  program
    .command('psql')
    .description("open the source database of this project's warm stack")
    .argument('[args...]', 'for psql, such as -c "select 1"')
    // The short flags are psql's.
    .option('--config <file>', configOption.description)
    .addOption(projectOption)
    .helpOption('--help')
    .allowUnknownOption()
    .action(async (args: string[], flags: ProjectFlags) => {
      const { psqlOn, warmStack } = await import('../stack/warm-stack.js')
      const { execa } = await import('execa')
      const stack = await warmStack(await projectRoot(flags))
      if (!stack) throw new CdcError('No stack is up for this project. Start one with `vitest-cdc up`.')
      const { program, before, env } = await psqlOn(stack, isatty(0) && isatty(1))
      // Ctrl-C cancels psql's query, and must not end the session.
      process.on('SIGINT', () => {})
      const options = { env, extendEnv: false, stdio: 'inherit', reject: false } as const
      const ended = await execa(program, [...before, ...args], options)
      if (ended.code) throw new CdcError(`${program} could not start: ${messageOf(ended.cause)}.`)
      process.exitCode = ended.exitCode ?? 2
    })
}
