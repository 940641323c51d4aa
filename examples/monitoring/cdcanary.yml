# yaml-language-server: $schema=node_modules/vitest-cdc/schemas/monitor.json
# Copy to the root of a project that has vitest-cdc. A job that runs it on a schedule is in
# ../github-actions/monitor.yml and ../circleci/monitor.yml.
connections:
  shop:
    type: postgres
    host: env:SOURCE_HOST
    port: env:SOURCE_PORT
    database: env:SOURCE_DATABASE
    user: env:SOURCE_USER
    password: env:SOURCE_PASSWORD
  lake:
    type: lake
    url: env:LAKE_URL # s3://bucket/prefix, with its keys in the standard AWS variables

pairs:
  - name: shop
    source: { connection: shop, schema: public }
    target: { connection: lake, schema: . }
    defaults:
      row_delta: { tolerance_pct: 0.5 }
      freshness: { max_lag_minutes: 30 }
      null_rate: {}
      schema_drift: {}
      sampled_checksum: { sample_size: 500, recheck_seconds: 60 }
      unique: {}
      trend: {}
      slot_health: {}

alerts:
  slack_webhook: env:SLACK_WEBHOOK
