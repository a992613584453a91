// All of Winograd's algorithm for a strip of STRIP tiles at a time, whose points never leave a CPU's cache.
// Samples are in the lanes. An item takes one of PARTS runs of strips.
//
// FN(load) gives DEPTH channels, whose patches the IN matrices take to points. The OUT ones
// take points to a tile of COLUMNS channels, or for the WEIGHTS' gradient a tile of DY to
// points. W and GRADIENT are [point][filter / WIDTH][channel][filter % WIDTH], and SWAPPED if filters are the
// depth.
//
// With a stride, the layer's input has PHASES. Where a pass reads that, its DEPTH is [phase][channel]. The
// input gradient takes each strip through one phase after another.

#define POINTS (POINTS_DOWN * POINTS_ACROSS)
#define PHASES (STRIDE_DOWN * STRIDE_ACROSS)
#define IN_PHASES (SWAPPED ? 1 : PHASES)
#define OUT_PHASES (SWAPPED ? PHASES : 1)
#define CHANNELS (DEPTH / IN_PHASES)
#define BLOCK_TILES (TILES_DOWN * TILES_ACROSS)
#define STRIPS CEIL_DIV(TILES, STRIP)
// The spare vec keeps the points of a tile in different sets of the cache.
#define IN_PITCH (DEPTH * STRIP + 1)
#define OUT_PITCH (PANEL * STRIP + 1)
#define IN_POINTS ((local vec*)SCRATCH)
#define OUT_POINTS (IN_POINTS + POINTS * IN_PITCH)

