import { expect, onTestFinished, test } from 'vitest'
import { createProject } from '../support/project.js'

const connector = {
  name: 'shop',
  config: {
    'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
    'plugin.name': 'pgoutput',
    'topic.prefix': 'shop',
    'database.hostname': 'db.invalid',
  },
}

test('the project that setup writes passes, and cat and psql look into its warm stack', async () => {
  const project = createProject({
    'prisma/migrations/20240101000000_init/migration.sql': `
      CREATE TABLE "Order" (id serial PRIMARY KEY, item varchar(40) NOT NULL);
      CREATE SCHEMA billing;
      CREATE TABLE billing.invoices (id int PRIMARY KEY, note varchar(40));
      INSERT INTO billing.invoices VALUES (7, 'paid');`,
    'infra/connector.json': JSON.stringify(connector),
  })
  onTestFinished(project.remove)
  expect((await project.cli(['setup'])).exitCode).toBe(0)
  expect((await project.cli(['cat', 'Order'])).stderr).toContain('start the stack with `vitest-cdc up`')
  expect((await project.cli(['psql'])).stderr).toContain('No stack is up')

  await project.cli(['up'])
  const { exitCode, output, tests } = await project.vitest()
  expect(exitCode, output).toBe(0)
  expect(Object.values(tests).map(({ status }) => status)).toEqual(['passed', 'passed'])

  const psql = (args, options = {}) => project.cli(['psql', ...args], options)
  const count = await psql(['-At', '-c', 'SELECT count(*) FROM "Order"'], { env: { PGSERVICE: 'another' } })
  expect(count.stdout).toBe('15')
  expect((await psql(['-At'], { input: 'SELECT note FROM billing.invoices' })).stdout).toBe('paid')
  expect((await psql(['-c', 'SELECT nothing'])).exitCode).toBe(1)

  const cat = async (name) => (await project.cli(['cat', name])).all
  expect((await cat('public.Order')).split('\n')).toHaveLength(16)
  expect(await cat('billing.invoices')).toMatch(/id\tnote\n.*7\tpaid$/)
  expect(await cat('orders')).toMatch(/The lake has: .*Order/)
  project.write({
    'vitest.config.mts': project
      .read('vitest.config.mts')
      .replace('cdc()', "cdc({ tables: { bills: { target: 'billing.invoices' } } })"),
  })
  expect(await cat('bills')).toMatch(/id\tnote\n.*7\tpaid$/)
})
