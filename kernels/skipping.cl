// One pass of a pointwise contraction as C[M][N] = sum over K of A * B, which skips the zeroes of A. It is
// for CPUs with samples in the lanes. A comes from skipping_marks.cl.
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

// B is a tensor, whose vecs hold samples, or the weights, whose vecs hold filters. It is TURNED if that is K.
#if WEIGHT_GRADIENT
#define B_ELEMENT(sample, c) READ(B, (ptrdiff_t)(sample)*N + (ptrdiff_t)(c)*WIDTH)
#else
#define B_ELEMENT(filter, c) READ(B, FN(weight_index)(filter, 0, 0) + (ptrdiff_t)(c)*FILTER_BLOCK)
#endif

// A vec of columns from each of WIDTH rows of B. What lies outside is zero.
INLINE void FN(read_square)(Context k, int n, int depth, vec* square) {
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    const bool exists = TURNED ? N % WIDTH == 0 || n + i < N : K % WIDTH == 0 || depth + i < K;
    square[i] = !exists ? (vec)0 : TURNED ? B_ELEMENT(depth, n + i) : B_ELEMENT(n, depth + i);
  }
  if (TURNED) transpose(square);
}

INLINE void FN(copy_panel)(Context k, int first_vec, int first_k, local vec* panel) {
#pragma unroll 1
  for (int n = 0; n < TILE_VECS * (RUN / WIDTH); ++n) {
    // In the order of B's memory.
    const int j = TURNED ? n % TILE_VECS : n / (RUN / WIDTH);
    const int depth = (TURNED ? n / TILE_VECS : n % (RUN / WIDTH)) * WIDTH;
    if (K % RUN != 0 && first_k + depth >= K) continue;
    vec square[WIDTH];
    FN(read_square)(k, (first_vec + j) * WIDTH, first_k + depth, square);
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) panel[(depth + i) * TILE_VECS + j] = square[i];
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
  const int filter = FILTERS_ARE_N ? n : m, channel = FILTERS_ARE_N ? m : n;
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    if (PADDED_CHANNELS % WIDTH != 0 && channel + i >= PADDED_CHANNELS) break;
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
