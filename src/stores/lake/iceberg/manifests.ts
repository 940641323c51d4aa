import { z } from 'zod'
import { readAvroContainer } from '../../../formats/avro/container.js'
import type { Scalar } from '../../../formats/avro/values.js'
import { validated } from './validate.js'

// Format version 1 has no sequence numbers and no delete files.
const storedManifest = z.object({
  manifest_path: z.string(),
  manifest_length: z.bigint(),
  partition_spec_id: z.int(),
  sequence_number: z.bigint().default(0n),
})

const storedEntry = z.object({
  status: z.literal([0, 1, 2]),
  sequence_number: z.bigint().nullish(),
  data_file: z.object({
    content: z.literal([0, 1, 2]).default(0),
    file_path: z.string(),
    file_format: z.string(),
    partition: z.custom<Record<string, Scalar | null>>(
      (value) => typeof value === 'object' && value !== null,
    ),
    equality_ids: z.array(z.coerce.number()).nullish(),
    key_metadata: z.unknown().optional(),
  }),
})

export type Manifest = z.infer<typeof storedManifest>

export interface ManifestEntry {
  content: 'data' | 'position deletes' | 'equality deletes'
  /** As it was written, which is how position deletes name it. */
  uri: string
  format: string
  encrypted: boolean
  /** In the order of the partition spec's fields. */
  partition: (Scalar | null)[]
  /** Undefined where it is the manifest's. */
  sequence?: bigint
  equalityIds: number[]
}

const contents = ['data', 'position deletes', 'equality deletes'] as const
const removed = 2

export function parseManifestList(bytes: Buffer): Manifest[] {
  return readAvroContainer(bytes).map((record) => validated(storedManifest, record))
}

/** The files that a manifest keeps in the table. */
export function parseManifest(bytes: Buffer): ManifestEntry[] {
  return readAvroContainer(bytes).flatMap((record) => {
    const { status, sequence_number, data_file: file } = validated(storedEntry, record)
    if (status === removed) return []
    const content = contents[file.content]
    if (content === 'equality deletes' && !file.equality_ids?.length)
      throw new Error('an equality delete names no columns')
    return {
      content,
      uri: file.file_path,
      format: file.file_format.toUpperCase(),
      encrypted: Boolean(file.key_metadata),
      partition: Object.values(file.partition),
      sequence: sequence_number ?? undefined,
      equalityIds: file.equality_ids ?? [],
    }
  })
}
