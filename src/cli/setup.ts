import { type Command, Option } from 'commander'
import type { CiService } from '../jobs/setup/jobs.js'
import { print } from '../report/output.js'

export function addSetup(program: Command): void {
  program
    .command('setup')
    .description('find the migrations and the connector, and write a configuration and a first test')
    .addOption(new Option('--ci <service>', 'write a job for it too').choices(['circleci', 'github']))
    .action(async ({ ci }: { ci?: CiService }) => {
      const { setUp } = await import('../jobs/setup/setup.js')
      const { found, wrote, leftAlone, next, lacksInit } = setUp(process.cwd(), ci)
      const sections = {
        Found: found.length > 0 ? found : ['No migrations, dump or connector.'],
        Wrote: wrote,
        'Left alone': leftAlone,
        Next: next,
      }
      const filled = Object.entries(sections).filter(([, lines]) => lines.length > 0)
      print(filled.map(([title, lines]) => [title, ...lines].join('\n  ')).join('\n\n'))
      if (lacksInit) process.exitCode = 1
    })
}
