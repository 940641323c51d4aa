import querystring from 'node:querystring'

/** A partition folder's value, whose special characters Hive and Spark write as `%2F`. */
export function partitionValue(text: string, escaped = true): string | null {
  if (text === '__HIVE_DEFAULT_PARTITION__') return null
  return escaped ? querystring.unescape(text) : text
}
