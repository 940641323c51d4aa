import pLimit from 'p-limit'

/** Each read holds connections, and may hold a DuckDB workspace. A wait for the pipeline is not limited. */
export const inTurn = pLimit(4)
