// A contraction's weight gradient: each item sums a tile of TILE_TAPS taps of the last axis by
// TILE_DEPTH channels by TILE_COLUMNS accumulators of filters, over one of PARTS runs of lines.
//
// An accumulator is WIDTH filters, or, in the DOT form, one filter's sums for each of a block's samples.
// With samples in the lanes, the other form reads DY as transpose_lanes.cl writes it.
// SHARED and DEPTHWISE are as in direct.cl.

#define LINE GRID_SIZE(LAST)
#ifdef USED_ROWS
#define LINES USED_ROWS
#else
#define LINES (ROWS / LINE)
#endif
#define FILTERS_PER_SUM (DOT ? 1 : WIDTH)
#define TILE_WIDTH (TILE_COLUMNS * FILTERS_PER_SUM)
#define COLUMN_TILES CEIL_DIV(COLUMN_LIMIT, TILE_WIDTH)
#define DEPTH_TILES CEIL_DIV(DEPTH, TILE_DEPTH)
#define TAP_TILES (TAPS / TILE_TAPS)

// Adds one row of DY to the tile's taps from `first` to before `last`; `from` is the first tap's row of X.
INLINE void FN(add_row)(Context k, vec sum[][TILE_DEPTH][TILE_COLUMNS], int row, int from, const bool* live,
                        int first, int last, int column, int depth) {
  const int channel = (GROUPS == 1 ? 0 : (int)((uint)column / GROUP_COLUMNS) * DEPTH) + depth;
#if LANES > 1 && !DOT
  const int block = (uint)row / POSITIONS;
  const int dy =
      (((block * COLUMN_TILES + column / TILE_WIDTH - block) * POSITIONS + row) * LANES) * TILE_WIDTH;
#else
  const int dy = (row * DY_PITCH + column) * LANES;
#endif
#pragma unroll 2
  for (int sample = 0; sample < (DOT ? 1 : LANES); ++sample) {
    vec gradient[TILE_COLUMNS];
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS; ++j) gradient[j] = READ(DY, dy + sample * TILE_WIDTH + j * WIDTH);
#pragma unroll
    for (int t = 0; t < TILE_TAPS; ++t) {
      if (t < first || t >= last) continue;
      const bool reads = ON_CPU || live[t];
      const int x_row = (from + t * DILATION(LAST)) * X_PITCH;
#pragma unroll
      for (int d = 0; d < TILE_DEPTH; ++d) {
#if DOT && DEPTHWISE
#pragma unroll
        for (int j = 0; j < TILE_COLUMNS; ++j)
          sum[t][d][j] += READ(X, (x_row + column + j) * LANES) * gradient[j];
#else
#if DOT
        const vec x = READ(X, (x_row + channel + d) * LANES);
#elif DEPTHWISE
        const vec x = READ_IF(reads, X, x_row + column);
#elif WIDE_READS
        const vec x = lane_of(reads ? READ(X, x_row + channel + d / WIDTH * WIDTH) : (vec)0, d % WIDTH);
#elif SHARED
        const vec x = reads ? READ_ONE(X, (ptrdiff_t)((x_row + channel) * LANES) + (d * LANES + sample)) : 0;
#else
        Lanes own;
#pragma unroll
        for (int lane = 0; lane < WIDTH; ++lane) {
          const int group = MIN((column + lane) / GROUP_COLUMNS, GROUPS - 1);
          own.at[lane] = reads ? READ_ONE(X, x_row + group * DEPTH + depth + d) : 0;
        }
        const vec x = own.all;
#endif
#pragma unroll
        for (int j = 0; j < TILE_COLUMNS; ++j) sum[t][d][j] += x * gradient[j];
#endif
      }
    }
  }
}

INLINE void FN(write_sum)(Context k, int part, int filter, int depth, int tap, vec sum) {
  const int index = FN(weight_index)(filter, depth, tap);
#if DOT
  GRADIENT[part * PART_STRIDE + index] = sum_of_lanes(sum);
#else
  FN(take_gradient)(k, part, index, sum);
#endif
}

