// A contraction or its input gradient: each item sums a tile of TILE_ROWS rows by TILE_COLUMNS vecs in
// registers, straight from X and W.
//
// A result has COLUMNS channels, GROUP_COLUMNS to a group, and each sums DEPTH channels of X per tap.
// W is SWAPPED when its filters are the depth. The sum may be split into TAP_PARTS * DEPTH_PARTS parts.
// How a tile meets the groups:
//   SHARED     it lies in one group, so its columns share each number of X
//   DEPTHWISE  each column reads its own channel
//   otherwise  each lane looks its group up
// A tile that SLIDES lies along one line, so that the taps of the last axis share what it reads.

#define LINE_TILES CEIL_DIV(GRID_SIZE(LAST), TILE_ROWS)
#define ROW_TILES (SLIDES ? ROWS / GRID_SIZE(LAST) * LINE_TILES : CEIL_DIV(ROWS, TILE_ROWS))
#define TILE_WIDTH (TILE_COLUMNS * VEC_CHANNELS)
#define OUTER_TAPS (REACHED_TAPS / REACH(LAST))

INLINE int FN(weight_of)(int column, int depth, int tap) {
  const int group = GROUPS == 1 ? 0 : (int)((uint)column / GROUP_COLUMNS);
  return SWAPPED && !DEPTHWISE ? FN(weight_index)(group * DEPTH + depth, column - group * GROUP_COLUMNS, tap)
                               : FN(weight_index)(column, depth, tap);
}

// The weights of one vec of columns for DEPTH_STEP channels, of which the first is at `index`.
INLINE void FN(read_weights)(Context k, int index, vec* weights) {
#pragma unroll
  for (int d = 0; d < DEPTH_STEP; ++d) weights[d] = read_channels(W_SPACE, W + index + d * FILTER_BLOCK);
#if SWAPPED && SHARED && LANES == 1
  transpose(weights);
#endif
}

#if SLIDES
#define SPAN ((TILE_ROWS - 1) * GRID_STEP(LAST) + (REACH(LAST) - 1) * DILATION(LAST) + 1)

// Adds `count` channels of X, from `depth` on, at all the taps of one line of the window.
INLINE void FN(add_line)(Context k, vec sum[][TILE_COLUMNS], Place place, int outer, int column, int depth,
                         int count) {
  const Tap first = FN(tap)(FN(phase)(0), outer, TRANSPOSED ? REACH(LAST) - 1 : 0);
  const int start = (LINE_TILES == 1 ? 0 : place.at[LAST] * GRID_STEP(LAST)) + first.shift[LAST];
  const int channel =
      DEPTHWISE ? column : (GROUPS == 1 ? 0 : (int)((uint)column / GROUP_COLUMNS) * DEPTH) + depth;
#define INDEX(s) (((FN(source)(place, first) + (s)) * X_PITCH + channel) * LANES)
#define IS_INSIDE(s) \
  ((!CHECKED(LAST) && GRID_SIZE(LAST) % TILE_ROWS == 0) || (uint)(start + (s)) < FROM_SIZE(LAST))
#define TAP_OF(t) (TRANSPOSED ? first.index - (t) : first.index + (t))
#if DEPTHWISE && ON_CPU
  // With few registers, the weights stay in them and X streams past.
  vec w[REACH(LAST)];
#pragma unroll
  for (int t = 0; t < REACH(LAST); ++t) FN(read_weights)(k, FN(weight_of)(column, depth, TAP_OF(t)), w + t);
#pragma unroll
  for (int s = 0; s < SPAN; ++s) {
    if (!IS_INSIDE(s)) continue;
    const vec x = READ(X, INDEX(s));
#pragma unroll
    for (int t = 0; t < REACH(LAST); ++t) {
      const int at = s - t * DILATION(LAST), i = at / GRID_STEP(LAST);
      if (at >= 0 && at % GRID_STEP(LAST) == 0 && i < TILE_ROWS) sum[i][0] += x * w[t];
    }
  }
#else
  vec x[SPAN];
#pragma unroll
  for (int s = 0; s < SPAN; ++s) {
    const int index = INDEX(s);
    const bool inside = IS_INSIDE(s);
#if DEPTHWISE
    x[s] = READ_IF(inside, X, index);
#else
    x[s] = !inside ? (vec)0 : WIDE_READS ? READ(X, index) : (vec)READ_ONE(X, index);
#endif
  }
#pragma unroll
  for (int t = 0; t < REACH(LAST); ++t) {
    const int tap = TAP_OF(t);
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS; ++j) {
      vec w[DEPTH_STEP];
      FN(read_weights)(k, FN(weight_of)(column + j * VEC_CHANNELS, depth, tap), w);
#pragma unroll
      for (int n = 0; n < DEPTH_STEP * TILE_ROWS; ++n) {
        const int d = n / TILE_ROWS, i = n % TILE_ROWS, s = i * GRID_STEP(LAST) + t * DILATION(LAST);
        // A tile that is a whole line knows its padding when it is compiled.
        if (d >= count || (LINE_TILES == 1 && (uint)(start + s) >= FROM_SIZE(LAST))) continue;
        sum[i][j] += (DEPTHWISE ? x[s] : (vec)lane_of(x[s], d)) * w[d];
      }
    }
  }
