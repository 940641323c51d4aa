import type { LakeFormat } from '../format.js'

const metadataName = /\.metadata\.json(\.gz)?$/

export const iceberg: LakeFormat = {
  recognises: async ({ folders }, store) =>
    folders.includes('metadata') &&
    (await store.children('metadata')).objects.some(({ path }) => metadataName.test(path)),
  open(store) {
    const opened = import('./snapshot.js').then(({ icebergSnapshots }) => icebergSnapshots(store))
    return async () => (await opened)()
  },
}
