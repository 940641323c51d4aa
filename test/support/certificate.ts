import { join } from 'node:path'
import { execa } from 'execa'

/** A self-signed certificate for 127.0.0.1, as PEM files. */
export async function certificateIn(folder) {
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name))
  const subject = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1']
  await execa('openssl', [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-out',
    cert,
    '-keyout',
    key,
    ...subject,
  ])
  return { cert, key }
}
