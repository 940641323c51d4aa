import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import getPort from 'get-port'
import { onExit } from 'signal-exit'
import { poll } from '../../src/clients/poll.js'
import { signalGroup } from '../../src/stack/processes/runtime.js'
import { quickJvm } from '../../src/stack/services/java.js'
import { awsEnvironment } from './aws.js'
import { scratchFolder } from './services.js'
import { jdbcDriver, sparkHere } from './spark.js'

/** A standalone master and two workers of one core, on loopback. `s3` is the only store that they can reach. */
export async function startCluster(s3, jars = []) {
  const spark = await sparkHere({ jars: [jdbcDriver, ...jars] })
  const folder = scratchFolder()
  const env = {
    ...awsEnvironment(s3),
    ...spark.env,
    SPARK_LOCAL_DIRS: folder,
    SPARK_DAEMON_JAVA_OPTS: quickJvm.join(' '),
  }
  const freePort = () => getPort({ host: '127.0.0.1' })
  const [port, pagePort] = [await freePort(), await freePort()]
  const master = `spark://127.0.0.1:${port}`

  /** In a group of its own, so that a worker's executor dies with it. */
  function daemon(name, ...args) {
    const command = [`org.apache.spark.deploy.${name}`, '--host', '127.0.0.1', ...args.map(String)]
    const options = { env, extendEnv: false, cwd: folder, detached: true, stdio: 'ignore', reject: false }
    const child = execa(join(env.SPARK_HOME, 'bin/spark-class'), command, options)
    async function kill() {
      forget()
      signalGroup(child.pid, 'SIGKILL')
      await child
    }
    const forget = onExit(() => void kill())
    return { kill }
  }
  const state = () =>
    fetch(`http://127.0.0.1:${pagePort}/json/`).then(
      (page) => page.json(),
      () => undefined,
    )
  const until = (isReady) => poll(state, isReady, { deadline: Date.now() + 120_000, every: 200 })

  const daemons = [daemon('master.Master', '--port', port, '--webui-port', pagePort)]
  await until(Boolean)
  for (const name of ['a', 'b']) {
    const room = ['--cores', 1, '--memory', '1g', '--work-dir', join(folder, name)]
    daemons.push(daemon('worker.Worker', ...room, '--webui-port', await freePort(), master))
  }
  async function stop() {
    await Promise.all(daemons.map(({ kill }) => kill()))
    rmSync(folder, { recursive: true, force: true })
  }
  if ((await until((seen) => seen?.aliveworkers === 2))?.aliveworkers !== 2) {
    await stop()
    throw new Error('The Spark cluster did not start.')
  }

  const both = (setting, value) => ['driver', 'executor'].map((role) => [`spark.${role}.${setting}`, value])
  const sparkConf = Object.fromEntries([
    ...both('extraClassPath', spark.classPath.join(':')),
    ...both('extraJavaOptions', quickJvm.join(' ')),
    ['spark.driver.host', '127.0.0.1'],
    ['spark.ui.enabled', 'false'],
    ['spark.sql.shuffle.partitions', '2'],
    // Both workers take part in every job.
    ['spark.cores.max', '2'],
    ['spark.scheduler.minRegisteredResourcesRatio', '1'],
    ['spark.scheduler.maxRegisteredResourcesWaitingTime', '120s'],
  ])
  return { env, options: { engine: 'spark', master, sparkConf }, workers: daemons.slice(1), state, stop }
}
