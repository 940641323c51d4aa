import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { pinnedVersions } from '../../src/config/package-files.js'
import { profileJars } from '../../src/stack/processes/packages.js'
import { createProject, vitestConfig } from '../support/project.js'
import { jdk, notPassed, ownFile } from './own-tools.js'

const seeded = (table) => `
  CREATE TABLE ${table} (id int PRIMARY KEY, name text);
  INSERT INTO ${table} SELECT n, 'row ' || n FROM generate_series(1, 12) n;`

const project = createProject({
  'vitest.config.ts': vitestConfig(),
  'schema.sql': `${['orders', 'customers', 'invoices', 'refunds', 'audit'].map(seeded).join('')}
    CREATE TABLE notes (id int PRIMARY KEY, name text);`,
  'connector.json': readFileSync(ownFile('connector.json'), 'utf8'),
  'orders.ddl': 'id INT, name STRING, __deleted STRING',
  'steps.ts': `
    export async function roundTrip({ db, lake, expect }, name) {
      await expect(db.table(name)).toBeReplicatedTo(lake)
      const changes = await db.capture(() => db.query(\`
        INSERT INTO \${name} SELECT n, 'new ' || n FROM generate_series(101, 112) n;
        UPDATE \${name} SET name = 'changed' WHERE id % 2 = 0;
        DELETE FROM \${name} WHERE id % 5 = 0\`))
      await expect(changes).toBePropagatedTo(lake)
      await expect(db.table(name)).toBeReplicatedTo(lake)
    }`,
})

/** `options` and `tests` are source text. */
function describeProject(options, tests = '') {
  project.write({
    'cdc.config.ts': `
      import connector from './connector.json'
      const amended = (settings) => ({ ...connector.config, ...settings })
      const shouted = { columns: { name: { transform: 'upper(name)' } } }
      const parquet = (table, ...args) => ({
        name: table,
        tables: [table],
        command: [process.execPath, ${JSON.stringify(ownFile('parquet-writer.mjs'))}],
        args: ['lake.' + table, '\${CDC_LAKE}/' + table, ...args],
        progress: { consumerGroup: 'lake.' + table + '-writer' },
      })
      export default {
        init: 'schema.sql',
        connector: 'connector.json',
        connectPlugins: ['shout.jar'],
        lake: 's3a://shop-lake/tables',
        writer: parquet('customers'),
        ${options}
      }`,
    'shop.test.ts': `import { test } from 'vitest-cdc'\nimport { roundTrip } from './steps.ts'\n${tests}`,
  })
}

const evidence = () => [...new Set(project.report().results.map((result) => result.evidence))]

async function buildPlugin(edit = (source) => source) {
  project.write({ 'Shout.java': edit(readFileSync(ownFile('Shout.java'), 'utf8')) })
  const classPath = `${profileJars('kafka', pinnedVersions).folder}/*`
  await jdk('javac', ['-proc:none', '-cp', classPath, '-d', 'classes', 'Shout.java'], project.root)
  await jdk('jar', ['cf', 'shout.jar', '-C', 'classes', '.'], project.root)
}

beforeAll(async () => {
  await buildPlugin()
  describeProject('')
  const { exitCode, all } = await project.cli(['up'])
  expect(exitCode, all).toBe(0)
})
afterAll(project.remove)

