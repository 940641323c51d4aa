export interface S3Settings {
  endpoint?: string
  region?: string
  accessKeyId?: string
  secretAccessKey?: string
}

export interface S3Access extends S3Settings {
  /** The longest that the store may be silent. Default: 30. */
  timeoutSeconds?: number
}

export interface StoredObject {
  /** Relative to the store's root, with `/` between folders. */
  path: string
  size: number
  /** Milliseconds since 1970. */
  modifiedAt: number
  /** Changes when the object is written again. */
  etag?: string
}

/** A folder, on disk or in S3. Paths are relative to it, and `''` is the folder itself. */
export interface ObjectStore {
  readonly address: string
  /** For another client of the same bucket: the settings, with what the environment adds. */
  s3?(): S3Settings & { sessionToken?: string }
  /** Every object in the folder and below it. A folder that is not there is empty. */
  list(folder: string): Promise<StoredObject[]>
  /** The folder's own objects, and the names of its subfolders. */
  children(folder: string): Promise<{ objects: StoredObject[]; folders: string[] }>
  /** Undefined when there is no such object. */
  read(path: string): Promise<Buffer | undefined>
  /** The object's last bytes. Undefined when it has gone or changed. */
  tail(object: StoredObject, length: number): Promise<Buffer | undefined>
  /** A file on this machine with the object's bytes, fetched once. Undefined when it has gone. */
  localFile(object: StoredObject): Promise<string | undefined>
  close(): Promise<void>
}
