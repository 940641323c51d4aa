// Joins the command line's modules into fewer files, as loading them one by one is much of a small diff.
import { build } from 'rolldown'

await build({
  input: 'src/cli/main.ts',
  platform: 'node',
  external: /^[^./]/,
  // At this depth the package's own files are where config/package-files.ts looks for them.
  output: { dir: 'dist/cli', cleanDir: true },
})
