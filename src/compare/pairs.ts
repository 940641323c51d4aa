import type { ColumnOptions } from '../model/comparison.js'
import { CdcError } from '../model/errors.js'
import type { Finding } from '../model/results.js'
import { type Column, type ColumnType, leafType } from '../model/schema.js'
import type { Snapshot } from '../stores/store.js'
import type { Decimal } from '../values/decimals.js'
import { codecs, sentAsText } from '../values/encodings.js'
import { quantityKinds } from '../values/quantities.js'
import { isLenient, keepOffsets, parseTolerance, type ValueRules } from '../values/rules.js'
import { canHold, declarationFor } from './can-hold.js'
import { type BySide, bySide, type FieldPair, type StoredColumn } from './fields.js'
import type { PlannedColumn } from './plan.js'
import { renamedForms } from './renames.js'

export type Snapshots = BySide<Snapshot>

/** A column that both sides have. */
export type Matched = Pick<PlannedColumn, 'name' | 'options'> & BySide<Column>

/** Gives each side's stored column the rules by which it is compared. */
export function fieldPair(snapshots: Snapshots, column: Matched, stored: BySide<StoredColumn>): FieldPair {
  const rules = rulesOf(snapshots, column)
  const fields = bySide((side) => ({ ...stored[side], rules: rules[side] }))
  return { name: column.name, ...fields, tolerance: rules.tolerance }
}

/** The rules for each side's values. Both have the same type, which decides what is equal. */
export function rulesOf(
  snapshots: Snapshots,
  { source, target, options }: Matched,
): BySide<ValueRules> & { tolerance?: Decimal } {
  const { encoding, precision } = options
  const reversed =
    isReversed(snapshots, source, target, options) ||
    (source.untyped && adoptsTargetType(source, target, options))
  const type = reversed ? target.type : source.untyped ? typeForEncoding(source.type, options) : source.type
  const rules = { type, encoding, precision, keepsOffset: keepOffsets(source.type, target.type) }
  const encoded = encoding !== undefined
  return {
    source: { ...rules, encoded: encoded && reversed },
    target: { ...rules, encoded: encoded && !reversed },
    tolerance: checkDeclared(source.name, type, options),
  }
}

/** The source is a lake and the target a database, whose type still decides what is equal. */
function isReversed(snapshots: Snapshots, source: Column, target: Column, options: ColumnOptions): boolean {
  const fromLake = snapshots.source.representation === 'typed' && snapshots.target.representation !== 'typed'
  return fromLake && !source.untyped && !target.untyped && canHold(target.type, source.type, options)
}

/** An untyped column takes the target's type, unless that is only a container, such as text for a timestamp. */
function adoptsTargetType({ type }: Column, target: Column, { encoding }: ColumnOptions): boolean {
  const other = leafType(target.type).kind
  if (encoding)
    return codecs[encoding].sourceKinds.includes(other) && !codecs[encoding].targetKinds.includes(other)
  const isRich = ['date', 'time', 'timestamp', 'json', 'array'].includes(type.kind)
  return !isRich || (target.type.kind !== 'text' && target.type.kind !== 'integer')
}

function typeForEncoding(type: ColumnType, { encoding }: ColumnOptions): ColumnType {
  if (!encoding) return type.kind === 'timestamp' ? { ...type, precision: 6, zoned: false } : type
  const [kind] = codecs[encoding].sourceKinds
  if (codecs[encoding].sourceKinds.includes(leafType(type).kind)) return type
  if (kind === 'timestamp') return { kind, precision: 9, zoned: false }
  return kind === 'date' || kind === 'binary' || kind === 'decimal' || kind === 'interval' ? { kind } : type
}

/** Refuses what makes no sense for the type, and returns the tolerance. */
function checkDeclared(name: string, type: ColumnType, options: ColumnOptions): Decimal | undefined {
  const { kind } = leafType(type)
  const { encoding, precision, tolerance } = options
  if (encoding && !codecs[encoding].sourceKinds.includes(kind)) {
    const kinds = codecs[encoding].sourceKinds.filter((one) => !sentAsText.includes(one)).join(' and ')
    throw new CdcError(`The encoding '${encoding}' is for ${kinds} columns, and '${name}' is ${kind}.`)
  }
  if (isLenient(options) && !quantityKinds.includes(kind)) {
    const option = precision === undefined ? 'tolerance' : 'precision'
    throw new CdcError(
      `'${option}' is for numbers and times, and '${name}' is ${kind}. Use 'transform' instead.`,
    )
  }
  if (tolerance === undefined) return undefined
  const parsed = parseTolerance(tolerance)
  if (parsed) return parsed
  throw new CdcError(
    `The tolerance of '${name}' is '${tolerance}'. Give a number that is not negative, such as 0.01; for times, in seconds.`,
  )
}

/** A finding if the target lacks the column, or has it in a type that is too narrow. */
export function schemaFinding(snapshots: Snapshots, column: PlannedColumn): Finding | undefined {
  const { name, source, target, targetName, options } = column
  const columns = [{ name, source: source?.nativeType ?? null, target: target?.nativeType ?? null }]
  const finding = { key: null, cause: 'unexplained', columns }
  if (!target) {
    const names = snapshots.target.schema.columns.map((other) => other.name)
    const alike = names.find((other) => other.toLowerCase() === targetName.toLowerCase())
    const forms = renamedForms(targetName, names)
    const hint = alike
      ? ` It has '${alike}': set 'ignoreCase' if that is meant.`
      : forms.length > 0
        ? ` It has '${forms.join("' and '")}', but the names do not say which column is which: set this one's 'target'.`
        : ''
    return { kind: 'missing_column', ...finding, detail: `The target has no column '${targetName}'.${hint}` }
  }
  if (!source || options.transform || options.masked) return undefined
  // This refuses options that make no sense for the type.
  rulesOf(snapshots, { name, source, target, options })
  if (source.untyped || target.untyped || isReversed(snapshots, source, target, options)) return undefined
  if (canHold(source.type, target.type, options)) return undefined
  const declaration = declarationFor(source.type, target.type)
  const hint = declaration ? ` If that is meant, declare ${declaration}.` : ''
  const detail = `${target.nativeType} cannot hold every value of ${source.nativeType}.${hint}`
  return { kind: 'column_type', ...finding, detail }
}