#endif
}
#endif

// Adds `count` channels of X, from `depth` on, to the tile's rows from `first` to before `last`.
// `from` holds each row's offset in X, and `live` whether it reads inside.
INLINE void FN(add_step)(Context k, vec sum[][TILE_COLUMNS], const int* from, const bool* live, int first,
                         int last, int column, int tap, int depth, int count) {
#if SHARED
  const int channel = (GROUPS == 1 ? 0 : (int)((uint)column / GROUP_COLUMNS) * DEPTH) + depth;
  const int weight = FN(weight_of)(column, depth, tap);
#if SWAPPED && LANES == 1
  vec square[TILE_COLUMNS][WIDTH];
#pragma unroll
  for (int j = 0; j < TILE_COLUMNS; ++j) FN(read_weights)(k, weight + j * WIDTH * FILTER_BLOCK, square[j]);
#endif
#if LANES == 1
#pragma unroll
#else
  UNROLL((DEPTH_STEP < 256 ? 2 : 4))
#endif
  for (int d = 0; d < DEPTH_STEP; ++d) {
    if (d >= count) break;
    vec x[TILE_ROWS];
#pragma unroll
    for (int i = 0; i < TILE_ROWS; ++i) {
      if (i < first || i >= last) continue;
#if LANES > 1
      x[i] = READ(X, from[i] + (channel + d) * LANES);
#elif WIDE_READS
      x[i] = lane_of(ON_CPU || live[i] ? READ(X, from[i] + channel) : (vec)0, d);
#else
      x[i] = ON_CPU || live[i] ? READ_ONE(X, from[i] + channel + d) : 0;
#endif
    }
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS; ++j) {
#if SWAPPED && LANES == 1
      const vec w = square[j][d];
#elif SWAPPED
      const vec w = W[weight + j * FILTER_BLOCK + d];
#elif FILTER_BLOCK < PADDED_FILTERS && FILTER_BLOCK % TILE_WIDTH != 0
      const vec w = (W + FN(weight_of)(column + j, depth, tap))[(size_t)d * FILTER_BLOCK];
#else
      const vec w = read_channels(W_SPACE, W + weight + d * FILTER_BLOCK + j * VEC_CHANNELS);
#endif
#pragma unroll
      for (int i = 0; i < TILE_ROWS; ++i) {
        if (i >= first && i < last) sum[i][j] += x[i] * w;
      }
    }
  }
