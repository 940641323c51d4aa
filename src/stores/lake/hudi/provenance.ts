import { textColumn } from '../../../formats/columns.js'
import type { Provenance } from '../../store.js'
import { scanHudi } from './scan.js'
import type { HudiView } from './view.js'

const meta = {
  commit: '_hoodie_commit_time',
  partition: '_hoodie_partition_path',
  recordKey: '_hoodie_record_key',
}

export function provenanceOf(view: HudiView): Provenance {
  const { ordering, partitions } = view.properties
  const schema = {
    ...view.schema,
    columns: [...view.schema.columns, ...Object.values(meta).map((name) => textColumn(name))],
  }
  return {
    ordering,
    partitions,
    columns: meta,
    scan: (workspace, request) => scanHudi(workspace, { ...view, schema }, request),
  }
}
