# Copy to .github/workflows/ of a project that has vitest-cdc and a cdc.config file.
name: Validate the CDC pipeline

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  validate-cdc-pipeline:
    # It has Docker, so the stack runs as containers.
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npx vitest-cdc validate
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('reports/*/summary.md') != '' }}
        run: cat reports/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: validation-reports
          path: reports/
