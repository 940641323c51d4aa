import { devNull } from 'node:os'

/** These settings, if they name a store on this machine and its keys. Without them, a client would go looking. */
export function localS3(s3) {
  const isLocal = /^http:\/\/127\.0\.0\.1:\d+$/.test(s3?.endpoint ?? '')
  if (isLocal && s3.accessKeyId && s3.secretAccessKey) return s3
  throw new Error('An S3 client here needs an endpoint on 127.0.0.1, and its keys.')
}

/** The environment for a child process, in which any AWS client can reach that store alone. */
export function awsEnvironment(s3) {
  const { endpoint, region, accessKeyId, secretAccessKey } = localS3(s3)
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('AWS_'))),
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: region,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
  }
}
