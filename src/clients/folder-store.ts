import { constants, createReadStream, type Stats } from 'node:fs'
import { copyFile, link, readdir, readFile, realpath, stat } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { CdcError, messageOf } from '../model/errors.js'
import { fileCache } from './object-store-cache.js'
import type { ObjectStore, StoredObject } from './object-store-types.js'
import { diskFull } from './scratch.js'

export function openFolderStore(root: string): ObjectStore {
  // A link of our own keeps the bytes readable when a cleaner deletes the file during a query.
  const cache = fileCache(async (object, file) => {
    const kept = await ifThere(join(root, object.path), async (path) => {
      const source = await realpath(path)
      await link(source, file).catch(() => copyFile(source, file, constants.COPYFILE_FICLONE))
      return stat(source)
    })
    return kept !== undefined && (object.etag === undefined || object.etag === etagOf(kept))
  })

  async function children(folder: string) {
    const names = (await ifThere(join(root, folder), (path) => readdir(path))) ?? []
    const entries = await Promise.all(
      names.sort().map(async (name) => ({
        name,
        stats: await ifThere(join(root, folder, name), (path) => stat(path)),
      })),
    )
    const objects: StoredObject[] = []
    const folders: string[] = []
    for (const { name, stats } of entries) {
      if (stats?.isDirectory()) folders.push(name)
      if (stats?.isFile()) {
        const path = posix.join(folder, name)
        objects.push({ path, size: stats.size, modifiedAt: Math.floor(stats.mtimeMs), etag: etagOf(stats) })
      }
    }
    return { objects, folders }
  }

  async function list(folder: string): Promise<StoredObject[]> {
    const { objects, folders } = await children(folder)
    const below = await Promise.all(folders.map((name) => list(posix.join(folder, name))))
    return objects.concat(below.flat())
  }

  return {
    address: root,
    list,
    children,
    read: (path) => ifThere(join(root, path), (file) => readFile(file)),
    tail: (object, length) =>
      ifThere(join(root, object.path), async (path) => {
        const bytes = await buffer(createReadStream(path, { start: Math.max(object.size - length, 0) }))
        return etagOf(await stat(path)) === object.etag ? bytes : undefined
      }),
    localFile: cache.localFile,
    close: cache.clear,
  }
}

function etagOf(stats: Stats): string {
  return `${stats.ino}-${stats.size}-${stats.mtimeMs}`
}

async function ifThere<T>(path: string, use: (path: string) => Promise<T>): Promise<T | undefined> {
  try {
    return await use(path)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ENOENT' || code === 'ENOTDIR' || code === 'EISDIR') return undefined
    throw diskFull(error) ?? new CdcError(`Cannot read ${path}: ${messageOf(error)}`, { cause: error })
  }
}
