/** One thing that `doctor` has to say. A `fail` loses data for certain, and a `warn` on some changes or values. */
export interface Advice {
  /** The rule's name. */
  check: string
  status: 'fail' | 'warn'
  message: string
}

export const fail = (check: string, message: string): Advice => ({ check, status: 'fail', message })
export const warn = (check: string, message: string): Advice => ({ check, status: 'warn', message })
