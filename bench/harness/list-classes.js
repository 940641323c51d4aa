// Rewrites pipeline/classes from a run of `npm start`. Run it after a change of pipeline/versions.json.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { execaSync } from 'execa'

const marks = {
  kafka: ['kafka/Kafka', 'kafka/tools/StorageTool'],
  connect: ['org/apache/kafka/connect/cli/ConnectStandalone'],
  spark: ['org/apache/spark/SparkContext'],
}

const folder = mkdtempSync(join(tmpdir(), 'vitest-cdc-classes-'))
const env = { CDC_RUNTIME: 'processes', _JAVA_OPTIONS: `-Xshare:off -XX:DumpLoadedClassList=${folder}/%p` }
execaSync('npm', ['start'], { env, stdio: 'inherit' })
const lists = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))
rmSync(folder, { recursive: true })

for (const [program, classes] of Object.entries(marks)) {
  const own = lists.filter((list) => classes.some((name) => list.includes(`\n${name}\n`)))
  // A killed JVM may leave half a line.
  const all = own.flatMap((list) => list.split('\n').slice(0, -1))
  // Java 17 crashes on some archived lambdas.
  const lines = new Set(all.filter((line) => !/^(#|@lambda-proxy)/.test(line)))
  writeFileSync(
    `pipeline/classes/${program}.txt.gz`,
    gzipSync(`${[...lines].sort().join('\n')}\n`, { level: 9 }),
  )
}
