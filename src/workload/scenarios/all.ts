import type { ScenarioName } from '../../config/conformance.js'
import { columnScenarios } from './columns.js'
import { rowScenarios } from './rows.js'
import type { Scenario } from './scenario.js'
import { sessionScenarios } from './sessions.js'

export const scenarios: Record<ScenarioName, Scenario> = {
  ...rowScenarios,
  ...columnScenarios,
  ...sessionScenarios,
}
