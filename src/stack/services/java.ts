import type { Settings } from '../../config/options.js'

/** A test run is too short for the optimising compiler or a parallel collector to pay. */
export const quickJvm = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData']

export function propertiesFile(settings: Settings): string {
  const escaped = (text: string): string => text.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')
  return Object.entries(settings)
    .map(([name, value]) => `${escaped(name).replace(/[ :=]/g, '\\$&')}=${escaped(value)}\n`)
    .join('')
}

/** Log4j 2 settings that print warnings, and what else `levels` asks for by logger. */
export function loggingFile(levels: Settings = {}): string {
  const loggers = Object.entries(levels).flatMap(([name, level], index) => [
    [`logger.l${index}.name`, name],
    [`logger.l${index}.level`, level],
  ])
  return propertiesFile({
    'rootLogger.level': 'warn',
    'rootLogger.appenderRef.console.ref': 'console',
    'appender.console.type': 'Console',
    'appender.console.name': 'console',
    'appender.console.layout.type': 'PatternLayout',
    'appender.console.layout.pattern': '%d{HH:mm:ss.SSS} %p %c{1}: %m%n%ex',
    ...Object.fromEntries(loggers),
  })
}
