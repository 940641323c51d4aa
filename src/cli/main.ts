#!/usr/bin/env node
import { Command, CommanderError } from 'commander'
import { packageVersion } from '../config/package-files.js'
import { describeError } from '../model/errors.js'
import { exitAfterOutput, exitWhenOutputCloses, note, print, printError } from '../report/output.js'
import { showProgress } from '../report/progress.js'
import { learnSecrets } from '../report/secrets.js'
import { addCat } from './cat.js'
import { addCheck } from './check.js'
import { addDiff } from './diff.js'
import { addDoctor } from './doctor.js'
import { addDown } from './down.js'
import { addFuzz } from './fuzz.js'
import { addInit } from './init.js'
import { addLogs } from './logs.js'
import { addPsql } from './psql.js'
import { addScan } from './scan.js'
import { addSetup } from './setup.js'
import { addStatus } from './status.js'
import { addUp } from './up.js'
import { addValidate } from './validate.js'

const program = new Command('vitest-cdc')
  .description('Proves a change-data-capture pipeline right, or shows where it went wrong.')
  .version(packageVersion)
  .addHelpText('after', '\nExit codes: 0 all ok, 1 warnings only, 2 anything else.')
  .configureOutput({
    writeOut: (text) => print(text.trimEnd()),
    writeErr: (text) => printError(text.trimEnd()),
  })
  .exitOverride()

const testing = [addSetup, addValidate, addFuzz, addDoctor, addDiff, addCat]
const monitoring = [addScan, addInit, addCheck]
const warmStack = [addUp, addDown, addStatus, addLogs, addPsql]
for (const add of [...testing, ...monitoring, ...warmStack]) add(program)

for (const argument of process.argv.slice(2)) learnSecrets(argument)
exitWhenOutputCloses()
process.on('uncaughtException', (error) => {
  report(error)
  process.exit()
})

function report(error: unknown): void {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2
  if (!(error instanceof CommanderError)) note(describeError(error))
}

const stopProgress = showProgress()
await program.parseAsync().catch(report).finally(stopProgress)
exitAfterOutput()
