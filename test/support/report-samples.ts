export const changed = (id, columns, more) => ({
  kind: 'changed',
  key: { id },
  cause: 'unexplained',
  columns,
  ...more,
})

export function stages(writerMs = 2100) {
  return [
    { stage: 'Postgres', passed: true, detail: '0/1A2B3C8', ms: 3 },
    { stage: 'Debezium', passed: true, detail: '', ms: 41 },
    { stage: 'Kafka', passed: true, detail: 'offset 93', ms: 6 },
    { stage: 'Hudi', passed: true, detail: '', ms: writerMs },
  ]
}

export const passing = {
  check: 'row_count_validation_todos',
  pair: 'todos',
  status: 'ok',
  message: 'Both sides have 5 rows.',
  metrics: { pg_count: 5, s3_count: 5 },
  findings: [],
  evidence: 'barrier',
  stages: stages(1400),
}

const toasted = (id) => {
  const cell = { name: 'note', source: 'Leave at the door', target: '__debezium_unavailable_value' }
  return changed(id, [cell], { cause: 'toast_placeholder' })
}

export const failing = {
  check: 'data_integrity_validation_orders',
  pair: 'orders',
  status: 'fail',
  message: '3 of 1,204 rows differ. The pipeline had caught up, so waiting will not help.',
  metrics: { source_rows: 1204, target_rows: 1205, missing: 0, extra: 1, changed: 2, duplicate: 0 },
  findings: [
    {
      kind: 'extra',
      key: { id: 40 },
      cause: 'unexplained',
      journey: [
        { hop: 'Postgres', ok: true, detail: 'deleted' },
        { hop: 'Kafka', ok: false, detail: 'no delete event' },
      ],
    },
    toasted(17),
    toasted(9_007_199_254_740_993n),
  ],
  evidence: 'barrier',
  stages: stages(),
}

export function run(results, more) {
  return {
    startedAt: new Date('2026-03-01T12:00:00Z'),
    finishedAt: new Date('2026-03-01T12:00:21.5Z'),
    command: 'validate',
    stages: stages().map(({ stage }) => stage),
    results,
    problems: [],
    ...more,
  }
}

/** A run with `text` in every place that a user's data or names can reach. */
export function runWith(text) {
  const finding = changed(text, [{ name: text, source: text, target: `${text}!` }], {
    detail: text,
    journey: [{ hop: text, ok: false, detail: text }],
  })
  const result = {
    ...failing,
    ...{ check: text, pair: text, message: text, test: text, file: text },
    metrics: { [text]: 1 },
    findings: [finding],
    stages: [{ stage: text, passed: true, detail: text, ms: 1 }],
  }
  return run([result], {
    runtime: text,
    versions: { [text]: text },
    connector: { given: { [text]: text }, added: {} },
    problems: [{ message: text, test: text, file: text }],
  })
}

export function ofTable(result, table) {
  const check = result.check.replace(/[^_]+$/, table)
  return { ...result, check, pair: `public.${table} → s3://lake/${table}` }
}

export function lagging(table) {
  const detail = `has committed 0 of 1 records of cdc.public.${table}`
  const stalled = [...stages().slice(0, 3), { stage: 'Hudi', passed: false, detail, ms: 120_000 }]
  const message = `The pipeline is lagging: after 120.0 s, Hudi ${detail}.`
  return ofTable({ ...passing, status: 'lagging', message, metrics: {}, stages: stalled }, table)
}

export const skipped = {
  check: 'change_propagation_validation_settings',
  pair: 'public.settings → s3://lake/settings',
  status: 'skipped',
  message: 'No row can be inserted, as the table holds one at most.',
  metrics: {},
  findings: [],
  evidence: 'polled',
}
