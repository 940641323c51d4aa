// `node prebuild.js STAND_INS`: builds everything that needs the network, for .ci/containers.
// Our own images stay untagged, so that the tests build them again, from the engine's cache of layers.
import { execaSync } from 'execa'
import { pinnedVersions, pipelineFolder } from '../../dist/config/package-files.js'
import { jarRecipe, programRecipe, publicImages } from '../../dist/stack/containers/recipes.js'
import { builtStreamer, streamerVersions } from '../../dist/stack/maven.js'

const pinned = { versions: pinnedVersions, images: {} }

function build(folder, { label, dockerfile = 'Dockerfile', target, args, tag }) {
  console.log(`building ${label}`)
  const options = [
    ...Object.entries(args).map(([name, value]) => `--build-arg=${name}=${value}`),
    ...(target ? [`--target=${target}`] : []),
    ...(tag ? [`--tag=${tag}`] : []),
  ]
  execaSync('docker', ['build', '--network=host', '--force-rm', `--file=${dockerfile}`, ...options, '.'], {
    cwd: folder,
    stdio: 'inherit',
  })
}

const { base, maven, postgres, kafka } = publicImages(pinned)
for (const [target, tag] of Object.entries({ micromamba: base, maven, postgres, kafka })) {
  const args = { POSTGRES_VERSION: pinnedVersions.postgres, KAFKA_VERSION: pinnedVersions.kafka }
  build(process.argv[2], { label: `a stand-in for ${tag}`, target, tag, args })
}

build(pipelineFolder, programRecipe('spark', pinned))
build(
  pipelineFolder,
  programRecipe('spark', { ...pinned, versions: { ...pinnedVersions, ...streamerVersions } }),
)

const jars = [
  builtStreamer,
  `org.apache.spark:spark-streaming-kafka-0-10_2.12:${streamerVersions.spark}`,
  'org.apache.commons:commons-csv:1.10.0',
]
for (const jar of jars) build(pipelineFolder, jarRecipe(jar, pinned))
