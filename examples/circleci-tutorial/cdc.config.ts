import type { CdcOptions } from 'vitest-cdc/plugin'

export default {
  init: 'schema.sql',
  connector: 'connector.json',
  writer: {
    streamer: 'streamer.properties',
    args: [
      ...['--table-type', 'COPY_ON_WRITE', '--op', 'UPSERT'],
      ...['--target-base-path', 's3a://cdc-bucket/hudi-tables/todos', '--target-table', 'todos'],
      ...['--source-class', 'org.apache.hudi.utilities.sources.JsonKafkaSource'],
      ...['--schemaprovider-class', 'org.apache.hudi.utilities.schema.FilebasedSchemaProvider'],
      ...['--source-ordering-field', 'id'],
      ...['--payload-class', 'org.apache.hudi.common.model.OverwriteWithLatestAvroPayload'],
      ...['--continuous', '--min-sync-interval-seconds', '1'],
    ],
  },
} satisfies CdcOptions
