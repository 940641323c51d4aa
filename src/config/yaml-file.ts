import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml'
import { CdcError } from '../model/errors.js'
import { readTextFile } from './text-file.js'
import type { OptionPath, Source } from './validate.js'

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
): Promise<Source> {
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
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return
      throw new CdcError(
        `${place(alias.range?.[0] ?? 0)}: not valid YAML: "*" names no anchor. If it is text, ${quoteIt}.`,
      )
    },
  })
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

  return { value: document.toJS() ?? {}, where }
}
