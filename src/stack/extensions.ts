// The Postgres extensions that the stack installs. Those of contrib come with every Postgres.

/** Each has this name on conda-forge too. */
export type ExtensionPackage = 'postgis' | 'pgvector'

/** `postgis_raster`, `address_standardizer` and their like come with PostGIS. */
export function packageOf(extension: string): ExtensionPackage | undefined {
  if (/^(postgis(_\w+)?|address_standardizer\w*)$/.test(extension)) return 'postgis'
  return extension === 'vector' ? 'pgvector' : undefined
}

export function packagesOf(extensions: string[]): ExtensionPackage[] {
  return [...new Set(extensions.flatMap((extension) => packageOf(extension) ?? []))].sort()
}