#else
#pragma unroll
  for (int j = 0; j < TILE_COLUMNS; ++j) {
    const int own = column + j * VEC_CHANNELS;
#pragma unroll
    for (int i = 0; i < TILE_ROWS; ++i) {
      if (i < first || i >= last || !(ON_CPU || DEPTHWISE || live[i])) continue;
#if DEPTHWISE
      sum[i][j] += READ_IF(ON_CPU || live[i], X, from[i] + own * LANES) *
                   read_channels(W_SPACE, W + FN(weight_index)(own, 0, tap));
#else
      Lanes product;
#pragma unroll
      for (int lane = 0; lane < WIDTH; ++lane) {
        const int c = MIN(own + lane, COLUMNS - 1);
        product.at[lane] =
            READ_ONE(X, from[i] + c / GROUP_COLUMNS * DEPTH + depth) * W[FN(weight_of)(c, depth, tap)];
      }
      sum[i][j] += product.all;
#endif
    }
  }
#endif
}

// Runs `add(depth, count)` for each step of one part of the depth.
#define FOR_DEPTH(part, add)                                                        \
  UNROLL(DEPTH_UNROLL)                                                              \
  for (int step = 0; step < CEIL_DIV(DEPTH / DEPTH_STEP, DEPTH_PARTS); ++step) {    \
    const int depth = (step * DEPTH_PARTS + (part)) * DEPTH_STEP;                   \
    if (DEPTH / DEPTH_STEP % DEPTH_PARTS != 0 && depth + DEPTH_STEP > DEPTH) break; \
    add(depth, DEPTH_STEP);                                                         \
  }                                                                                 \
  if (DEPTH % DEPTH_STEP != 0 && (part) == DEPTH_PARTS - 1)                         \
  add(DEPTH - DEPTH % DEPTH_STEP, DEPTH % DEPTH_STEP)
#define ADD_STEP(depth, count) FN(add_step)(k, sum, from, live, first, last, column, tap, depth, count)
#define ADD_LINE(depth, count) FN(add_line)(k, sum, place[0], line, column, depth, count)

INLINE void FN(add_tap)(Context k, vec sum[][TILE_COLUMNS], const int* from, const bool* live, int first,
                        int last, int column, int tap, int part) {
  FOR_DEPTH(part, ADD_STEP);
}

// Neighbouring items of a GPU take neighbouring rows; on a CPU, a tile's own rows are neighbours.
// Rows from ROWS on do not exist.
INLINE int FN(tile_row)(uint tile, int i) {
#if SLIDES
  const int x = tile % LINE_TILES * TILE_ROWS + i;
  return GRID_SIZE(LAST) % TILE_ROWS == 0 || x < GRID_SIZE(LAST) ? tile / LINE_TILES * GRID_SIZE(LAST) + x
                                                                 : ROWS;
#else
  return ON_CPU ? tile * TILE_ROWS + i : tile + i * ROW_TILES;
#endif
}

// A CPU's cores take equal runs of items, so the tiles in use are spread evenly among those that are not.
INLINE int FN(spread_tile)(Context k, ulong place) {
#if defined(USED_ROWS) && ON_CPU
  const ulong used = CEIL_DIV(USED_ROWS, TILE_ROWS);
  const int tile = place * used / ROW_TILES;
  return (place + 1) * used / ROW_TILES > tile ? tile : ROW_TILES;
#else
  return place;
#endif
}

INLINE void FN(run_tile)(Context k, uint item, vec* totals) {
  // Swapped weights are contiguous along the depth, so its parts are then the closest neighbours.
  const int near_part = SWAPPED ? item % DEPTH_PARTS : 0;
  item /= SWAPPED ? DEPTH_PARTS : 1;
  // A panel of columns meets every row before the next panel starts, so that its weights stay in cache.
  const int panel_tile = item % PANEL_TILES;
  const int row_tile = FN(spread_tile)(k, item / PANEL_TILES % ROW_TILES);
  item /= PANEL_TILES * ROW_TILES;
  const int first_column = (item % PANELS * PANEL_TILES + panel_tile) * TILE_WIDTH;
  const Place phase = FN(phase)(item / PANELS % PHASES);
  item /= PANELS * PHASES;
  const int tap_part = item % TAP_PARTS;
  const int depth_part = SWAPPED ? near_part : item / TAP_PARTS % DEPTH_PARTS;
  // The last tile moves back to stay inside the weights.
  const int column =
      COLUMN_LIMIT % TILE_WIDTH == 0 ? first_column : MIN(first_column, COLUMN_LIMIT - TILE_WIDTH);
#ifdef USED_ROWS
  if (FN(tile_row)(row_tile, 0) >= USED_ROWS) return;
#endif

  Place place[TILE_ROWS];
  vec sum[TILE_ROWS][TILE_COLUMNS];
#pragma unroll
  for (int i = 0; i < TILE_ROWS; ++i) {
    place[i] = PLACE(
        k, ROWS % TILE_ROWS == 0 ? FN(tile_row)(row_tile, i) : MIN(FN(tile_row)(row_tile, i), ROWS - 1));
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS; ++j) sum[i][j] = 0;
  }

