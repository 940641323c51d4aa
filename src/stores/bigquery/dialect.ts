import { type Dialect, isNumeral } from '../sql/session.js'

/** BigQuery quotes names and texts alike, with backslashes. */
function quoted(text: string, quote: string): string {
  const escaped = text.replace(/[\\'`\p{Cc}]/gu, (character) => {
    return /[\\'`]/.test(character)
      ? `\\${character}`
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  })
  return quote + escaped + quote
}

export const dialect: Dialect = {
  name: (identifier) => quoted(identifier, '`'),
  asText: (sql) => `CAST(${sql} AS STRING)`,
  hash: (sqls) => `FARM_FINGERPRINT(CONCAT(${sqls.map((sql) => `TO_JSON_STRING(${sql})`).join(', ')}))`,
  literal(text, { type, nativeType }) {
    // Without its type, a number with a point would be a float.
    if (type.kind !== 'decimal' && isNumeral(text, type)) return text
    if (type.kind === 'text') return quoted(text, "'")
    if (type.kind === 'binary') return `FROM_HEX(${quoted(text.slice(2), "'")})`
    const plain = nativeType === 'DATETIME' ? text.replace(/Z$/, '') : text
    return `CAST(${quoted(plain, "'")} AS ${nativeType.replace(/\(.*/, '')})`
  },
}
