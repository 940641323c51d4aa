import { showDuration, showNumber } from '../../model/wording.js'
import { type Markup, markup } from '../markup.js'
import type { RunResult } from '../run.js'

const maxDots = 100

/** How long the barrier waited at each hop, over all checks: a plot on a log scale, with percentiles. */
export function delaySection(results: RunResult[]): Markup | false {
  // A stage that stalled took as long as the timeout allowed, which says nothing about its delay.
  const stages = results.flatMap(({ stages = [] }) => stages.filter(({ passed }) => passed))
  if (stages.length === 0) return false
  const longest = stages.reduce((most, { ms }) => Math.max(most, ms), 10)
  const decades = Math.ceil(Math.log10(longest))
  const x = (ms: number) => `${(4 + (92 * Math.log10(Math.max(ms, 1))) / decades).toFixed(1)}%`
  const ticks = Array.from({ length: decades + 1 }, (_, power) => 10 ** power)

  function row(hop: string): Markup {
    const delays = stages.flatMap(({ stage, ms }) => (stage === hop ? [ms] : [])).sort((a, b) => a - b)
    const at = (share: number) => delays[Math.ceil(share * delays.length - 1e-9) - 1] ?? 0
    const count = Math.min(delays.length, maxDots)
    const dots = Array.from({ length: count }, (_, index) => at((index + 1) / count))
    return markup`<tr><th scope="row">${hop}</th><td class="plot"><svg aria-hidden="true">
${ticks.map((ms) => markup`<line class="grid" x1="${x(ms)}" x2="${x(ms)}" y2="100%"/>`)}
${dots.map((ms) => markup`<circle cx="${x(ms)}" cy="50%" r="4"/>`)}
<line class="median" x1="${x(at(0.5))}" x2="${x(at(0.5))}" y1="15%" y2="85%"/></svg></td>
${[0.5, 0.95, 0.99, 1].map((share) => markup`<td>${showDuration(at(share))}</td>`)}<td>${showNumber(delays.length)}</td></tr>`
  }

  const labels = ticks.map(
    (ms) => markup`<text x="${x(ms)}" y="70%">${showDuration(ms).replace('.0', '')}</text>`,
  )
  return markup`<h2>Delay per hop</h2>
<div class="card scroll" tabindex="0" role="region" aria-label="Delay per hop"><table class="delays">
<thead><tr><th>Hop</th><td class="plot"><svg aria-hidden="true">${labels}</svg></td><th>p50</th><th>p95</th><th>p99</th><th>Max</th><th>Waits</th></tr></thead>
<tbody>${[...new Set(stages.map(({ stage }) => stage))].map(row)}</tbody></table></div>`
}