#pragma unroll OUTER_UNROLL
  for (int outer = 0; outer < OUTER_TAPS / TAP_PARTS; ++outer) {
#if SLIDES
    const int line = tap_part * (OUTER_TAPS / TAP_PARTS) + outer;
    if (!FN(inside)(place[0], FN(tap)(phase, line, 0), LAST)) continue;
    FOR_DEPTH(depth_part, ADD_LINE);
#else
#pragma unroll INNER_UNROLL
    for (int inner = 0; inner < REACH(LAST); ++inner) {
      const Tap tap = FN(tap)(phase, tap_part * (OUTER_TAPS / TAP_PARTS) + outer, inner);
      if (PHASES > 1 && tap.index < 0) continue;
      int from[TILE_ROWS];
      bool live[TILE_ROWS];
      bool all_live = true;
#pragma unroll
      for (int i = 0; i < TILE_ROWS; ++i) {
        from[i] = FN(source)(place[i], tap) * (X_PITCH * LANES);
        live[i] = FN(inside)(place[i], tap, AXES);
        all_live &= live[i];
      }
      if (!ON_CPU || all_live) {
        FN(add_tap)(k, sum, from, live, 0, TILE_ROWS, column, tap.index, depth_part);
        continue;
      }
      // A CPU skips the padding, which is much of a small map.
#pragma unroll
      for (int i = 0; i < TILE_ROWS; ++i) {
        if (live[i]) FN(add_tap)(k, sum, from, live, i, i + 1, column, tap.index, depth_part);
      }
    }
#endif
  }

#pragma unroll
  for (int i = 0; i < TILE_ROWS; ++i) {
    const int row = PHASES > 1 ? FN(target)(place[i], phase) : FN(tile_row)(row_tile, i);
    if ((ROW_TILES * TILE_ROWS != ROWS && FN(tile_row)(row_tile, i) >= ROWS) || (PHASES > 1 && row < 0))
      continue;
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS; ++j) {
      const int c = column + j * VEC_CHANNELS;
      if (COLUMNS % TILE_WIDTH != 0 && (c < first_column || c >= COLUMNS)) continue;
      FN(store)(k, row, c, depth_part * TAP_PARTS + tap_part, sum[i][j], totals);
    }
  }
}

#ifdef ITEMS
// In each of its TURNS a group takes ROW_THREADS rows of tiles, each across all columns, and so can sum what
// it stores.
INLINE void FN(run)(Context k, uint group) {
  const uint thread = get_local_id(0);
  vec totals[MAX(SUMS, 1)];
#pragma unroll
  for (int s = 0; s < SUMS; ++s) totals[s] = 0;
#pragma unroll 1
  for (int turn = 0; turn < TURNS; ++turn) {
    const uint item = (group * TURNS + turn) * (ROW_THREADS * COLUMN_THREADS) + thread;
    if (thread < ROW_THREADS * COLUMN_THREADS && item < ITEMS) FN(run_tile)(k, item, totals);
  }
  FN(publish)(k, totals, group, 0, COLUMN_THREADS * WIDTH);
}
#else
INLINE void FN(run)(Context k, uint item) {
  FN(run_tile)(k, item, 0);
}
#endif
