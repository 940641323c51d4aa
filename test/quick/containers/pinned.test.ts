// The Dockerfile and the compose file repeat what the code describes. These tests keep them equal.
import { getProperties } from 'properties-file'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { pinnedVersions, pipelineFile } from '../../../src/config/package-files.js'
import { markerPrefix } from '../../../src/pipeline/debezium/settings.js'
import { kafkaVariables } from '../../../src/stack/containers/modules.js'
import { jarRecipe, programRecipe, publicImages } from '../../../src/stack/containers/recipes.js'
import { containerSite } from '../../../src/stack/containers/site.js'
import { makePlan } from '../../../src/stack/make-plan.js'
import { describeServices } from '../../../src/stack/services/all.js'

const prefix = JSON.parse(pipelineFile('connector.json')).config['topic.prefix']
const plan = await makePlan({}, '/project', { parts: ['kafka', 'connect'], topicPrefix: prefix })
const site = containerSite({ addressOf: () => '' }, () => plan)
const services = await describeServices(site, plan, { postgres: 'pg-secret', minio: 's3-secret' })
const described = Object.fromEntries(services.map((service) => [service.name, service]))
const compose = parse(pipelineFile('docker-compose.yml'), { merge: true }).services

const defaultsIn = (file) =>
  [...pipelineFile(file).matchAll(/^ARG (\w+)=(.*)$/gm)].map(([, name, value]) => `${name}=${value}`)
const pairs = (args) => Object.entries(args).map((pair) => pair.join('='))

test("the Dockerfiles' defaults are versions.json and the runtime's base images", () => {
  expect(new Set(defaultsIn('Dockerfile'))).toEqual(new Set(pairs(programRecipe('spark', plan).args)))
  expect(defaultsIn('Dockerfile')).toContain(`HUDI_VERSION=${pinnedVersions.hudi}`)
  expect(defaultsIn('jar.Dockerfile')).toEqual([`MAVEN_IMAGE=${publicImages(plan).maven}`])
})

test('`versions` and `images` reach the builds and the official images', async () => {
  const versions = { hudi: '0.15.0', kafka: '3.9.1', postgres: '16.4' }
  const images = { base: 'mirror/micromamba:2', maven: 'mirror/maven:3' }
  const chosen = await makePlan({ versions, images }, '/project', {
    parts: ['kafka', 'connect'],
    topicPrefix: prefix,
  })
  expect(programRecipe('spark', chosen).args).toMatchObject({
    HUDI_VERSION: '0.15.0',
    KAFKA_VERSION: '3.9.1',
    BASE_IMAGE: images.base,
    MAVEN_IMAGE: images.maven,
  })
  expect(jarRecipe('a.b:c:1', chosen).args.MAVEN_IMAGE).toBe(images.maven)
  expect(publicImages(chosen)).toMatchObject({
    postgres: 'postgres:16.4',
    kafka: 'confluentinc/cp-kafka:7.9.1',
  })
})

test('the compose file has the same official images, and publishes on loopback only', () => {
  expect(compose.postgres.image).toBe(`\${CDC_POSTGRES_IMAGE:-${publicImages(plan).postgres}}`)
  expect(compose.kafka.image).toBe(`\${CDC_KAFKA_IMAGE:-${publicImages(plan).kafka}}`)
  const ports = Object.values(compose).flatMap((service) => service.ports ?? [])
  expect(ports).toEqual(Array(4).fill(expect.stringMatching(/^127\.0\.0\.1:/)))
})

test("the compose file's settings are those of the described services", () => {
  const postgres = [...compose.postgres.command.matchAll(/-c (\S+)/g)].map(([, pair]) => pair)
  expect(pairs(described.postgres.settings)).toEqual(expect.arrayContaining(postgres))
  expect(postgres).toContain('wal_level=logical')

  const { KAFKA_JVM_PERFORMANCE_OPTS: _, ...kafka } = kafkaVariables(described.kafka.settings)
  expect(pairs(compose.kafka.environment)).toEqual(expect.arrayContaining(pairs(kafka)))

  for (const [service, file] of Object.entries({ connect: 'worker.properties', writer: 'spark.conf' })) {
    const settings = getProperties(pipelineFile(`compose/${file}`))
    expect(getProperties(described[service].files[file])).toMatchObject(settings)
  }

  const { AWS_SECRET_ACCESS_KEY: __, ...writer } = compose.writer.environment
  expect(pairs(described.writer.env)).toEqual(expect.arrayContaining(pairs(writer)))
  expect(pipelineFile('compose/register.py')).toContain(`"message.prefix.exclude.list": "${markerPrefix}"`)
})
