import { defineConfig } from 'vitest/config'
import { cdc } from 'vitest-cdc/plugin'
import tutorial from './connector.json' with { type: 'json' }

const connector = {
  ...tutorial.config,
  // Each of the two would put the column's default in the place of NULL.
  'transforms.unwrap.replace.null.with.default': false,
  'value.converter.replace.null.with.default': false,
}

export default defineConfig({ plugins: [cdc({ init: ['schema.sql', 'mended.sql'], connector })] })
