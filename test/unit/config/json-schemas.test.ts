// The files in schemas/ are made from the options' own schemas. After a change, `vitest -u` writes them again.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { z } from 'zod'
import { anchorKey, monitorSchema } from '../../../src/config/monitor-options.js'
import { optionsSchema } from '../../../src/config/options.js'
import { packageFolder } from '../../../src/config/package-files.js'
import { example } from '../../../src/monitor/starter.js'

function jsonSchemaOf(schema, takesVariable = () => false) {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    reused: 'ref',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // YAML has no functions.
      if (zodSchema._zod.def.type === 'custom') jsonSchema.not = {}
      if (!(jsonSchema.enum || jsonSchema.format || takesVariable(jsonSchema))) return
      const { description, format, ...own } = jsonSchema
      for (const name of Object.keys(jsonSchema)) delete jsonSchema[name]
      Object.assign(jsonSchema, { description, anyOf: [own, { type: 'string', pattern: '^env:' }] })
    },
  })
}

const schemas = {
  config: { title: 'cdc.config.yaml', ...jsonSchemaOf(optionsSchema) },
  monitor: {
    title: 'The configuration of vitest-cdc check',
    ...jsonSchemaOf(monitorSchema, ({ type }) => type === 'number' || type === 'integer'),
    patternProperties: { [anchorKey.source]: {} },
  },
}
const read = (file) => readFileSync(join(packageFolder, file), 'utf8')
const accepts = (name, yaml) =>
  new Ajv({ strictTypes: false }).validate(JSON.parse(read(`schemas/${name}.json`)), parse(yaml))

test.for(Object.keys(schemas))('schemas/%s.json is up to date, and ships', async (name) => {
  await expect(`${JSON.stringify(schemas[name], null, 2)}\n`).toMatchFileSnapshot(
    join(packageFolder, `schemas/${name}.json`),
  )
  expect(JSON.parse(read('package.json')).files).toContain('schemas')
})

test("an editor accepts the monitor's examples, and marks a slip", () => {
  for (const good of [
    example,
    read('examples/monitoring/cdcanary.yml'),
    example.replace('0.5', 'env:LIMIT'),
  ]) {
    expect(accepts('monitor', good)).toBe(true)
  }
  for (const slip of [
    ['row_delta', 'row_detla'],
    ['tolerance_pct: 0.5', 'tolerance_pct: half'],
    ['type: mysql', 'type: oracle'],
  ]) {
    expect(accepts('monitor', example.replace(...slip)), slip[1]).toBe(false)
  }
})

test('an editor accepts a cdc.config.yaml, and marks a slip', () => {
  expect(
    accepts('config', 'init: [a.sql]\nruntime: env:RUNTIME\ntables: { t: { key: [id], live: true } }'),
  ).toBe(true)
  for (const slip of ['init: 5', 'tables: { t: { keys: [id] } }'])
    expect(accepts('config', slip), slip).toBe(false)
})
