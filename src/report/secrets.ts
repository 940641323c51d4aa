import type { Settings } from '../config/options.js'

const mask = '********'
const secretWords = 'password|passwd|pwd|secret|token|credentials?|signature|user\\.info'
const secretName = new RegExp(
  `${secretWords}|jaas|(api|access|private|keystore|ssl)[._-]?key|authorization`,
  'i',
)
const assigned = `(?:${secretWords})(?:[._-]?(?:access)?[._-]?key)?"? ?(?:=|(?<="):) ?`
const quoted = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|''|[^'\\\n])*'`
// A value ends at white space, as in libpq, or at the separator before the next name, as in a URL's query.
const unquoted = String.raw`(?:\\.|(?![&;,][\w.-]+=|[;,](?:\s|$))\S)+`
const assignment = new RegExp(`(${assigned})(${quoted}|${unquoted})`, 'gi')

// One slash is what a typo, or a path made from a URL, leaves. `host:5432/` and `host: ` begin no password,
// and `user:password@host` is how the help writes an address.
const user = String.raw`\w:\/{1,3}[^\s:/[]{0,200}:(?!password@host[:/]|\s|\d{1,5}(?:[/?\s'",;)]|[.:](?:\s|$)|$))`
// A password that was not percent-encoded may hold any character, so it ends at the last `@` of a word.
const userInfo = new RegExp(String.raw`(${user})(?:(?!:\/\/)[^@\n]){0,200}@(?:(?!:\/\/)\S){0,400}`, 'g')

/** Parts of this process's arguments that hold a password, each with its masked form. */
const known = new Map<string, string>()

/** Notes the password in an address or a flag. Only in a whole argument is it certain where a password ends. */
export function learnSecrets(argument: string): void {
  const setting = new RegExp(`(${assigned})(.+?)(?=[&;\\s][\\w.-]+ ?=|$)`, 'is').exec(argument)
  if (setting) known.set(setting[0], setting[1] + mask)
  const address = argument.replace(/(\/[^/@]*)\?\w+=[^/]*$/, '$1')
  const [, name, password] =
    /\w:\/{1,3}([^\s:/[]*):(.+)@/s.exec(address) ??
    /^['"]?([\w.:-]+?):(?![:/])(.+)@[\w[]/s.exec(address) ??
    []
  if (password) known.set(`${name}:${password}@`, `${name}:${mask}@`)
}

/** Masks the password of a URL, and the value in the likes of `password=…`. */
export function maskSecrets(text: string): string {
  let masked = text
  for (const [secret, shown] of known) masked = masked.replaceAll(secret, () => shown)
  return masked
    .replace(userInfo, (address, start: string) => start + mask + address.slice(address.lastIndexOf('@')))
    .replace(assignment, `$1${mask}`)
}

export function maskSettings(settings: Settings): Settings {
  return Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [name, secretName.test(name) ? mask : value]),
  )
}
