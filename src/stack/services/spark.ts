import type { Settings, Versions } from '../../config/options.js'
import { type Service, type Site, serviceDefaults } from '../service.js'
import type { StackAddresses } from './endpoints.js'
import { classPathOf, loggingFile, noArchive, propertiesFile, quickJvm } from './java.js'

export interface SparkJob {
  name: string
  /** What follows `spark-submit`'s own options: a class, the script or jar, and its arguments. */
  application: string[]
  conf: Settings
  jars: string[]
  env: Settings
}

const defaults = {
  'spark.serializer': 'org.apache.spark.serializer.KryoSerializer',
  'spark.sql.shuffle.partitions': '1',
  'spark.sql.session.timeZone': 'UTC',
  'spark.driver.memory': '2g',
  'spark.ui.showConsoleProgress': 'false',
  // Hudi 1.2 leaks connections when it reads its metadata table, and would hang at its tenth commit.
  'spark.hadoop.fs.s3a.connection.maximum': '20000',
}

/** A local `spark-submit` with Hudi, Kafka and the stack's MinIO at hand. */
export function sparkService(site: Site, versions: Versions, inside: StackAddresses, job: SparkJob): Service {
  const home = site.folder(job.name)
  // The user's jars must win over ours, and an archive's would come before them.
  const usesArchive = job.jars.length === 0
  const archive = (usesArchive && site.classArchive?.('spark')) || noArchive
  const classPath = [...archive.classPath, ...classPathOf(site, job.jars), `${site.jarFolder('spark')}/*`]
  // These win over the user's, which name their production systems.
  const addresses = {
    'spark.master': 'local[*]',
    'spark.submit.deployMode': 'client',
    'spark.ui.enabled': 'false',
    'spark.driver.host': '127.0.0.1',
    'spark.local.dir': `${home}/scratch`,
    'spark.sql.warehouse.dir': `${home}/warehouse`,
    'spark.sql.streaming.checkpointLocation': site.checkpoint(job.name),
    'spark.driver.extraClassPath': classPath.join(':'),
    'spark.driver.defaultJavaOptions': [
      ...quickJvm,
      ...archive.options.map((option) => `"${option}"`),
      '-Duser.timezone=UTC',
      // Hudi's first update would otherwise spend three seconds on attaching a debugger, to measure objects.
      '-Djol.skipHotspotSAAttach=true',
    ].join(' '),
    'spark.hadoop.fs.s3.impl': 'org.apache.hadoop.fs.s3a.S3AFileSystem',
    'spark.hadoop.fs.s3a.endpoint': inside.s3.endpoint,
    'spark.hadoop.fs.s3a.endpoint.region': inside.s3.region,
    'spark.hadoop.fs.s3a.path.style.access': 'true',
    'spark.hadoop.fs.s3a.buffer.dir': `${home}/scratch`,
    'spark.hadoop.fs.s3a.aws.credentials.provider':
      'com.amazonaws.auth.EnvironmentVariableCredentialsProvider',
  }
  return {
    ...serviceDefaults,
    name: job.name,
    program: 'spark',
    versions: [versions.java, versions.python, versions.spark, versions.hudi],
    command: ['spark-submit', '--properties-file', `${home}/spark.conf`, ...job.application],
    usesArchive,
    env: {
      SPARK_LOCAL_IP: '127.0.0.1',
      SPARK_CONF_DIR: home,
      HUDI_CONF_DIR: home,
      PYTHONUNBUFFERED: '1',
      PYTHONDONTWRITEBYTECODE: '1',
      ...job.env,
    },
    files: {
      'spark.conf': propertiesFile({ ...defaults, ...job.conf, ...addresses }),
      // Hudi's timeline server listens on every interface.
      'hudi-defaults.conf': 'hoodie.embed.timeline.server=false\n',
      'log4j2.properties': loggingFile(),
    },
    jars: job.jars,
  }
}