describe('a connector as it is posted, and a writer for each table', () => {
  let run
  let report
  beforeAll(async () => {
    describeProject(
      `services: { ledger: { command: [process.execPath, ${JSON.stringify(ownFile('ledger.mjs'))}], ready: '/' } },
      writer: [
        parquet('customers'),
        parquet('refunds', '--lose-deletes'),
        { ...parquet('invoices', '--batch'), mode: 'batch', progress: undefined },
        {
          ...parquet('notes', '--tell', '\${CDC_SERVICE_LEDGER}'),
          async progress({ topic, endOffsets, endpoints }) {
            const positions = await (await fetch('http://' + endpoints.services.ledger)).json()
            return Object.entries(endOffsets).every(([part, end]) => BigInt(positions[topic + '/' + part] ?? 0) >= end)
          },
        },
        { name: 'idle', tables: ['orders'], mode: 'batch', command: ['true'], progress: { consumerGroup: 'idle' } },
      ],
      tables: { customers: shouted, refunds: shouted, invoices: shouted, notes: shouted },`,
      `import { createRequire } from 'node:module'
      test('consumer group', ({ db, lake, expect }) => roundTrip({ db, lake, expect }, 'customers'))
      test('batch', ({ db, lake, expect }) => roundTrip({ db, lake, expect }, 'invoices'))
      test('custom stage', ({ db, lake, expect }) => roundTrip({ db, lake, expect }, 'notes'))
      test('lost deletes', ({ db, lake, expect }) => roundTrip({ db, lake, expect }, 'refunds'))
      test('idle', ({ db, lake, expect }) => expect(db.table('orders')).toBeReplicatedTo(lake, { timeout: 2000 }))
      test('left out', ({ db, lake, expect }) => expect(db.table('audit')).toBeReplicatedTo(lake))
      test('new table', ({ db }) => db.createTable({ id: 'int primary key' }))
      test('topics', async ({ pipeline, expect }) => {
        const { Kafka } = createRequire(${JSON.stringify(ownFile('.'))})('kafkajs')
        const admin = new Kafka(pipeline.endpoints.kafka).admin()
        const { topics } = await admin.fetchTopicMetadata().finally(admin.disconnect)
        const visible = topics.filter(({ name }) => !name.startsWith('__'))
        expect(visible.map(({ name, partitions }) => name + ' ' + partitions.length).sort()).toEqual(
          ['customers', 'invoices', 'notes', 'orders', 'refunds'].map((table) => 'lake.' + table + ' 3'))
      })`,
    )
    run = await project.vitest()
    report = project.report()
  })

  test('the right writers pass by the barrier, and no marker reaches a topic that they could read', () => {
    expect(notPassed(run, 8), run.output).toEqual(['lost deletes', 'idle', 'left out', 'new table'])
    expect(evidence()).toEqual(['barrier'])
  })

  test('a writer that loses deletes fails, and one that commits nothing lags', () => {
    expect(run.tests['lost deletes'].message).toMatch(/had caught up[\s\S]*id=10\b/)
    expect(run.tests.idle.message).toMatch(/lagging.*idle has not read lake\.orders: the group idle/)
  })

  test('a table outside the include list is refused at once', () => {
    expect(run.tests['left out'].message).toContain('table.include.list leaves it out')
    expect(run.tests['new table'].message).toMatch(/would ignore the new table.*table\.include\.list/)
  })

  test('the report lists what was given and what was added, without passwords', () => {
    expect(report.connector.given).toMatchObject({ 'database.hostname': 'db.shop.invalid' })
    expect(report.connector.added).toMatchObject({ 'database.hostname': '127.0.0.1' })
    expect(JSON.stringify(report) + run.output).not.toContain('production-secret')
  })
})

test.each([
  { hudi: pinnedVersions.hudi, version: 9, checkpoint: undefined },
  { hudi: '0.15.0', version: 6, checkpoint: 's3a://checkpoints/orders' },
])("a user's Spark script on Hudi $hudi", async ({ hudi, version, checkpoint }) => {
  const target = 's3a://warehouse/raw/orders_v2'
  const writer = {
    spark: ownFile('orders_job.py'),
    args: checkpoint ? [target, checkpoint] : [target],
    tables: ['orders'],
    progress: checkpoint && { sparkCheckpoint: checkpoint },
  }
  describeProject(
    `versions: { hudi: '${hudi}' },
    writer: ${JSON.stringify(writer)},
    tables: { orders: { ...shouted, target: '${target}' } },`,
    `import { openObjectStore } from './node_modules/vitest-cdc/dist/clients/object-store.js'
    test('orders', async ({ db, lake, expect, pipeline }) => {
      await roundTrip({ db, lake, expect }, 'orders')
      const store = openObjectStore('${target}', pipeline.endpoints.s3)
      expect(String(await store.read('.hoodie/hoodie.properties'))).toContain('hoodie.table.version=${version}')
    })`,
  )
  const run = await project.vitest()
  expect(notPassed(run, 1), run.output).toEqual([])
  expect(evidence()).toEqual(['barrier'])
})

