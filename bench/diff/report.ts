const line = (cells) => `| ${cells.join(' | ')} |`

export const tableHead = (names) =>
  [['Table', 'Rows', 'Differing', 'Against', ...names], Array(4 + names.length).fill('---')]
    .map(line)
    .join('\n')

function show(result, floor) {
  if (!result) return ''
  if (result.trouble) return result.trouble
  const time = `${result.seconds.toFixed(result.seconds < 10 ? 2 : 1)} s`
  if (result === floor) return time
  const ratio = floor?.seconds && `${(result.seconds / floor.seconds).toFixed(1)}×`
  const notes = [result.engine === 'checksum' && 'checksums', result.all === false && 'misses some']
  return [time, ratio, `${Math.round(result.megabytes)} MB`, ...notes].filter(Boolean).join(', ')
}

export function tableRow({ shape, rows, differing, against, results }, names) {
  const figures = names.map((name) => show(results[name], results.floor))
  return line([shape, rows.toLocaleString('en'), differing, against, ...figures])
}

/** Each target that this run's cells can judge. They are set for ten million orders. */
export function verdicts(cells) {
  const lines = []
  for (const { shape, rows, differing, against, results } of cells.filter(
    ({ shape }) => shape === 'orders',
  )) {
    const judge = (what, value, unit, { most = Infinity, least = 0 }) => {
      if (!Number.isFinite(value)) return
      const outcome = value <= most && value >= least ? 'holds ' : 'MISSED'
      const bound = least ? `at least ${least}` : `at most ${most}`
      lines.push(`${outcome} against ${against}, ${what}: ${Number(value.toFixed(2))}${unit} (${bound})`)
    }
    const seconds = (name) => results[name]?.seconds ?? Number.NaN
    const limits = (what, name, times, megabytes) => {
      judge(what, seconds(name) / seconds('floor'), '× the floor', { most: times })
      judge(what, results[name]?.megabytes, ' MB', { most: megabytes })
    }
    if (rows === 5) judge('five rows', seconds('diff'), ' s', { most: 0.5 })
    if (rows !== 10_000_000) continue
    if (differing === '30%') limits('30% differing', 'diff', 4, 750)
    if (differing !== '100') continue
    limits('exact join', 'exact', 3, 750)
    limits('checksums', 'diff', 1.5, 400)
    const peers = [results.reladiff, results.datacompy].map((peer) =>
      peer?.all ? peer.seconds : peer?.atLeast,
    )
    const fastest = Math.min(...peers.filter(Boolean))
    judge('checksums', fastest / seconds('diff'), '× as fast as the fastest complete peer', { least: 3 })
    judge('monitor', seconds('cdcanary') / seconds('scan'), '× as fast as cdcanary', { least: 2 })
    judge('monitor', results.scan?.megabytes, ' MB', { most: 150 })
    const tenth = cells.find(
      (cell) =>
        cell.shape === shape &&
        cell.rows === rows / 10 &&
        cell.differing === differing &&
        cell.against === against,
    )
    for (const name of ['diff', 'exact'])
      judge(`${name} of ten times the rows`, seconds(name) / tenth?.results[name]?.seconds, '× as long', {
        most: 12,
      })
  }
  return lines
}
