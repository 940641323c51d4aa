# Copy to .github/workflows/ of a project that has vitest-cdc and ../monitoring/cdcanary.yml.
name: Monitor the CDC pipeline

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each run starts from the state that the last one saved.
concurrency: cdc-monitor

jobs:
  monitor:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      # A cache cannot be replaced, so each run saves a new one, and this finds the latest by its prefix.
      - uses: actions/cache/restore@v4
        with:
          path: .cdc-state
          key: cdc-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: cdc-state-
      - name: Check
        run: npx vitest-cdc check --state .cdc-state/state.json --report reports
        env:
          SOURCE_HOST: ${{ vars.SOURCE_HOST }}
          SOURCE_PORT: ${{ vars.SOURCE_PORT }}
          SOURCE_DATABASE: ${{ vars.SOURCE_DATABASE }}
          SOURCE_USER: ${{ vars.SOURCE_USER }}
          SOURCE_PASSWORD: ${{ secrets.SOURCE_PASSWORD }}
          LAKE_URL: ${{ vars.LAKE_URL }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          SLACK_WEBHOOK: ${{ secrets.SLACK_WEBHOOK }}
      # After a failure above all: that is when the state holds an incident.
      - uses: actions/cache/save@v4
        if: ${{ always() }}
        with:
          path: .cdc-state
          key: cdc-state-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('reports/*/summary.md') != '' }}
        run: cat reports/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: monitor-reports
          path: reports
