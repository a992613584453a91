// A pass of a contraction as C[M][N] = sum over K of A * B, which skips the zeroes of A. It is for CPUs with
// samples in the lanes. A comes from skipping_marks.cl. Only a weight gradient may have several taps.
//
// A row of C is TILE_VECS sums in registers, and each number of A that is not zero adds a row of B to them.
// That reads a vec for every multiplication, so B is copied RUN rows at a time into the first cache. An item
// takes ITEM_SQUARES times WIDTH rows, and one of PARTS runs of K.

#define N_VECS CEIL_DIV(N, WIDTH)
#define N_TILES CEIL_DIV(N_VECS, TILE_VECS)
#define M_TILES CEIL_DIV(M_SQUARES, ITEM_SQUARES)
#define PART_RUNS CEIL_DIV(CEIL_DIV(K, RUN), PARTS)
// Sums wait in local memory for the next run, if there is one, and else only for their neighbours.
#define KEPT_SQUARES (PART_RUNS > 1 ? ITEM_SQUARES : 1)

// A vec of columns from each of WIDTH rows of B. What lies outside is zero. B is TURNED where its vecs, of
// samples or of filters, run along K.
INLINE void FN(read_square)(Context k, int n, int depth, vec* square) {
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    bool exists = TURNED ? N % WIDTH == 0 || n + i < N : K % WIDTH == 0 || depth + i < K;
#if WEIGHT_GRADIENT && POINTWISE
    const size_t index = (size_t)depth * N + (size_t)(n + i) * WIDTH;
#elif WEIGHT_GRADIENT
    const uint number = (uint)(n + i) / DEPTH;
    const Place place = FN(place)((uint)depth / WIDTH);
    const Tap tap = FN(tap)(FN(phase)(0), number / SIZE(LAST), number % SIZE(LAST));
    exists &= FN(inside)(place, tap, AXES);
    const int index = (FN(source)(place, tap) * DEPTH + (uint)(n + i) % DEPTH) * WIDTH;
#else
    const size_t index =
        FN(weight_index)(TURNED ? depth : n, 0, 0) + (size_t)((TURNED ? n : depth) + i) * FILTER_BLOCK;
#endif
    square[i] = exists ? READ(B, index) : (vec)0;
  }
  if (TURNED) transpose(square);
}

INLINE void FN(copy_square)(Context k, int first_vec, int first_k, int j, int depth, local vec* panel) {
  if (K % RUN != 0 && first_k + depth >= K) return;
  vec square[WIDTH];
  FN(read_square)(k, (first_vec + j) * WIDTH, first_k + depth, square);
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) panel[(depth + i) * TILE_VECS + j] = square[i];
}

// In the order of B's memory, or where there are taps, so that each column finds its own once.
#define ROW_BY_ROW (TURNED && TAPS == 1)
INLINE void FN(copy_panel)(Context k, int first_vec, int first_k, local vec* panel) {
#pragma unroll 1
  for (int outer = 0; outer < (ROW_BY_ROW ? RUN / WIDTH : TILE_VECS); ++outer) {
#pragma unroll 1
    for (int inner = 0; inner < (ROW_BY_ROW ? TILE_VECS : RUN / WIDTH); ++inner)
      FN(copy_square)(k, first_vec, first_k, ROW_BY_ROW ? inner : outer, (ROW_BY_ROW ? outer : inner) * WIDTH,
                      panel);
  }
}

// Joins a run's marks into 64 bits for each of a square's rows.
INLINE void FN(read_marks)(Context k, int square, int first_k, ulong* bits) {
  union {
    int_vec all[2];
    uint at[2][WIDTH];
  } halves = {{0, 0}};
#pragma unroll
  for (int depth = 0; depth < RUN; depth += WIDTH) {
    if (K % RUN != 0 && first_k + depth >= K) break;
    const size_t depths = (uint)(first_k + depth) / WIDTH;
    halves.all[depth / 32] |= ((global const int_vec*)MARKS)[depths * M_SQUARES + square] << depth % 32;
  }
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) bits[i] = upsample(halves.at[1][i], halves.at[0][i]);
}

INLINE void FN(add_rows)(local const vec* panel, global const real* factors, ulong bits, bool first,
                         local vec* row) {
  vec sum[TILE_VECS];
#pragma unroll
  for (int j = 0; j < TILE_VECS; ++j) sum[j] = first ? (vec)0 : row[j];
#pragma unroll 1
  for (; bits != 0; bits &= bits - 1) {
    const size_t lowest = popcount(~bits & (bits - 1));
    const vec factor = factors[lowest * WIDTH];
#pragma unroll
    for (int j = 0; j < TILE_VECS; ++j) sum[j] += factor * panel[lowest * TILE_VECS + j];
  }
#pragma unroll
  for (int j = 0; j < TILE_VECS; ++j) row[j] = sum[j];
}

// Hands on WIDTH rows of a vec of columns.
INLINE void FN(finish)(Context k, local const vec* sums, int m, int n, int part) {
  vec square[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) square[i] = sums[i * TILE_VECS];
#if WEIGHT_GRADIENT
  if (!FILTERS_ARE_N) transpose(square);
  // The channels of all taps lie one after another.
  const int filter = FILTERS_ARE_N ? n : m, channel = FILTERS_ARE_N ? m : n;
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    if (TAPS * DEPTH % WIDTH != 0 && channel + i >= TAPS * DEPTH) break;
    FN(take_gradient)(k, part, FN(weight_index)(filter, channel, 0) + i * FILTER_BLOCK, square[i]);
  }
#else
  transpose(square);
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    if (N % WIDTH == 0 || n + i < N) FN(store)(k, m / WIDTH, n + i, 0, square[i], 0);
  }
#endif
}

INLINE void FN(run)(Context k, uint item) {
  local vec* const panel = (local vec*)SCRATCH;
  const int part = item / (N_TILES * M_TILES), first_square = item / N_TILES % M_TILES * ITEM_SQUARES;
  // The last tile moves back to stay inside B.
  const int own_vec = item % N_TILES * TILE_VECS, first_vec = MIN(own_vec, N_VECS - TILE_VECS);
  const int runs = MIN(PART_RUNS, CEIL_DIV(K, RUN) - part * PART_RUNS);
#pragma unroll 1
  for (int run = 0; run < runs; ++run) {
    const int first_k = (part * PART_RUNS + run) * RUN;
    FN(copy_panel)(k, first_vec, first_k, panel);
#pragma unroll 1
    for (int square = 0; square < MIN(ITEM_SQUARES, M_SQUARES - first_square); ++square) {
      const int m = (first_square + square) * WIDTH;
      local vec* const sums = panel + (RUN + square % KEPT_SQUARES * WIDTH) * TILE_VECS;
      global const real* const factors =
          FACTORS + ((size_t)(part * PART_RUNS + run) * M_SQUARES + first_square + square) * (RUN * WIDTH);
      ulong bits[WIDTH];
      FN(read_marks)(k, first_square + square, first_k, bits);
#pragma unroll 1
      for (int i = 0; i < WIDTH; ++i)
        FN(add_rows)(panel, factors + i, bits[i], run == 0, sums + i * TILE_VECS);
      if (run < runs - 1) continue;
#pragma unroll 1
      for (int j = own_vec - first_vec; j < TILE_VECS; ++j)
        FN(finish)(k, sums + j, m, (first_vec + j) * WIDTH, part);
    }
  }
}
