import { expect, onTestFinished, test } from 'vitest'
import { pinnedVersions, pipelineFile } from '../../../src/config/package-files.js'
import { postgresImage } from '../../../src/stack/containers/recipes.js'
import { makePlan } from '../../../src/stack/make-plan.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { startPostgres } from '../../support/services.js'

test('local processes get PostGIS and pgvector, beside contrib', { timeout: 300_000 }, async () => {
  const postgres = await startPostgres(undefined, { postgres: { extensions: ['vector', 'postgis'] } })
  const db = openPostgres(postgres.url)
  onTestFinished(() => db.close().then(postgres.stop))
  for (const name of ['postgis', 'vector', 'hstore', 'citext', 'ltree', 'pgcrypto', 'pg_trgm', 'uuid-ossp']) {
    await db.query(`create extension "${name}"`)
  }
  const moved = "st_transform('SRID=4326;POINT(0 0)'::geometry, 3857)"
  expect(await db.query(`select st_asewkt(${moved}) as point, '[1,2]'::halfvec::text as half`)).toEqual([
    { point: 'SRID=3857;POINT(0 0)', half: '[1,2]' },
  ])
})

test('containers get an image that has the extensions', async () => {
  const imageFor = async (extensions, options = {}) =>
    postgresImage(await makePlan(options, '/project', { parts: [] }, extensions))
  const official = `postgres:${pinnedVersions.postgres}`
  expect(await imageFor(['hstore'])).toBe(official)
  expect(await imageFor(['postgis', 'postgis_topology'])).toBe('postgis/postgis:17-3.5')
  expect(await imageFor(['postgis'], { versions: { postgres: '18.1' } })).toBe('postgis/postgis:18-3.6')
  expect(await imageFor([], { postgres: { extensions: ['vector'] } })).toBe('pgvector/pgvector:pg17')
  expect(await imageFor(['vector', 'postgis'], { images: { postgres: 'mine:1' } })).toBe('mine:1')
  const both = await imageFor(['vector', 'postgis'])
  expect(both.args).toEqual({ POSTGRES_IMAGE: official })
  expect(pipelineFile(both.dockerfile)).toContain(`ARG POSTGRES_IMAGE=${official}\n`)
})
