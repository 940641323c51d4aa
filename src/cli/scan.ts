import type { Command } from 'commander'
import type { ScanFlags } from '../monitor/starter.js'
import { repeated, wholeNumber } from './arguments.js'
import { type MonitorFlags, monitorOnce, prometheusOption, reportOption } from './monitoring.js'
import { jsonOption } from './output.js'

export function addScan(program: Command): void {
  program
    .command('scan')
    .description("run the monitor's usual checks on two schemas, with no configuration")
    .requiredOption('--source <address>', 'such as mysql://user:password@host/shop')
    .requiredOption('--target <address>', 'such as bigquery://project/dataset or s3://bucket/lake')
    .option('-t, --tables <glob>', 'one that starts with ! excludes; may be repeated', repeated)
    .option(
      '--recheck <seconds>',
      'how long a row that differs may take to arrive (default: 10)',
      wholeNumber(0),
    )
    .addOption(reportOption)
    .addOption(prometheusOption)
    .addOption(jsonOption)
    .action(async (flags: ScanFlags & MonitorFlags) => {
      const { parseMonitor } = await import('../config/monitor-load.js')
      const { scanOptions } = await import('../monitor/starter.js')
      const monitor = parseMonitor({ value: scanOptions(flags), where: () => 'scan' }, process.cwd())
      await monitorOnce('scan', monitor, flags)
    })
}
