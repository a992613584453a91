// Multiplies one tile, then passes its sums through local memory, PASS_ROWS at a time, so that each thread
// writes whole vecs of one column. A tile that POOLS stores only the maximum of each 2x2 window, whose rows
// are TILE_ACROSS and TILE_DOWN lines of the tile apart.

#define PASS_RESULTS (POOLS ? PASS_ROWS / 4 : PASS_ROWS)

// Leaves a gap of `run` after every `run` numbers.
INLINE uint FN(spaced)(uint number, uint run) {
  return number + number / run * run;
}

// `sums` are those of a result's first row, and `index` is its place in the output.
INLINE vec FN(result)(Context k, local const real* sums, int column, int index) {
  vec result = FN(read_spilled)(sums, column);
#if POOLS
  vec winner = 0;
#pragma unroll
  for (int t = 1; t < 4; ++t)
    keep_larger(&result, &winner,
                FN(read_spilled)(sums + (t / 2 * TILE_DOWN + t % 2 * TILE_ACROSS) * RESULT_PITCH, column), t);
#ifdef WINNERS
  WRITE(WINNERS, index, winner);
#endif
#endif
  return result;
}

#ifdef RUNS_MAP
#define MAP_COLUMNS (A_PITCH / WIDTH)
#define MAP_THREADS MIN(MAP_COLUMNS, THREADS)
#define MAP_TURNS CEIL_DIV(TILE_M + 2 * MARGIN, THREADS / MAP_THREADS)

// Computes the rows of A that the tile reads: its own and a MARGIN. Tiles that share a row write the same
// numbers to it.
INLINE void FN(run_map)(Context k, FN(Tile) tile) {
  const uint thread = get_local_id(0);
#pragma unroll 1
  for (uint column = thread % MAP_THREADS; column < MAP_COLUMNS; column += MAP_THREADS) {
    UNROLL((MAP_TURNS <= 6 ? MAP_TURNS : 4))
    for (int turn = 0; turn < MAP_TURNS; ++turn) {
      const int row = tile.m - MARGIN + (int)(thread / MAP_THREADS) + turn * (THREADS / MAP_THREADS);
      FN(map_store)(k, clamp(row, 0, M - 1), column * WIDTH, 0, 0, 0);
    }
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
}
#endif

INLINE void FN(run)(Context k, uint group) {
  const FN(Tile) tile = FN(tile_of)(k, group);
#ifdef RUNS_MAP
  FN(run_map)(k, tile);
#endif
  FN(Sums) sums;
  FN(clear)(&sums);
  FN(multiply_all)(k, tile, &sums);

  local real* const results = (local real*)SCRATCH;
  const uint thread = get_local_id(0);
  const int own = thread % COLUMN_THREADS * WIDTH, n = tile.n + own;
  const bool owns_column = (N % (COLUMN_THREADS * WIDTH) == 0 || n < N) &&
                           (THREADS % COLUMN_THREADS == 0 || thread < ROW_THREADS * COLUMN_THREADS);
  vec totals[MAX(SUMS, 1)];
#pragma unroll
  for (int s = 0; s < SUMS; ++s) totals[s] = 0;
#pragma unroll
  for (int pass = 0; pass < TILE_M / PASS_ROWS; ++pass) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FN(spill)(&sums, results, pass);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int i = 0; i < CEIL_DIV(PASS_RESULTS, ROW_THREADS); ++i) {
      const uint number = thread / COLUMN_THREADS + i * ROW_THREADS;
      const int line = POOLS ? FN(spaced)(FN(spaced)(number, TILE_ACROSS), TILE_DOWN) : number;
      const int row = FN(result_row)(tile, pass * PASS_ROWS + line);
      if (!owns_column || (PASS_RESULTS % ROW_THREADS != 0 && number >= PASS_RESULTS) || (RAGGED && row < 0))
        continue;
      const int index = (row * GROUPS + tile.group) * N + n;
      const vec result = FN(result)(k, results + line * RESULT_PITCH, own, index);
#if WEIGHT_GRADIENT
      FN(take_gradient)(k, tile.part, index, result);
#else
      FN(store)(k, row, tile.group * N + n, tile.part, result, totals);
#endif
    }
  }
  FN(publish)(k, totals, tile.sum_part, tile.group * N + tile.n, (tile.group + 1) * N);
}
