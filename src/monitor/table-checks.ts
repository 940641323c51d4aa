import { resolve } from 'node:path'
import { acceptedValues } from '../checks/data/accepted-values.js'
import { contract } from '../checks/data/contract.js'
import { notNull } from '../checks/data/not-null.js'
import { nullRate } from '../checks/data/null-rate.js'
import { ignoredWith, type Probes, sharedColumns } from '../checks/data/probes.js'
import { recency } from '../checks/data/recency.js'
import { regression } from '../checks/data/regression.js'
import { relationship } from '../checks/data/relationship.js'
import { unique } from '../checks/data/unique.js'
import { volume } from '../checks/data/volume.js'
import type { Probe } from '../checks/probe.js'
import type { CheckName, CheckOptions } from '../config/monitor-checks.js'
import { sum } from '../model/collections.js'
import type { Side } from '../model/comparison.js'
import type { Verdict } from '../model/results.js'
import { freshness } from './checks/freshness.js'
import { fullDiff } from './checks/full-diff.js'
import { rowDelta } from './checks/row-delta.js'
import { keyNames, sampledChecksum, type Walk } from './checks/sampled-checksum.js'
import { schemaDrift } from './checks/schema-drift.js'
import { trend } from './checks/trend.js'

/** What a check may need beside its two tables. */
export interface TableCheckContext {
  root: string
  updateContracts?: boolean
  walk: Walk
  history: Parameters<typeof trend>[2]
  /** Another table of that side. */
  neighbour(side: Side, name: string): Promise<Probe>
}

export type TableCheckName = Exclude<CheckName, 'slot_health'>

type TableCheck<Name extends TableCheckName> = (
  probes: Probes,
  options: CheckOptions[Name],
  checkContext: TableCheckContext,
) => Promise<Verdict>

const tableChecks: { [Name in TableCheckName]: TableCheck<Name> } = {
  row_delta: rowDelta,
  freshness,
  null_rate: nullRate,
  schema_drift: schemaDrift,
  sampled_checksum: (probes, options, { walk }) => sampledChecksum(probes, options, walk),
  full_diff: fullDiff,
  trend: (probes, options, { history }) => trend(probes[options.side ?? 'target'], options, history),
  unique(probes, { side = 'target', columns }) {
    const { key } = probes[side].schema
    const borrowed = () => sharedColumns(probes, keyNames(probes)).map((column) => column[side].name)
    return unique(probes[side], columns ?? (key.length > 0 ? key : borrowed()))
  },
  not_null: (probes, { side = 'target', columns = [] }) => notNull(probes[side], columns),
  accepted_values: (probes, { side = 'target', columns = {} }) => acceptedValues(probes[side], columns),
  async relationships(probes, { side = 'target', references = [] }, { neighbour }) {
    const verdicts = await Promise.all(
      references.map(async (link) => relationship(probes[side], await neighbour(side, link.table), link)),
    )
    return {
      status: verdicts.every(({ status }) => status === 'ok') ? 'ok' : 'fail',
      message: verdicts.map(({ message }) => message).join('; '),
      metrics: { orphan: sum(verdicts.map(({ metrics }) => Number(metrics?.orphan))) },
      findings: verdicts.flatMap(({ findings = [] }) => findings),
    }
  },
  recency(probes, { side = 'target', column, encoding, max_age_minutes = 0, warn_age_minutes }) {
    const limits = { maxAgeMinutes: max_age_minutes, warnAgeMinutes: warn_age_minutes }
    return recency(probes[side], { column: column === 'auto' ? undefined : column, encoding, ...limits })
  },
  volume: (probes, { side = 'target', min_rows, max_rows, where }) =>
    volume(probes[side], { min: min_rows, max: max_rows, where }),
  contract(probes, { side = 'target', file = '', additions = 'warn' }, { root, updateContracts }) {
    // A table's name must not lead out of the folder.
    const name = probes.source.table.name.replace(/[%/\\]|^\.+$/g, (text) =>
      Buffer.from(text).toString('hex').replace(/../g, '%$&'),
    )
    return contract(probes[side], {
      file: resolve(root, file.split('{table}').join(name)),
      update: updateContracts ? 'all' : 'none',
      howToUpdate: '--update-contracts',
      additions,
    })
  },
  regression_diff(probes, { by, key, where, ignore_columns }) {
    const options = { ...probes.options, by, key, where, ignoreColumns: ignoredWith(probes, ignore_columns) }
    return regression(probes.source.table, probes.target.table, options)
  },
}

export const tableCheck = <Name extends TableCheckName>(name: Name): TableCheck<Name> => tableChecks[name]
