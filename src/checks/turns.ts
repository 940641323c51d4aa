import pLimit from 'p-limit'

/** Each read holds connections, and may hold a DuckDB workspace. Waiting takes no turn. */
export const inTurn = pLimit(4)
