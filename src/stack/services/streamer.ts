import { basename } from 'node:path'
import type { Settings, Versions } from '../../config/options.js'
import { builtStreamer, streamerVersions } from '../maven.js'
import { readdressed } from '../readdress.js'
import type { Service, Site } from '../service.js'
import type { StreamerJob } from '../streamer-job.js'
import { expand, expandSettings, type StackAddresses } from './endpoints.js'
import { type SparkJob, sparkService } from './spark.js'

const isBundle = (jar: string): boolean => /hudi-utilities(-slim)?-bundle/.test(basename(jar))

/** The jar with the Streamer in it, then those that it needs. */
function streamerJars(given: string[], { hudi, spark }: Versions): string[] {
  const bundle = given.find(isBundle)
  if (bundle) return [bundle]
  if (hudi !== streamerVersions.hudi) return [`org.apache.hudi:hudi-utilities-slim-bundle_2.12:${hudi}`]
  return [builtStreamer, `org.apache.spark:spark-streaming-kafka-0-10_2.12:${spark}`]
}

export function streamerService(
  site: Site,
  versions: Versions,
  inside: StackAddresses,
  job: Omit<SparkJob, 'application'> & { streamer: StreamerJob; class?: string; variables: Settings },
): Service {
  const { streamer, variables } = job
  const own = streamerJars(job.jars, versions)
  const properties = {
    ...readdressed(expandSettings(streamer.properties, variables), inside),
    'bootstrap.servers': inside.kafka,
    // Each would listen on every interface, or report to the user's real systems.
    'hoodie.embed.timeline.server': 'false',
    'hoodie.metrics.on': 'false',
    'hoodie.write.commit.callback.on': 'false',
  }
  const application = [
    ...['--class', job.class ?? 'org.apache.hudi.utilities.streamer.HoodieStreamer', site.jar(own[0] ?? '')],
    ...['--props', `file://${site.folder(job.name)}/streamer.properties`],
    ...['--target-base-path', streamer.target.replace(/^s3:/, 's3a:')],
    ...streamer.args.map((word) => expand(word, variables)),
    ...(streamer.continuous ? ['--continuous'] : []),
  ]
  const jars = [...new Set([...job.jars, ...own])]
  const service = sparkService(site, versions, inside, { ...job, jars, application })
  const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`)
  return { ...service, files: { ...service.files, 'streamer.properties': lines.join('') } }
}
