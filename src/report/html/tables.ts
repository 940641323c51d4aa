import { groupBy } from '../../model/collections.js'
import { stallOf } from '../../model/results.js'
import { counted, shortened } from '../../model/wording.js'
import { type Fold, tableOf } from '../folding.js'
import { groupFindings } from '../groups.js'
import { type Markup, markup } from '../markup.js'
import type { RunResult } from '../run.js'
import { hasPassed, isFault, statusWord } from '../summary.js'
import { checkBody, toneOf } from './checks.js'

/** One row a table, those with a fault first. What did not pass links to its card, by its place in `folds`. */
export function tablesSection(results: RunResult[], folds: Fold[]): Markup | false {
  const places = new Map(folds.flatMap((fold, place) => fold.map((result) => [result, place] as const)))
  const placeOf = (result: RunResult) => places.get(result) ?? folds.length
  const tables = groupBy([...folds.flat(), ...results.filter(hasPassed)], tableOf)

  function row([table, own]: [string, RunResult[]]): Markup {
    const passes = own.filter(hasPassed)
    const linked = new Map(
      own.filter((result) => !hasPassed(result)).map((result) => [placeOf(result), result]),
    )
    const links = [...linked].map(
      ([place, result]) => markup`<div><a href="#fault-${place}">${gist(result)}</a></div>`,
    )
    // A table of which a part was skipped has passed the rest.
    const worst = own.find(isFault) ?? passes[0] ?? own[0]
    const bodies = passes.map((result) => markup`<h3>${result.check}</h3>${checkBody(result)}`)
    return markup`<tr><td>${worst && markup`<span class="badge ${toneOf(worst)}">${statusWord(worst)}</span>`}</td><th scope="row">${table}</th>
<td>${links}${passes.length > 0 && markup`<details><summary>${counted(passes.length, 'check')} passed</summary>${bodies}</details>`}</td></tr>
`
  }

  const faulty = [...tables.values()].filter((own) => own.some(isFault)).length
  return (
    tables.size > 0 &&
    markup`<h2>Tables <span class="quiet">${tables.size - faulty} of ${tables.size} without a fault</span></h2>
<div class="card scroll overview" tabindex="0" role="region" aria-label="Tables"><table>${[...tables].map(row)}</table></div>`
  )
}

function gist(result: RunResult): string {
  const stall = stallOf(result)
  if (stall) return `stalled at ${stall.stage}`
  const causes = groupFindings(result).map(({ count, headline }) => `${count}: ${headline}`)
  const [line = ''] = result.message.split('\n')
  const text = causes.join('; ') || `${result.status === 'skipped' ? 'Skipped: ' : ''}${line}`
  return shortened(text, 160)
}
