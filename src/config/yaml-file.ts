import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml'
import { CdcError, messageOf } from '../model/errors.js'
import { readTextFile } from './text-file.js'
import type { GivenOptions, OptionPath } from './validate.js'

const quoteIt = 'put the value in quotes'

/** In place of the library's messages that quote the text, which may be a password. */
const reasons: Record<string, string> = {
  TAG_RESOLVE_FAILED: `a value starts with "!": ${quoteIt}`,
  BAD_SCALAR_START: `a value starts with a character that YAML reserves: ${quoteIt}`,
  BAD_DQ_ESCAPE: 'a backslash starts no known escape: use single quotes',
  UNEXPECTED_TOKEN: `unexpected text: check the indentation, or ${quoteIt}`,
  DUPLICATE_KEY: 'this key is given twice',
  MULTIPLE_DOCS: 'a second document starts here: keep one',
}

/** Numbers under the top-level keys in `spelled` that would not print as typed (`1.10`, `007`) stay text. */
export async function readYamlFile(
  path: string,
  what: string,
  spelled: string[] | 'all' = [],
): Promise<GivenOptions> {
  const lineCounter = new LineCounter()
  const text = await readTextFile(path, what)
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true })
  const place = (offset: number) => `${path}:${lineCounter.linePos(offset).line}`

  // Text that is copied from a web page has them, and YAML takes them for letters.
  const hardSpace = text.search(/^[ -]*([\w.]+: ?)?\u00a0/m)
  if (hardSpace >= 0)
    throw new CdcError(`${place(hardSpace)}: this line has a no-break space. Type a plain one.`)
  const [problem] = [...document.errors, ...document.warnings]
  if (problem) {
    const reason = reasons[problem.code] ?? problem.message
    throw new CdcError(`${place(problem.pos[0])}: not valid YAML: ${reason}.`)
  }
  checkAliases(document, place)
  const sections = spelled === 'all' ? [document.contents] : spelled.map((key) => document.get(key, true))
  for (const section of sections.filter(isNode)) {
    visit(section, {
      Scalar(_, scalar) {
        if (typeof scalar.value === 'number' && `${scalar.value}` !== scalar.source)
          scalar.value = scalar.source
      },
    })
  }

  /** The line of the option, or of its nearest parent that the file has. */
  function where(option: OptionPath): string {
    let node: unknown = document.contents
    let offset = document.contents?.range[0] ?? 0
    for (const step of option) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined
      const start = isSeq(node) ? node.items[Number(step)] : pair?.key
      if (!isNode(start)) break
      offset = start.range?.[0] ?? offset
      node = pair ? pair.value : start
    }
    return place(offset)
  }

  try {
    return { value: document.toJS({ maxAliasCount: -1 }) ?? {}, where }
  } catch (error) {
    throw new CdcError(`${path}: not valid YAML: ${messageOf(error)}.`)
  }
}

/** In keys and values, of which a long text counts as several. */
const mostExpanded = 1_000_000

/** The library limits how often an alias is used, which refuses harmless files. The size that they expand to matters. */
function checkAliases(document: Document, place: (offset: number) => string): void {
  /** Undefined while the anchor's own node is being measured. */
  const sizes = new Map<string, number | undefined>()
  let expanded = 0
  function measure(node: unknown): number {
    if (isPair(node)) return measure(node.key) + measure(node.value)
    if (isAlias(node)) {
      const refuse = (reason: string) => new CdcError(`${place(node.range?.[0] ?? 0)}: ${reason}.`)
      if (!sizes.has(node.source))
        throw refuse(`not valid YAML: "*" names no anchor. If it is text, ${quoteIt}`)
      const size = sizes.get(node.source)
      if (size === undefined) throw refuse(`*${node.source} is used inside its own anchor, so it has no end`)
      expanded += size
      if (expanded <= mostExpanded) return size
      throw refuse(
        `the aliases expand to over ${mostExpanded.toLocaleString('en')} values. Nest fewer of them`,
      )
    }
    if (!isNode(node)) return 0
    if (node.anchor) sizes.set(node.anchor, undefined)
    const size = isCollection(node)
      ? (node.items as unknown[]).reduce((sum: number, item) => sum + measure(item), 1)
      : 1 + Math.floor(String(node.source).length / 100)
    if (node.anchor) sizes.set(node.anchor, sizes.get(node.anchor) ?? size)
    return size
  }
  measure(document.contents)
}
