import { resolve } from 'node:path'
import type { Command } from 'commander'
import { type MonitorFlags, monitorOnce, prometheusOption, reportOption } from './monitoring.js'
import { jsonOption } from './output.js'

export function addCheck(program: Command): void {
  program
    .command('check')
    .description("run a configuration's checks once, as from cron")
    .option('-c, --config <file>', 'the configuration', 'cdcanary.yml')
    .option('--no-alert', 'tell Slack nothing')
    .option('--state <file>', 'keep incidents, baselines and the place of each sample there')
    .option('--update-contracts', "write each `contract` check's file from its table")
    .addOption(reportOption)
    .addOption(prometheusOption)
    .addOption(jsonOption)
    .action(async (flags: MonitorFlags & { config: string; alert: boolean; state?: string }) => {
      const { loadMonitor } = await import('../config/monitor-load.js')
      const given = {
        ...(!flags.alert && { alerts: null }),
        ...(flags.state && { state: resolve(flags.state) }),
      }
      await monitorOnce('check', await loadMonitor(flags.config, given), flags)
    })
}
