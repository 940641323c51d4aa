import { createRequire } from 'node:module'
import type * as sdk from '@aws-sdk/client-s3'
import { CdcError, messageOf } from '../model/errors.js'
import type { S3Settings } from './object-store-types.js'

export interface S3Connection {
  client: sdk.S3
  sdk: typeof sdk
}

function endpointOf(settings: S3Settings): string | undefined {
  return settings.endpoint || process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL || undefined
}

const regionOf = (settings: S3Settings) =>
  settings.region || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined

/** The settings, with what the standard variables add to them. */
export function withEnvironment(settings: S3Settings): S3Settings & { sessionToken?: string } {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = process.env
  const keys = [
    { accessKeyId: settings.accessKeyId, secretAccessKey: settings.secretAccessKey },
    {
      accessKeyId: AWS_ACCESS_KEY_ID,
      secretAccessKey: AWS_SECRET_ACCESS_KEY,
      sessionToken: AWS_SESSION_TOKEN || undefined,
    },
  ].find(({ accessKeyId, secretAccessKey }) => accessKeyId && secretAccessKey)
  return { endpoint: endpointOf(settings), region: regionOf(settings), ...keys }
}

export async function connectS3(settings: S3Settings): Promise<S3Connection> {
  // The SDK's notice about Node 20 concerns its later releases, which package.json excludes.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true'
  // An `import` takes twice as long, to search it for its exports.
  const sdk: S3Connection['sdk'] = createRequire(import.meta.url)('@aws-sdk/client-s3')
  const { accessKeyId, secretAccessKey } = settings
  const endpoint = endpointOf(settings)
  const client = new sdk.S3({
    endpoint,
    forcePathStyle: endpoint !== undefined,
    region: regionOf(settings) ?? 'us-east-1',
    followRegionRedirects: true,
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
    // Stores other than Amazon's differ in the checksums that they take and give.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { socketTimeout: 60_000 },
  })
  return { client, sdk }
}

export function errorName(error: unknown): string {
  return error instanceof Error ? error.name : ''
}

export function explainS3Error(error: unknown, address: string, settings: S3Settings): CdcError {
  const endpoint = endpointOf(settings)?.replace(/\/\/.*@/, '//') ?? 'Amazon S3'
  const keys = 'AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY'
  const reasons: Record<string, string> = {
    NoSuchBucket: `${endpoint} has no such bucket. Check the bucket's name and AWS_ENDPOINT_URL.`,
    InvalidAccessKeyId: `${endpoint} does not know the access key. Check ${keys}.`,
    SignatureDoesNotMatch: `${endpoint} refused the secret key. Check ${keys}.`,
    AccessDenied: `${endpoint} denied access. The keys need s3:ListBucket and s3:GetObject.`,
    CredentialsProviderError: `no S3 keys were found. Set ${keys}.`,
  }
  const reason =
    reasons[errorName(error)] ??
    `the request to ${endpoint} failed (${messageOf(error)}). Check AWS_ENDPOINT_URL and that the store is running.`
  return new CdcError(`Cannot use ${address}: ${reason}`)
}

async function withBucket(settings: S3Settings, bucket: string, use: (s3: S3Connection) => Promise<void>) {
  const s3 = await connectS3(settings)
  try {
    await use(s3)
  } catch (error) {
    throw explainS3Error(error, `s3://${bucket}`, settings)
  } finally {
    s3.client.destroy()
  }
}

export function createBucket(settings: S3Settings, bucket: string): Promise<void> {
  return withBucket(settings, bucket, async ({ client }) => {
    await client.createBucket({ Bucket: bucket }).catch((error) => {
      if (errorName(error) !== 'BucketAlreadyOwnedByYou') throw error
    })
  })
}

export function emptyBucket(settings: S3Settings, bucket: string, Prefix = ''): Promise<void> {
  return withBucket(settings, bucket, async ({ client, sdk }) => {
    for await (const { Contents = [] } of sdk.paginateListObjectsV2({ client }, { Bucket: bucket, Prefix })) {
      // One at a time: the SDK signs a bulk delete with a checksum that older MinIO releases refuse.
      await Promise.all(Contents.map(({ Key }) => client.deleteObject({ Bucket: bucket, Key })))
    }
  })
}
