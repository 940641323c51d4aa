import { type LakeFormat, unsupported } from '../format.js'

/** Known only so that it is never taken for plain Parquet, which would bring back its deleted rows. */
export const delta: LakeFormat = {
  recognises: ({ folders }) => folders.includes('_delta_log'),
  open: (store) => async () => {
    throw unsupported(store, 'Delta Lake tables are', 'Hudi, Iceberg and plain Parquet are.')
  },
}
