import { expect, onTestFinished, test } from 'vitest'
import { createProject } from '../support/project.js'
import { ownFile } from './own-tools.js'

test('a command writer into Postgres is checked without MinIO or Spark', async () => {
  const writer = (table, ...flags) => ({
    name: table,
    tables: [table],
    command: [process.execPath, ownFile('postgres-writer.mjs'), `cdc.public.${table}`, table, ...flags],
    progress: { consumerGroup: table },
  })
  const project = createProject({
    'schema.sql': ['sound', 'lossy']
      .map(
        (table) =>
          `CREATE TABLE ${table} (id int PRIMARY KEY, name text); INSERT INTO ${table} SELECT generate_series(1, 30);`,
      )
      .join('\n'),
    'cdc.config.yaml': JSON.stringify({
      init: 'schema.sql',
      connector: {
        transforms: 'unwrap',
        'transforms.unwrap.type': 'io.debezium.transforms.ExtractNewRecordState',
        'transforms.unwrap.delete.tombstone.handling.mode': 'rewrite',
        'value.converter.schemas.enable': false,
      },
      target: 'postgres',
      writer: [writer('sound'), writer('lossy', '--lose-deletes')],
    }),
  })
  onTestFinished(project.remove)
  const { all } = await project.cli(['validate'])
  const final = project.report().results.filter(({ check }) => check.startsWith('final_state'))
  expect(final, all).toMatchObject([
    { status: 'fail', evidence: 'barrier', message: expect.stringContaining('First wrong hop: lossy') },
    { status: 'ok', evidence: 'barrier' },
  ])
  expect(all).not.toMatch(/minio|spark/i)
  expect(() => project.read('reports/latest/logs/minio.log')).toThrow('ENOENT')
  expect(project.read('reports/latest/logs/target.log')).toContain('ready to accept connections')
})
