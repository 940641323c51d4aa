/** Quoting that Postgres (with standard strings) and DuckDB share. */
export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`
}

/** What a name or a text in `quote`s stands for. One without them is returned as it is. */
export function unquote(written: string, quote = '"'): string {
  return written.startsWith(quote) ? written.slice(1, -1).replaceAll(quote + quote, quote) : written
}
