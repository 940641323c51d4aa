import { defineConfig } from 'vitest/config'
import { cdc } from '../../dist/vitest/plugin.js'
import { chosen } from './catalog.js'

export default defineConfig({
  root: import.meta.dirname,
  plugins: [cdc({ ...chosen(process.env.FAULTS).options, reports: { dir: '../../reports' } })],
  test: { maxConcurrency: 30, testTimeout: 900_000 },
})
