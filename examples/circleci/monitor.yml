# Copy to .circleci/config.yml of a project that has vitest-cdc and ../monitoring/cdcanary.yml.
# Put that file's variables, and the AWS ones, in a context named cdc-monitor.
version: 2.1

jobs:
  monitor:
    docker:
      - image: cimg/node:22.12
    steps:
      - checkout
      - run: npm ci
      # A cache cannot be replaced, so each run saves a new one, and this finds the latest by its prefix.
      - restore_cache:
          keys:
            - cdc-state-
      - run:
          name: Check
          command: npx vitest-cdc check --state .cdc-state/state.json --report reports
          no_output_timeout: 30m
      # After a failure above all: that is when the state holds an incident.
      - save_cache:
          when: always
          key: cdc-state-{{ epoch }}
          paths:
            - .cdc-state
      - store_test_results:
          path: reports
      - store_artifacts:
          path: reports
          destination: monitor-reports

workflows:
  hourly:
    triggers:
      - schedule:
          cron: "17 * * * *"
          filters:
            branches:
              only: [main]
    jobs:
      - monitor:
          context: cdc-monitor
