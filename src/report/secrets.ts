import type { Settings } from '../config/options.js'

const mask = '********'
const secretWords = 'password|passwd|pwd|secret|token|credentials?|user\\.info'
const secretName = new RegExp(
  `${secretWords}|jaas|(api|access|private|keystore|ssl)[._-]?key|authorization`,
  'i',
)
const assignment = new RegExp(
  `((?:${secretWords})(?:[._-]?(?:access)?[._-]?key)?"? ?(?:=|(?<="):) ?)("[^"\\n]*"|'[^'\\n]*'|[^\\s&;,]+)`,
  'gi',
)

/** Masks the password of a URL, and the value in the likes of `password=…`. */
export function maskSecrets(text: string): string {
  return text.replace(/(:\/\/[^\s:/@]*:)[^\s/]*@/g, `$1${mask}@`).replace(assignment, `$1${mask}`)
}

export function maskSettings(settings: Settings): Settings {
  return Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [
      name,
      secretName.test(name) ? mask : maskSecrets(value),
    ]),
  )
}