// For `count` channels c: write(i, the sum over j of matrix[i][j] * read(j)). Zeroes in the matrix cost
// nothing, nor does adding to negative zero. Channels come innermost, so that the processor foresees every
// access.
#define TRANSFORM(matrix, axis, rows, columns, count, read, write)                        \
  _Pragma("unroll 1") for (int c = 0; c < (count); ++c) {                                 \
    const real factors[] = {matrix##_MATRIX_##axis};                                      \
    vec line[columns];                                                                    \
    _Pragma("unroll") for (int j = 0; j < (columns); ++j) line[j] = read(j);              \
    _Pragma("unroll") for (int i = 0; i < (rows); ++i) {                                  \
      vec sum = -R(0.0);                                                                  \
      _Pragma("unroll") for (int j = 0; j < (columns); ++j) {                             \
        if (factors[i * (columns) + j] != 0) sum += factors[i * (columns) + j] * line[j]; \
      }                                                                                   \
      write(i, sum);                                                                      \
    }                                                                                     \
  }

// Along a tile's line `a` of points, which starts at `own`, and down its column.
#define ACROSS(j) own[(j) * pitch + c]
#define DOWN(j) own[(j) * POINTS_ACROSS * pitch + c]
#define SET_ACROSS(i, value) ACROSS(i) = (value)
#define SET_DOWN(i, value) DOWN(i) = (value)
#define EACH_COLUMN(points) \
  _Pragma("unroll 1") for (local vec* own = (points); own < (points) + POINTS_ACROSS * pitch; own += pitch)
// Line `a` of the tile at `corner`. Each tile has `width` vecs of a point.
#define TAKE_LINE(n, points, width)                           \
  const int a = n / STRIP;                                    \
  const Place corner = FN(corner)(strip * STRIP + n % STRIP); \
  local vec* const own = points + a * POINTS_ACROSS * pitch + n % STRIP * width

// Dilated tiles interleave.
#define START(axis, n) ((n) / DILATION_##axis * DILATION_##axis * STEP_##axis + (n) % DILATION_##axis)

// A tile's first position. One past the last tile lies above the first block's results, so it stores nothing
// and whatever it reads exists.
INLINE Place FN(corner)(uint tile) {
  Place corner = {tile / BLOCK_TILES,
                  {START(DOWN, tile / TILES_ACROSS % TILES_DOWN), START(ACROSS, tile % TILES_ACROSS)}};
  if (TILES % STRIP != 0 && tile >= TILES) corner = (Place){0, {-POINTS_DOWN * DILATION_DOWN}};
  return corner;
}

// Along one axis: the phase, and the place of a patch's or a tile's i-th line.
#define PHASE_DOWN (phase / STRIDE_ACROSS)
#define PHASE_ACROSS (phase % STRIDE_ACROSS)
#if SWAPPED
#define SHIFTED(axis) (PHASE_##axis + PADDING_##axis)
#define IN_AT(axis, i) ((i) + SHIFTED(axis) / STRIDE_##axis + (STEP_##axis - POINTS_##axis) * DILATION_##axis)
#define OUT_AT(axis, i) ((i) * STRIDE_##axis + PHASE_##axis)
#else
#define IN_AT(axis, i) ((i) * STRIDE_##axis + PHASE_##axis - PADDING_##axis)
#define OUT_AT(axis, i) (i)
#endif
#define IS_EVEN(axis, size) ((size) % (STEP_##axis * DILATION_##axis * (SWAPPED ? STRIDE_##axis : 1)) == 0)

#define IN_Y IN_AT(DOWN, corner.at[0] + a * DILATION_DOWN)
#define IN_X(j) IN_AT(ACROSS, corner.at[1] + (j) * DILATION_ACROSS)
#define IS_IN(j) ((uint)IN_Y < IN_HEIGHT && (uint)IN_X(j) < IN_LENGTH)
#define READ_IN(j) \
  or_zero(IS_IN(j), FN(load)(k, IS_IN(j) ? (corner.block * IN_HEIGHT + IN_Y) * IN_LENGTH + IN_X(j) : 0, c))
#define OUT_Y OUT_AT(DOWN, corner.at[0] + a * DILATION_DOWN)
#define OUT_X(j) OUT_AT(ACROSS, corner.at[1] + (j) * DILATION_ACROSS)
#define OUT_ROW(j) ((corner.block * OUT_HEIGHT + OUT_Y) * OUT_LENGTH + OUT_X(j))
#define IS_OUT(j)                                                                     \
  (((IS_EVEN(DOWN, OUT_HEIGHT) && TILES % STRIP == 0) || (uint)OUT_Y < OUT_HEIGHT) && \
   (IS_EVEN(ACROSS, OUT_LENGTH) || OUT_X(j) < OUT_LENGTH))

INLINE void FN(input_to_points)(Context k, uint strip, int out_phase) {
  const int pitch = IN_PITCH;
#pragma unroll 1
  for (uint n = 0; n < POINTS_DOWN * STRIP; ++n) {
#pragma unroll 1
    for (int in_phase = 0; in_phase < IN_PHASES; ++in_phase) {
      const int phase = SWAPPED ? out_phase : in_phase;
      TAKE_LINE(n, IN_POINTS + in_phase * CHANNELS, DEPTH);
      TRANSFORM(IN, ACROSS, POINTS_ACROSS, POINTS_ACROSS, CHANNELS, READ_IN, SET_ACROSS)
    }
  }
  EACH_COLUMN(IN_POINTS) TRANSFORM(IN, DOWN, POINTS_DOWN, POINTS_DOWN, STRIP * DEPTH, DOWN, SET_DOWN)
}

INLINE int FN(spread_index)(int point, uint filter, int channel) {
  return ((point * (PADDED_FILTERS / WIDTH) + filter / WIDTH) * PADDED_CHANNELS + channel) * WIDTH +
         filter % WIDTH;
}

#if WEIGHTS
#define READ_OUT(j)                                                       \
  READ_IF(IS_OUT(j) && (COLUMNS % PANEL == 0 || panel + c < COLUMNS), DY, \
          (OUT_ROW(j) * COLUMNS + panel + c) * LANES)
#define VECS (PANEL / WIDTH)

// Adds one point's products, over the strip's tiles and samples, for TILE channels from `first` on.
INLINE void FN(add_products)(Context k, global real* part, bool starts, int point, int panel, int first,
                             int count) {
  vec sum[TILE][VECS];
#define EACH_SUM(statement)                                 \
  _Pragma("unroll") for (int n = 0; n < TILE * VECS; ++n) { \
    const int d = n / VECS, j = n % VECS;                   \
    if (d < count) statement;                               \
  }
#define TOTAL (*(global vec*)(part + FN(spread_index)(point, panel + j * WIDTH, first + d)))
  EACH_SUM(sum[d][j] = 0)
#pragma unroll 1
  for (int t = 0; t < STRIP; ++t) {
    local const real* x = (local const real*)(IN_POINTS + point * IN_PITCH + t * DEPTH + first);
    local const vec* dy = OUT_POINTS + point * OUT_PITCH + t * PANEL;
#pragma unroll 2
    for (int sample = 0; sample < LANES; ++sample)
      EACH_SUM(sum[d][j] += x[d * LANES + sample] * dy[j * WIDTH + sample])
  }
  if (!starts) EACH_SUM(sum[d][j] += TOTAL)
  EACH_SUM(TOTAL = sum[d][j])
}

INLINE void FN(run_panel)(Context k, uint item, uint strip, int panel) {
  const int pitch = OUT_PITCH;
#pragma unroll 1
  for (uint n = 0; n < STEP_DOWN * STRIP; ++n) {
    TAKE_LINE(n, OUT_POINTS, PANEL);
    TRANSFORM(OUT, ACROSS, POINTS_ACROSS, STEP_ACROSS, PANEL, READ_OUT, SET_ACROSS)
  }
  EACH_COLUMN(OUT_POINTS)
  TRANSFORM(OUT, DOWN, POINTS_DOWN, STEP_DOWN, STRIP * PANEL, DOWN, SET_DOWN)
  global real* const part = GRADIENT + item * PART_STRIDE;
  const bool starts = strip == item * STRIPS / PARTS;
#pragma unroll 1
  for (int point = 0; point < POINTS; ++point) {
    // The filters go into the lanes.
#pragma unroll 1
    for (int at = point * OUT_PITCH; at < point * OUT_PITCH + STRIP * PANEL; at += WIDTH) {
      vec square[WIDTH];
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) square[i] = OUT_POINTS[at + i];
      transpose(square);
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) OUT_POINTS[at + i] = square[i];
    }
#pragma unroll 1
    for (int first = 0; first + TILE <= DEPTH; first += TILE)
      FN(add_products)(k, part, starts, point, panel, first, TILE);
    if (DEPTH % TILE != 0)
      FN(add_products)(k, part, starts, point, panel, DEPTH - DEPTH % TILE, DEPTH % TILE);
  }
}

