import { ignoredWith, type Probes } from '../../checks/data/probes.js'
import { replicated } from '../../checks/replicated.js'
import type { CheckOptions } from '../../config/monitor-checks.js'
import type { Verdict } from '../../model/results.js'
import { keyNames, usualRecheckSeconds } from './sampled-checksum.js'

/** What `diff --live` does. */
export function fullDiff(probes: Probes, options: CheckOptions['full_diff']): Promise<Verdict> {
  const { source, target } = probes
  const { where, recheck_seconds = usualRecheckSeconds } = options
  const key = keyNames(probes, options.key).map((name) => source.column(name).name)
  const ignoreColumns = ignoredWith(probes, options.ignore_columns)
  return replicated({
    name: source.table.name,
    label: '',
    source: source.table,
    target: target.table,
    options: { ...probes.options, key, ignoreColumns, where, live: recheck_seconds > 0 },
    wait: { once: true, timeout: recheck_seconds * 1000 },
  })
}
