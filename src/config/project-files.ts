import { readdirSync } from 'node:fs'
import { join } from 'node:path'

/** What package managers and builds make. `db/structure.sql` below one of them is a copy, or not the project's. */
const generated =
  /^(\..*|node_modules|bower_components|vendor|venv|site-packages|__pycache__|deps|_build|build|dist|out|target|obj|coverage|tmp)$/

/** The project's own files, down to `depth` folders below `root`, as sorted relative paths. Links to folders are not followed. */
export function projectFiles(root: string, depth: number, below = ''): string[] {
  return entriesOf(join(root, below))
    .flatMap((entry) => {
      const path = join(below, entry.name)
      if (!entry.isDirectory()) return [path]
      return depth > 0 && !generated.test(entry.name) ? projectFiles(root, depth - 1, path) : []
    })
    .sort()
}

function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    // Such as the data folder of a database's container, which belongs to another user.
    return []
  }
}