#else
#define STORE_OUT(i, value) \
  if (IS_OUT(i)) FN(store)(k, OUT_ROW(i), panel + c, 0, value, sums[SUMS > 0 ? panel + c : 0])

// One point of `count` columns, from `first` on, for each tile of the strip.
INLINE void FN(multiply)(Context k, int phase, int point, int panel, int first, int count) {
  vec sum[TILE][STRIP];
#pragma unroll
  for (int n = 0; n < TILE * STRIP; ++n) sum[n / STRIP][n % STRIP] = 0;
#pragma unroll 1
  for (int group = 0; group < DEPTH; group += SWAPPED ? WIDTH : DEPTH) {
#if SWAPPED
    const int own_phase = SHIFTED(DOWN) % STRIDE_DOWN * STRIDE_ACROSS + SHIFTED(ACROSS) % STRIDE_ACROSS;
    global const real* w = W + FN(spread_index)(point, group, own_phase * (PADDED_CHANNELS / PHASES) + first);
#else
    global const real* w = W + FN(spread_index)(point, first, 0);
#endif
    local const vec* x = IN_POINTS + point * IN_PITCH + group;
#pragma unroll 2
    for (int d = 0; d < (!SWAPPED ? DEPTH : DEPTH % WIDTH == 0 ? WIDTH : MIN(WIDTH, DEPTH - group)); ++d) {
#pragma unroll
      for (int n = 0; n < TILE * STRIP; ++n) {
        const int j = n / STRIP, t = n % STRIP;
        if (j < count) sum[j][t] += x[t * DEPTH + d] * w[SWAPPED ? j * WIDTH + d : d * WIDTH + j];
      }
    }
  }
#pragma unroll
  for (int n = 0; n < TILE * STRIP; ++n) {
    const int c = first + n / STRIP, t = n % STRIP;
    if (n / STRIP < count) OUT_POINTS[point * OUT_PITCH + t * PANEL + c - panel] = sum[n / STRIP][t];
  }
}

INLINE void FN(run_panel)(Context k, vec sums[][MAX(SUMS, 1)], uint strip, int phase, int panel) {
  const int end = MIN(panel + PANEL, COLUMNS);
#pragma unroll 1
  for (int point = 0; point < POINTS; ++point) {
#pragma unroll 1
    for (int first = panel; first + TILE <= end; first += TILE)
      FN(multiply)(k, phase, point, panel, first, TILE);
    if (COLUMNS % TILE != 0 && end == COLUMNS)
      FN(multiply)(k, phase, point, panel, COLUMNS - COLUMNS % TILE, COLUMNS % TILE);
  }
  const int pitch = OUT_PITCH;
  const int count = COLUMNS % PANEL == 0 ? PANEL : end - panel;
  for (int t = 0; t < STRIP; ++t) {
    EACH_COLUMN(OUT_POINTS + t * PANEL) TRANSFORM(OUT, DOWN, STEP_DOWN, POINTS_DOWN, count, DOWN, SET_DOWN)
  }
#pragma unroll 1
  for (uint n = 0; n < STEP_DOWN * STRIP; ++n) {
    TAKE_LINE(n, OUT_POINTS, PANEL);
    TRANSFORM(OUT, ACROSS, STEP_ACROSS, POINTS_ACROSS, count, ACROSS, STORE_OUT)
  }
}
#endif

INLINE void FN(run)(Context k, uint item) {
#if !WEIGHTS
  vec sums[SUMS > 0 ? COLUMNS : 1][MAX(SUMS, 1)];
  for (int n = 0; n < COLUMNS * SUMS; ++n) sums[n / MAX(SUMS, 1)][n % MAX(SUMS, 1)] = 0;
#endif
#pragma unroll 1
  for (uint strip = item * STRIPS / PARTS; strip < (item + 1) * STRIPS / PARTS; ++strip) {
#pragma unroll 1
    for (int phase = 0; phase < OUT_PHASES; ++phase) {
      FN(input_to_points)(k, strip, phase);
#pragma unroll 1
      for (int panel = 0; panel < COLUMNS; panel += PANEL) {
#if WEIGHTS
        FN(run_panel)(k, item, strip, panel);
#else
        FN(run_panel)(k, sums, strip, phase, panel);
#endif
      }
    }
  }
#if SUMS > 0
  for (int c = 0; c < COLUMNS; ++c) FN(publish)(k, sums[c], item, c, COLUMNS);
#endif
}
