import { join } from 'node:path'
import { execa } from 'execa'
import which from 'which'
import type { Versions } from '../../config/options.js'
import { pipelineFile, pipelineFolder } from '../../config/package-files.js'
import { CdcError } from '../../model/errors.js'
import { lastLines } from '../logs.js'
import { mavenRecipe } from '../maven.js'
import type { JarProfile, Service } from '../service.js'
import { isCoordinate } from '../service.js'
import { isInstalled, type Package, packageFolder } from './cache.js'

const installers = {
  conda: {
    programs: ['micromamba', 'mamba', 'conda'],
    remedy: 'micromamba, mamba or conda (`brew install micromamba`, or see mamba.readthedocs.io)',
  },
  maven: {
    programs: ['mvn'],
    remedy: 'Maven (`apt-get install maven` or `brew install maven`)',
  },
}

type Installer = keyof typeof installers
type Download = Package & { installer: Installer }

function findInstaller(installer: Installer): string | undefined {
  return installers[installer].programs.find((program) => which.sync(program, { nothrow: true }))
}

/** Names every missing installer at once, and only those that the cache makes necessary. */
export function requireInstallers(packages: Download[]): void {
  const needed = new Set(packages.filter((item) => !isInstalled(item)).map((item) => item.installer))
  const missing = [...needed].filter((installer) => !findInstaller(installer))
  if (missing.length === 0) return
  const remedies = missing.map((installer) => installers[installer].remedy).join(' and ')
  throw new CdcError(`To run the stack as local processes, put on PATH ${remedies}. Or start Docker.`)
}

function installable(label: string, folder: string, installer: Installer, args: string[]): Download {
  const item: Download = {
    label,
    folder,
    installer,
    async install(cancelSignal) {
      requireInstallers([item])
      const program = findInstaller(installer) ?? installer
      const { failed, all = '' } = await execa(program, args, { cancelSignal, all: true, reject: false })
      if (!failed) return
      const remedy = `Check that the version exists and that ${program} reaches its repository.`
      throw new CdcError(`${program} could not install ${label}. ${remedy}\n${lastLines(all, 12)}`)
    },
  }
  return item
}

function conda(...specs: string[]): Download {
  const label = specs.join(' ').replaceAll('=', ' ')
  const folder = packageFolder(label, [specs, process.platform, process.arch])
  const args = ['create', '--yes', '--quiet', '--prefix', folder, '--override-channels', '-c', 'conda-forge']
  return installable(label, folder, 'conda', [...args, ...specs])
}

function maven(label: string, args: string[]): Download {
  const folder = packageFolder(label, [args, pipelineFile('pom.xml')])
  const common = ['--batch-mode', '--quiet', '--file', join(pipelineFolder, 'pom.xml')]
  return installable(label, folder, 'maven', [...common, `-DoutputDirectory=${folder}`, ...args])
}

export function profileJars(profile: JarProfile, versions: Versions): Download {
  const { kafka, debezium, spark, hudi } = versions
  const minor = spark.split('.').slice(0, 2).join('.')
  const [label, ...properties] = {
    kafka: [`kafka ${kafka}`, `-Dkafka.version=${kafka}`],
    debezium: [`debezium ${debezium}`, `-Ddebezium.version=${debezium}`],
    spark: [`hudi ${hudi}`, `-Dhudi.version=${hudi}`, `-Dspark.version=${spark}`, `-Dspark.minor=${minor}`],
  }[profile]
  return maven(label ?? profile, ['-P', profile, ...properties, 'dependency:copy-dependencies'])
}

/** One artifact, without its dependencies. */
export function artifactJar(coordinate: string): Download & { file: string } {
  const { label, args, fileName } = mavenRecipe(coordinate)
  const item = maven(label, args)
  return { ...item, file: join(item.folder, fileName) }
}

/** What a service needs installed, and the environment that finds it. */
export function toolsFor(
  { program, jars, packages: further = [], bin }: Pick<Service, 'program' | 'jars' | 'packages' | 'bin'>,
  versions: Versions,
): { packages: Download[]; env: Record<string, string> } {
  const java = conda(`openjdk=${versions.java}`)
  const spark = conda(`pyspark=${versions.spark}`, `python=${versions.python}`)
  const packages: Download[] = {
    postgres: bin ? [] : [conda(`postgresql=${versions.postgres}`, ...further)],
    minio: [conda(`minio-server=${versions.minio}`)],
    kafka: [java, profileJars('kafka', versions)],
    connect: [java, profileJars('kafka', versions), profileJars('debezium', versions)],
    spark: [java, spark, profileJars('spark', versions)],
    user: [],
  }[program]
  const bins = packages.filter((item) => item.installer === 'conda').map((item) => join(item.folder, 'bin'))
  const env = {
    PATH: [...(bin ? [bin] : bins), process.env.PATH].join(':'),
    ...(packages.includes(java) && { JAVA_HOME: join(java.folder, 'lib/jvm') }),
    ...(packages.includes(spark) && {
      SPARK_HOME: join(spark.folder, `lib/python${versions.python}/site-packages/pyspark`),
      PYSPARK_PYTHON: join(spark.folder, 'bin/python'),
      PYSPARK_DRIVER_PYTHON: join(spark.folder, 'bin/python'),
    }),
  }
  return { packages: [...packages, ...jars.filter(isCoordinate).map(artifactJar)], env }
}