test('two Hudi Streamers find their tables and paths in their own settings', async () => {
  const streamer = (table, ...args) => ({
    name: table,
    streamer: 'streamer.properties',
    args: [
      ...['--source-class', 'org.apache.hudi.utilities.sources.JsonKafkaSource'],
      ...['--schemaprovider-class', 'org.apache.hudi.utilities.schema.FilebasedSchemaProvider'],
      ...['--source-ordering-field', 'id', '--target-base-path', `s3a://bronze/${table}_raw`],
      ...['--hoodie-conf', `hoodie.streamer.source.kafka.topic=lake.${table}`, ...args],
    ],
  })
  const text = ['null', 'string']
  const fields = Object.entries({ id: 'int', name: text, __deleted: text }).map(([name, type]) => ({
    name,
    type,
  }))
  project.write({
    'row.avsc': JSON.stringify({ type: 'record', name: 'row', fields }),
    'streamer.properties': [
      'bootstrap.servers=kafka.shop.invalid:9093',
      'security.protocol=SASL_SSL',
      'auto.offset.reset=earliest',
      'hoodie.streamer.schemaprovider.source.schema.file=row.avsc',
      'hoodie.datasource.write.recordkey.field=id',
      'hoodie.metadata.enable=false',
    ].join('\r\n'),
  })
  const continuous = streamer('notes', '--continuous', '--min-sync-interval-seconds', '1')
  describeProject(
    `writer: ${JSON.stringify([continuous, streamer('invoices', '--spark-master', 'yarn')])},
    tables: { notes: shouted, invoices: shouted },`,
    `test('batch', ({ db, lake, expect }) => expect(db.table('invoices')).toBeReplicatedTo(lake))
    test('continuous, from an empty table', ({ db, lake, expect }) => roundTrip({ db, lake, expect }, 'notes'))
    test('replayed', async ({ db, lake, pipeline, expect }) => {
      await pipeline.replay('notes')
      await expect(db.table('notes')).toBeReplicatedTo(lake)
    })`,
  )
  const run = await project.vitest()
  expect(notPassed(run, 3), run.output).toEqual([])
  expect(evidence()).toEqual(['barrier'])
  expect(project.report().results[0].pair).toBe('public.invoices → s3://bronze/invoices_raw')
})

describe('bad options get one message that names the cause', () => {
  test.each([
    ['an unknown key', `conector: 'connector.json'`, /conector: unknown option\. Did you mean "connector"\?/],
    ['a missing file', `writer: { spark: 'job.py' }`, /writer\.spark: \S+job\.py does not exist\./],
    [
      'SQL that fails',
      `init: 'broken.sql'`,
      /init failed\. broken\.sql:2:\n +\| ERROR: +type "txet" does not exist/,
    ],
    [
      'a connector that Connect rejects',
      `connector: amended({ 'snapshot.mode': 'sometimes' })`,
      /Connect rejected the connector cdc:[\s\S]*snapshot\.mode/,
    ],
    [
      'a transform that is not there',
      `connector: amended({ 'transforms.shout.type': 'example.Whisper' })`,
      /Connect rejected the connector cdc:[\s\S]*example\.Whisper[\s\S]*`connectPlugins`/,
    ],
    [
      'a connector that fails',
      `connector: amended({ 'transforms.key.field': 'uuid' })`,
      /The connector cdc has failed:[\s\S]*Unknown field: uuid/,
    ],
    [
      'a publication that init did not make',
      `connector: amended({ 'publication.autocreate.mode': 'disabled' })`,
      /The connector cdc has failed:[\s\S]*Publication autocreation is disabled/,
    ],
    [
      'a writer that exits',
      `writer: { spark: 'shout.jar', class: 'example.Shout$Job', args: ['orders'] }`,
      /writer exited with code 1\. Its log ends:[\s\S]*no such table: orders/,
    ],
    [
      'a batch writer that cannot start',
      `writer: { command: ['no-such-writer'], mode: 'batch' }`,
      /writer could not start \(spawn no-such-writer ENOENT\)/,
    ],
  ])('%s', async (_, options, message) => {
    project.write({ 'broken.sql': 'CREATE TABLE one (id int);\nCREATE TABLE two (name txet);\n' })
    describeProject(options, `test('any', ({ pipeline }) => pipeline.sync())`)
    const { exitCode, all } = await project.startVitest(['run'])
    if (process.env.SHOW) console.log(all)
    expect(all).toMatch(message)
    expect(all.match(new RegExp(message.source.split('[')[0], 'g')), all).toHaveLength(1)
    expect(exitCode).toBe(1)
  })
})

test('on a warm stack, a changed plugin earns no pass from the old one', async () => {
  describeProject(
    'tables: { customers: shouted },',
    `test('customers', async ({ db, lake, pipeline, expect }) => {
      await expect(db.table('customers')).toBeReplicatedTo(lake)
      await pipeline.replay()
      await expect(db.table('customers')).toBeReplicatedTo(lake)
    })`,
  )
  const before = await project.vitest()
  expect(notPassed(before, 1), before.output).toEqual([])

  await buildPlugin((source) => source.replace('toUpperCase', 'toLowerCase'))
  const after = await project.vitest()
  expect(after.tests.customers.message, after.output).toMatch(/had caught up[\s\S]*'ROW 1'.*'row 1'/)
})
