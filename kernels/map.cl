// Evaluates the store hook at every element. A group takes GROUP_ROWS rows of a tile of columns, and a
// thread keeps its OWN_COLUMNS vecs, so that it reads what depends only on the channel once.

#ifndef VISIT
#define VISIT FN(store)
#endif
#define COLUMN_TILES CEIL_DIV(COLUMNS, COLUMN_THREADS* OWN_COLUMNS)

INLINE void FN(run)(Context k, uint group) {
  const uint thread = THREADS == 1 ? 0 : get_local_id(0);
  const int part = group / COLUMN_TILES;
  const int tile = group % COLUMN_TILES * (COLUMN_THREADS * OWN_COLUMNS);
  const int first = tile + thread % COLUMN_THREADS * OWN_COLUMNS;
  const int columns =
      COLUMNS % (COLUMN_THREADS * OWN_COLUMNS) == 0 ? OWN_COLUMNS : MIN(OWN_COLUMNS, COLUMNS - first);
  const int start = part * GROUP_ROWS + thread / COLUMN_THREADS, end = MIN(ROWS, (part + 1) * GROUP_ROWS);
  // Where the groups' shares are EVEN, the compiler knows the loop's length.
  const int own_turns = EVEN ? GROUP_ROWS / ROW_THREADS : CEIL_DIV(end - start, ROW_THREADS);
  const int turns = thread < ROW_THREADS * COLUMN_THREADS ? own_turns : 0;

  vec sums[OWN_COLUMNS][MAX(SUMS, 1)];
  for (int j = 0; j < OWN_COLUMNS; ++j) {
#pragma unroll
    for (int s = 0; s < SUMS; ++s) sums[j][s] = 0;
  }
#pragma unroll ROW_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll 1
    for (int j = 0; j < OWN_COLUMNS; ++j) {
      if (j < columns) VISIT(k, start + turn * ROW_THREADS, (first + j) * VEC_CHANNELS, 0, 0, sums[j]);
    }
  }
#pragma unroll 1
  for (int j = 0; j < OWN_COLUMNS; ++j)
    FN(publish)(k, sums[j], part, (tile + j) * VEC_CHANNELS, COLUMNS * VEC_CHANNELS);
}
