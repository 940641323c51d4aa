import type { CdcOptions } from '../../config/options.js'
import type { PipelineKind } from './kind.js'

/** Each is loaded only when used, so that one without Kafka starts without its client. */
export async function kindOf(options: CdcOptions, root: string): Promise<PipelineKind> {
  const writers = [options.writer ?? []].flat()
  if (writers.some(({ subscription }) => subscription))
    return (await import('./subscription.js')).subscription(options)
  return (await import('./through-kafka.js')).throughKafka(options, root)
}