INLINE void FN(run)(Context k, uint item) {
  // A GPU's neighbours read neighbouring filters; a CPU stays with one tile of them while it is in cache.
  const int column_tile = (ON_CPU ? item / (DEPTH_TILES * TAP_TILES) : item) % COLUMN_TILES;
  const uint window_tile = (ON_CPU ? item : item / COLUMN_TILES) % (DEPTH_TILES * TAP_TILES);
  const int part = item / (COLUMN_TILES * DEPTH_TILES * TAP_TILES);
  const int first_column = column_tile * TILE_WIDTH;
  const int first_depth = (ON_CPU ? window_tile / TAP_TILES : window_tile % DEPTH_TILES) * TILE_DEPTH;
  const uint first_tap = (ON_CPU ? window_tile % TAP_TILES : window_tile / DEPTH_TILES) * TILE_TAPS;
  // The last tiles move back to stay inside the tensors.
  const int column = MIN(first_column, COLUMN_LIMIT - TILE_WIDTH);
  const int depth = MIN(first_depth, DEPTH_LIMIT - TILE_DEPTH);
  const Tap tap =
      FN(tap)(FN(phase)(0), first_tap / SIZE(LAST), TILE_TAPS == SIZE(LAST) ? 0 : first_tap % SIZE(LAST));

  vec sum[TILE_TAPS][TILE_DEPTH][TILE_COLUMNS];
#pragma unroll
  for (int n = 0; n < TILE_TAPS * TILE_DEPTH * TILE_COLUMNS; ++n) {
    sum[n / TILE_COLUMNS / TILE_DEPTH][n / TILE_COLUMNS % TILE_DEPTH][n % TILE_COLUMNS] = 0;
  }

#pragma unroll LINE_UNROLL
  for (int n = 0; n < CEIL_DIV(LINES, PARTS); ++n) {
    const int line = part * CEIL_DIV(LINES, PARTS) + n;
    if (LINES % PARTS != 0 && line >= LINES) break;
    Place place = PLACE(k, line * LINE);
    place.at[LAST] = 0;
    if (!FN(inside)(place, tap, LAST)) continue;
    const int from = FN(source)(place, tap);
#pragma unroll ROW_UNROLL
    for (int x = 0; x < LINE; ++x) {
      bool live[TILE_TAPS];
#pragma unroll
      for (int t = 0; t < TILE_TAPS; ++t) {
        live[t] = !CHECKED(LAST) ||
                  (uint)(x * STRIDE(LAST) + tap.shift[LAST] + t * DILATION(LAST)) < FROM_SIZE(LAST);
      }
      const int row = line * LINE + x;
      if (!ON_CPU || (live[0] && live[TILE_TAPS - 1])) {
        FN(add_row)(k, sum, row, from + x * STRIDE(LAST), live, 0, TILE_TAPS, column, depth);
        continue;
      }
#pragma unroll
      for (int t = 0; t < TILE_TAPS; ++t) {
        if (live[t]) FN(add_row)(k, sum, row, from + x * STRIDE(LAST), live, t, t + 1, column, depth);
      }
    }
  }

#pragma unroll
  for (int j = 0; j < TILE_COLUMNS; ++j) {
    const int filter = column + j * FILTERS_PER_SUM;
    if (filter < first_column || filter >= PADDED_FILTERS) continue;
#pragma unroll
    for (int t = 0; t < TILE_TAPS; ++t) {
#pragma unroll
      for (int d = 0; d < TILE_DEPTH; ++d) {
        if (depth + d >= first_depth) FN(write_sum)(k, part, filter, depth + d, first_tap + t, sum[t][d][j]);
      }
      if (first_depth + TILE_DEPTH < DEPTH) continue;
      for (int d = depth + TILE_DEPTH; d < PADDED_CHANNELS; ++d)
        FN(write_sum)(k, part, filter, d, first_tap + t, 0);
    }
  }
}
