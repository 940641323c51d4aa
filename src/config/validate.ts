import { z } from 'zod'
import { CdcError } from '../model/errors.js'
import { nearest } from './nearest.js'

export type OptionPath = PropertyKey[]

/** Options as a user gave them. */
export interface GivenOptions {
  value: unknown
  /** The file and line, or the call, that holds an option. */
  where(path: OptionPath): string
}

export interface Mistake {
  path: OptionPath
  problem: string
  /** For an unknown key, the known one that it is close to. */
  meant?: string
}

type Issue = z.core.$ZodIssue

/** Checks `source` against `schema`. The error has a line for each mistake, and shows no value. */
export function validate<T>(schema: z.ZodType<T>, source: GivenOptions): T {
  const parsed = schema.safeParse(source.value, { reportInput: true, error: wording })
  if (parsed.success) return parsed.data
  const mistakes = parsed.error.issues.flatMap((issue) => mistakesOf(issue, []))
  throw refusal(source, withoutEchoes(mistakes))
}

/** The same for an argument, which `origin` names in the error. A missing one has no options. */
export function parseWith<T>(schema: z.ZodType<T>, value: unknown = {}, origin = "The matcher's options"): T {
  return validate(schema, { value, where: () => origin })
}

/** Replaces each `env:NAME` with the variable's value. */
export function withEnvironment(source: GivenOptions): GivenOptions {
  const mistakes: Mistake[] = []
  function resolve(value: unknown, path: OptionPath): unknown {
    if (Array.isArray(value)) return value.map((item, index) => resolve(item, [...path, index]))
    if (isPlainObject(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, resolve(item, [...path, key])]),
      )
    }
    const name = typeof value === 'string' ? /^env:\s*(\S+)\s*$/.exec(value)?.[1] : undefined
    if (name === undefined) {
      if (typeof value === 'string' && value.startsWith('env:'))
        mistakes.push({ path, problem: 'expected env:NAME' })
      return value
    }
    if (process.env[name] === undefined) {
      mistakes.push({ path, problem: `the environment variable ${name} is not set` })
    }
    return process.env[name]
  }
  const value = resolve(source.value, [])
  if (mistakes.length > 0) throw refusal(source, mistakes)
  return { ...source, value }
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return z.core.util.isPlainObject(value)
}

export function refusal(source: GivenOptions, mistakes: Mistake[]): CdcError {
  const lines = mistakes.map(({ path, problem }) => {
    return [source.where(path), z.core.toDotPath(path), problem].filter(Boolean).join(': ')
  })
  return new CdcError(lines.map((line) => (line.endsWith('?') ? line : `${line}.`)).join('\n'))
}

const typeNames: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return `expected ${typeNames[issue.expected] ?? issue.expected}`
    case 'invalid_value':
      return `expected ${either(issue.values.map((value) => JSON.stringify(value)))}`
    case 'too_small':
      if (issue.origin !== 'number') return issue.minimum === 1 ? 'must not be empty' : undefined
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`
    case 'invalid_format':
      return issue.format === 'url' ? 'expected a URL, such as "http://localhost:8083"' : undefined
    case 'unrecognized_keys':
      // Only here is the schema at hand, so its keys travel in the message.
      return knownKeys(issue.inst).join(', ')
    default:
      return undefined
  }
}

function knownKeys(schema: unknown): string[] {
  if (schema instanceof z.ZodObject) return Object.keys(schema.shape)
  return schema instanceof z.ZodRecord && schema.keyType instanceof z.ZodEnum
    ? schema.keyType.options.map(String)
    : []
}

function mistakesOf(issue: Issue, parent: OptionPath): Mistake[] {
  const path = [...parent, ...issue.path]
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.keys.map((key) => unknownKey(path, key, issue.message))
    case 'invalid_key':
      return issue.issues.map(({ message }) => ({ path, problem: `not a valid name: ${message}` }))
    case 'invalid_union':
      return issue.errors.length > 0 ? unionMistakes(issue, path) : [{ path, problem: issue.message }]
    case 'invalid_type':
      return [{ path, problem: wrongType(issue.message, issue.input) }]
    default:
      return [{ path, problem: issue.message }]
  }
}

function unknownKey(parent: OptionPath, key: string, known: string): Mistake {
  const meant = nearest(key, known.split(', '))
  const help = meant ? `Did you mean "${meant}"?` : `The options here are ${known}`
  return { path: [...parent, key], problem: `unknown option. ${help}`, meant }
}

/** A misspelt key also leaves the right one missing and its object incomplete, but it is one mistake. */
function withoutEchoes(mistakes: Mistake[]): Mistake[] {
  const echoes = mistakes.flatMap(({ path, meant }) => {
    return meant ? [path.slice(0, -1), path.with(-1, meant)].map(z.core.toDotPath) : []
  })
  return mistakes.filter(({ path }) => !echoes.includes(z.core.toDotPath(path)))
}

/** The mistakes in the branch that the user most likely meant. */
function unionMistakes(union: z.core.$ZodIssueInvalidUnion, path: OptionPath): Mistake[] {
  const isOtherKind = ({ path, code, message }: Issue) => {
    return (
      path.length === 0 &&
      (code === 'invalid_type' || code === 'invalid_value' || message === 'expected a function')
    )
  }
  const branches: Issue[][] = union.errors
  const [meant] = branches
    .filter((issues) => !issues.some(isOtherKind))
    .map((issues) => withoutEchoes(issues.flatMap((issue) => mistakesOf(issue, path))))
    .sort((a, b) => weight(a) - weight(b))
  if (meant) return meant
  const kinds = branches.flat().filter(isOtherKind)
  const expected = either([...new Set(kinds.map(({ message }) => message.replace('expected ', '')))])
  return [{ path, problem: wrongType(`expected ${expected}`, union.input) }]
}

/** A branch that knows the keys, or nearly does, is a better guess than one that does not. */
function weight(mistakes: Mistake[]): number {
  return mistakes.length + mistakes.filter(({ problem }) => problem.includes('The options here')).length
}

function wrongType(expected: string, given: unknown): string {
  if (given === undefined) return `missing: ${expected}`
  if (given === null) return `has no value: ${expected}`
  const kind = Array.isArray(given) ? 'array' : typeof given
  const needsQuotes = expected === 'expected text' && (kind === 'number' || kind === 'boolean')
  return `${expected}, not ${typeNames[kind] ?? `a ${kind}`}${needsQuotes ? '. Put it in quotes' : ''}`
}

function either(choices: string[]): string {
  return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(choices)
}
