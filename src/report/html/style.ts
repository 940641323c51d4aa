import { markup } from '../markup.js'

export const style = markup`
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --text: #1b2027; --quiet: #59626e; --line: #d8dce2; --accent: #1259c3;
  --good: #14632f; --good-tint: #dff5e5; --bad: #a8151f; --bad-tint: #fde5e6;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151a; --card: #1b2027; --text: #e5e9ef; --quiet: #9ca6b4; --line: #363e49; --accent: #7db2ff;
    --good: #7fdc9b; --good-tint: #15331f; --bad: #ff9da1; --bad-tint: #451a1e;
  }
}
* { box-sizing: border-box; }
body { max-width: 68rem; margin: auto; padding: 1.5rem 1rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 1.5rem 0 .5rem; font-size: 1.1rem; }
h3 { margin: 1.25rem 0 .4rem; font-size: 1rem; }
p, pre, dl { margin: .5rem 0; }
a { color: var(--accent); }
code, pre { font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; }
summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
header { padding: 1rem 1.25rem; border-left: 6px solid; border-radius: 8px; }
header p { margin: .25rem 0 0; color: var(--text); }
header code { user-select: all; }
.card { margin: .5rem 0; padding: .6rem 1rem; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.scroll { overflow-x: auto; }
.overview { max-height: 70vh; padding: .2rem .5rem; }
.overview > table > tbody { border: 0; }
.overview > table > tbody > tr + tr { border-top: 1px solid var(--line); }
.overview > table > tbody > tr > :first-child { width: 1%; white-space: nowrap; }
.overview > table > tbody > tr > th { width: 30%; }
.overview summary, .neutral { color: var(--quiet); }
.neutral { background: var(--page); }
:target { border-color: var(--accent); }
.quiet, dt, thead th { color: var(--quiet); font-size: 13px; font-weight: 400; }
.message { white-space: pre-wrap; }
.note { padding: .4rem .75rem; border-left: 3px solid var(--accent); background: var(--page); }
.badge { padding: .1rem .5rem; border-radius: 4px; font-size: 12px; font-weight: 700; }
.metrics { display: flex; flex-wrap: wrap; gap: .25rem 1.75rem; }
dd { margin: 0; font-weight: 600; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .3rem .5rem; text-align: left; vertical-align: top; }
tbody { border-top: 1px solid var(--line); }
.findings { table-layout: fixed; }
.findings thead th:nth-child(-n + 2) { width: 18%; }
.pipeline, .journey { display: flex; flex-wrap: wrap; gap: .5rem 2rem; margin: 0; padding: 0; list-style: none; }
.pipeline li, .journey li { position: relative; border-radius: 8px; }
.pipeline li { flex: 1 1 8rem; padding: .6rem; border: 1px solid var(--line); background: var(--card); text-align: center; font-size: 13px; }
.pipeline b { display: block; font-size: 1rem; }
.pipeline li.bad { border: 2px solid; }
.journey li { padding: .1rem .5rem; font-size: 13px; }
:is(.pipeline, .journey) li:not(:last-child)::after { content: "→" / ""; position: absolute; left: 100%; top: 50%;
  width: 2rem; translate: 0 -50%; color: var(--quiet); text-align: center; }
.delays :is(th, td) { padding-block: 0; vertical-align: middle; white-space: nowrap; }
.delays :is(th, td):nth-child(n + 3) { text-align: right; font-variant-numeric: tabular-nums; }
.plot { width: 60%; min-width: 18rem; }
svg { display: block; width: 100%; height: 2rem; overflow: visible; }
svg text { fill: var(--quiet); font-size: 12px; text-anchor: middle; }
circle { fill: var(--accent); opacity: .45; }
.grid { stroke: var(--line); }
.median { stroke: var(--text); stroke-width: 2; }
@media (max-width: 40rem) {
  .pipeline { flex-direction: column; gap: 1.5rem; }
  .pipeline li { flex-basis: auto; }
  .pipeline li:not(:last-child)::after { content: "↓" / ""; left: 50%; top: 100%; translate: -50% 0; }
  .findings :is(th, td) { padding-inline: .2rem; }
  .findings thead th:nth-child(-n + 2) { width: 22%; }
}
.good, .pipeline .good { color: var(--good); background: var(--good-tint); }
.bad, .pipeline .bad { color: var(--bad); background: var(--bad-tint); }
`
