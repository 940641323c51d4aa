import { posix } from 'node:path'
import querystring from 'node:querystring'
import type { StoredObject } from '../../clients/object-store.js'
import { parquetName } from '../../formats/files.js'

/** As for Spark and Hive: `_SUCCESS`, `_temporary`, checksums and the like. */
export const isHidden = (name: string) =>
  name.startsWith('.') || (name.startsWith('_') && !name.includes('='))

/** What people keep beside their tables. */
const documentName = /^(readme|license|notice)(\.txt)?$|\.(md|html?|pdf|png|jpe?g|ya?ml|toml|ini|sql|py|sh)$/i

/** Hive gives its files no extension, so a file counts unless it is known to be something else. */
export function mayHoldRows({ path, size }: StoredObject, isFolder: (path: string) => boolean): boolean {
  const name = posix.basename(path)
  if (path.split('/').some(isHidden) || documentName.test(name) || /_\$folder\$$/.test(name)) return false
  // An empty file is a marker, unless it is named as data files are. Then its upload may have failed.
  return size > 0 || (!isFolder(path) && (parquetName.test(name) || /\d/.test(name)))
}

/** A partition folder's value, whose special characters Hive and Spark write as `%2F`. */
export function partitionValue(text: string, escaped = true): string | null {
  if (text === '__HIVE_DEFAULT_PARTITION__') return null
  return escaped ? querystring.unescape(text) : text
}
