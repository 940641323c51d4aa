import type { ColumnOptions } from '../model/comparison.js'
import { CdcError } from '../model/errors.js'
import type { Finding } from '../model/results.js'
import { type Column, type ColumnType, leafType } from '../model/schema.js'
import type { Snapshot } from '../stores/store.js'
import { type Decimal, parseDecimal } from '../values/decimals.js'
import { codecs } from '../values/encodings.js'
import { quantityKinds } from '../values/quantities.js'
import type { ValueRules } from '../values/reading.js'
import { canHold, declarationFor } from './can-hold.js'
import type { PlannedColumn } from './plan.js'
import { renamedForms } from './renames.js'

export type Snapshots = Record<'source' | 'target', Snapshot>

/** How each side's values are read. The type in both is the one that decides what is equal. */
export function readingsOf(
  snapshots: Snapshots,
  source: Column,
  target: Column,
  options: ColumnOptions,
): { source: ValueRules; target: ValueRules; tolerance?: Decimal } {
  const { encoding, precision } = options
  const reversed =
    isReversed(snapshots, source, target, options) || (source.untyped && yields(source, target, options))
  const type = reversed ? target.type : source.untyped ? typeForEncoding(source.type, options) : source.type
  const keepsOffset = [source, target].every((column) => leafType(column.type).kind === 'time')
  const reading = { type, encoding, precision, keepsOffset }
  const encoded = encoding !== undefined
  return {
    source: { ...reading, encoded: encoded && reversed },
    target: { ...reading, encoded: encoded && !reversed },
    tolerance: checkDeclared(source.name, type, options),
  }
}

/** A lake's copy stands on the source's side, and Postgres's type is still the one that says what its values mean. */
function isReversed(snapshots: Snapshots, source: Column, target: Column, options: ColumnOptions): boolean {
  const fromLake = snapshots.source.representation === 'typed' && snapshots.target.representation !== 'typed'
  return fromLake && !source.untyped && !target.untyped && canHold(target.type, source.type, options)
}

/** An untyped column takes the other's type, unless that only carries values such as its own. */
function yields({ type }: Column, target: Column, { encoding }: ColumnOptions): boolean {
  const other = leafType(target.type).kind
  if (encoding) return codecs[encoding].spells.includes(other) && !codecs[encoding].carriers.includes(other)
  const isRich = ['date', 'time', 'timestamp', 'json', 'array'].includes(type.kind)
  return !isRich || (target.type.kind !== 'text' && target.type.kind !== 'integer')
}

function typeForEncoding(type: ColumnType, { encoding }: ColumnOptions): ColumnType {
  if (!encoding) return type.kind === 'timestamp' ? { ...type, precision: 6, zoned: false } : type
  const [kind] = codecs[encoding].spells
  if (codecs[encoding].spells.includes(leafType(type).kind)) return type
  if (kind === 'timestamp') return { kind, precision: 9, zoned: false }
  return kind === 'date' || kind === 'binary' || kind === 'decimal' || kind === 'interval' ? { kind } : type
}

/** Refuses what makes no sense for the type, and returns the tolerance. */
function checkDeclared(name: string, type: ColumnType, options: ColumnOptions): Decimal | undefined {
  const { kind } = leafType(type)
  const { encoding, precision, tolerance } = options
  if (encoding && !codecs[encoding].spells.includes(kind)) {
    const kinds = codecs[encoding].spells.join(' and ')
    throw new CdcError(`The encoding '${encoding}' is for ${kinds} columns, and '${name}' is ${kind}.`)
  }
  if ((precision ?? tolerance) !== undefined && !quantityKinds.includes(kind)) {
    const option = precision === undefined ? 'tolerance' : 'precision'
    throw new CdcError(
      `'${option}' is for numbers and times, and '${name}' is ${kind}. Use 'transform' instead.`,
    )
  }
  if (tolerance === undefined) return undefined
  const parsed = parseDecimal(String(tolerance).trim())
  if (parsed && parsed.units >= 0n) return parsed
  throw new CdcError(
    `The tolerance of '${name}' is '${tolerance}'. Give a number that is not negative, such as 0.01; for times, in seconds.`,
  )
}

/** What is wrong with the column's place in the target, if anything. */
export function schemaFinding(snapshots: Snapshots, column: PlannedColumn): Finding | undefined {
  const { name, source, target, targetName, options } = column
  const columns = [{ name, source: source?.nativeType ?? null, target: target?.nativeType ?? null }]
  const finding = { key: null, cause: 'unexplained', columns }
  if (!target) {
    const alike = snapshots.target.schema.columns.find(
      (other) => other.name.toLowerCase() === targetName.toLowerCase(),
    )
    const forms = renamedForms(
      targetName,
      snapshots.target.schema.columns.map((other) => other.name),
    )
    const hint = alike
      ? ` It has '${alike.name}': set 'ignoreCase' if that is meant.`
      : forms.length > 0
        ? ` It has '${forms.join("' and '")}', but the names do not say which column is which: set this one's 'target'.`
        : ''
    return { kind: 'missing_column', ...finding, detail: `The target has no column '${targetName}'.${hint}` }
  }
  if (!source || options.transform || options.masked) return undefined
  readingsOf(snapshots, source, target, options)
  if (source.untyped || target.untyped || isReversed(snapshots, source, target, options)) return undefined
  if (canHold(source.type, target.type, options)) return undefined
  const declaration = declarationFor(source.type, target.type)
  const hint = declaration ? ` If that is meant, declare ${declaration}.` : ''
  const detail = `${target.nativeType} cannot hold every value of ${source.nativeType}.${hint}`
  return { kind: 'column_type', ...finding, detail }
}
