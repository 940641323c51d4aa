/** The message with which a matcher fails. It throws if the matcher passes. */
export async function failureOf(assertion) {
  const error = await assertion.then(
    () => undefined,
    (thrown) => thrown,
  )
  if (!error) throw new Error('The matcher passed, and should have failed.')
  return error.message
}
