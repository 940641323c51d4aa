import type { Command } from 'commander'
import { jsonOption, present } from './output.js'
import { loadProject, type ProjectFlags, stackOptions } from './project.js'

export function addDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description("say what this machine lacks, and what the pipeline's settings will lose")
  for (const option of stackOptions) command.addOption(option)
  command.addOption(jsonOption).action(async (flags: ProjectFlags & { json?: true }) => {
    const { doctor } = await import('../run/doctor.js')
    present({ results: await doctor(await loadProject(flags)), problems: [] }, flags.json)
  })
}
