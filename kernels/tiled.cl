// A contraction in any of its three passes as a tiled matrix product, C[M][N] = sum over K of A * B,
// for each of GROUPS groups. A group of THREADS threads takes a TILE_M by TILE_N tile and one of PARTS
// runs of K, whose operands pass through STAGES buffers of local memory, TILE_K deep.
//
//   pass              M               N         K               A    B
//   forward           output rows     filters   taps, channels  X    W
//   input gradient    input rows      channels  taps, filters   DY   W
//   WEIGHT_GRADIENT   taps, channels  filters   output rows     X    DY
//
// Operands are copied in words of one vec, as they lie in memory: along K where they are K_MAJOR, and else
// along M or N. A tile product (tile_*.cl) says where a word goes, multiplies and hands the sums back,
// and tile_run.cl puts the pieces together.

#define A_WORDS_ACROSS ((A_K_MAJOR ? TILE_K : TILE_M) / WIDTH)
#define B_WORDS_ACROSS ((B_K_MAJOR ? TILE_K : TILE_N) / WIDTH)
#define A_WORDS (TILE_M * TILE_K / WIDTH)
#define B_WORDS (TILE_N * TILE_K / WIDTH)
#define A_COPIES CEIL_DIV(A_WORDS, THREADS)
#define B_COPIES CEIL_DIV(B_WORDS, THREADS)
#define M_TILES CEIL_DIV(M, TILE_M)
#define N_TILES CEIL_DIV(N, TILE_N)
#define STEPS CEIL_DIV(CEIL_DIV(K, TILE_K), PARTS)
#ifdef USED_ROWS
// Sparse rows are counted at run time, and come in whole tiles.
#define TILE_STEPS tile.steps
#else
#define TILE_STEPS STEPS
#endif
#define WHOLE_K (K == STEPS * PARTS * TILE_K)

typedef struct {
  int m, n, k;  // where the tile starts
  int group, part, sum_part;
  Place phase;
#ifdef USED_ROWS
  Context context;
  int steps;
#endif
} FN(Tile);

INLINE Tap FN(tap_at)(FN(Tile) tile, uint window) {
  const uint tap = window / DEPTH;
  return FN(tap)(tile.phase, tap / REACH(LAST), tap % REACH(LAST));
}

// A tile that POOLS takes its rows window by window.
#define TILE_ACROSS 1
#define TILE_DOWN 2
INLINE int FN(grid_row)(uint m) {
#if POOLS
  const uint window = m / 4, across = GRID_SIZE(LAST) / 2;
  return (window / across * 2 + m / 2 % 2) * GRID_SIZE(LAST) + window % across * 2 + m % 2;
#else
  return m;
#endif
}

// The offset in A of the word at (m, k) of the whole product, and whether there is one.
INLINE bool FN(find_a)(FN(Tile) tile, int m, int k, int* offset) {
  const Place place = PLACE(tile.context, WEIGHT_GRADIENT ? k : FN(grid_row)(m));
  const uint window = WEIGHT_GRADIENT ? m : k;
  const Tap tap = FN(tap_at)(tile, window);
  *offset = FN(source)(place, tap) * A_PITCH + tile.group * DEPTH + window % DEPTH;
  return (M % TILE_M == 0 || m < M) & (WHOLE_K || k < K) & (PHASES == 1 || tap.index >= 0) &
         FN(inside)(place, tap, AXES);
}

INLINE bool FN(find_b)(FN(Tile) tile, int n, int k, int* offset) {
  bool exists = (N % TILE_N == 0 || n < N) & (WHOLE_K || k < K);
#if WEIGHT_GRADIENT
  *offset = k * (GROUPS * N) + tile.group * N + n;
#elif TRANSPOSED
  const int tap = PHASES == 1 ? (uint)k / DEPTH : FN(tap_at)(tile, k).index;
  exists &= PHASES == 1 || tap >= 0;
  *offset = FN(weight_index)(tile.group * DEPTH + (uint)k % DEPTH, n, tap);
#else
  *offset = k * (GROUPS * N) + tile.group * N + n;
#endif
  return exists;
}

#if ASYNC_COPY
typedef int FN(Held);
#define COPY(i, slot, X, offset, exists) copy_async(stage + (slot), X + (offset), exists, X##_REREAD)
#else
// Words wait in registers while the stage before theirs is multiplied.
typedef WORD FN(Held);
#define COPY(i, slot, X, offset, exists) held[i] = (exists) ? *(global const WORD*)(X + (offset)) : (WORD)0
#endif

INLINE void FN(fetch)(Context k, FN(Tile) tile, int step, local WORD* stage, FN(Held) * held) {
  const uint thread = get_local_id(0);
  const int first_k = tile.k + step * TILE_K;
  int offset;
#pragma unroll
  for (int i = 0; i < A_COPIES; ++i) {
    const int line = thread / A_WORDS_ACROSS + i * (THREADS / A_WORDS_ACROSS), word = thread % A_WORDS_ACROSS;
    if (A_WORDS % THREADS != 0 && thread + i * THREADS >= A_WORDS) continue;
    const bool exists = A_K_MAJOR ? FN(find_a)(tile, tile.m + line, first_k + word * WIDTH, &offset)
                                  : FN(find_a)(tile, tile.m + word * WIDTH, first_k + line, &offset);
    COPY(i, FN(a_slot)(line, word), A, offset, exists);
  }
#pragma unroll
  for (int i = 0; i < B_COPIES; ++i) {
    const int line = thread / B_WORDS_ACROSS + i * (THREADS / B_WORDS_ACROSS), word = thread % B_WORDS_ACROSS;
    if (B_WORDS % THREADS != 0 && thread + i * THREADS >= B_WORDS) continue;
    const bool exists = B_K_MAJOR ? FN(find_b)(tile, tile.n + line, first_k + word * WIDTH, &offset)
                                  : FN(find_b)(tile, tile.n + word * WIDTH, first_k + line, &offset);
    COPY(A_COPIES + i, FN(b_slot)(line, word), B, offset, exists);
  }
}

#if ASYNC_COPY
INLINE void FN(multiply_all)(Context k, FN(Tile) tile, FN(Sums) * sums) {
  local WORD* const stages = (local WORD*)SCRATCH;
  // A stage is refilled once no product that may still be running reads it.
  const int ahead = STAGES - 1 - PRODUCTS_IN_FLIGHT;
#pragma unroll
  for (int step = 0; step < ahead; ++step) {
    if (step < TILE_STEPS) FN(fetch)(k, tile, step, stages + step * STAGE_WORDS, 0);
    commit_copies();
  }
  int reading = 0, writing = ahead;
#pragma unroll 1
  for (int step = 0; step < TILE_STEPS; ++step) {
    WAIT_FOR_COPIES(STAGES - 2 - PRODUCTS_IN_FLIGHT);
    FN(before_barrier)();
    barrier(CLK_LOCAL_MEM_FENCE);
    FN(start_product)(stages + reading * STAGE_WORDS, sums);
    if (step + ahead < TILE_STEPS) FN(fetch)(k, tile, step + ahead, stages + writing * STAGE_WORDS, 0);
    commit_copies();
    FN(multiply)(stages + reading * STAGE_WORDS, sums);
    reading = reading + 1 == STAGES ? 0 : reading + 1;
    writing = writing + 1 == STAGES ? 0 : writing + 1;
  }
  FN(finish_products)(sums);
}
#else
INLINE void FN(multiply_all)(Context k, FN(Tile) tile, FN(Sums) * sums) {
  const uint thread = get_local_id(0);
  FN(Held) held[A_COPIES + B_COPIES];
  FN(fetch)(k, tile, 0, 0, held);
#pragma unroll 1
  for (int step = 0; step < TILE_STEPS; ++step) {
    local WORD* const stage = (local WORD*)SCRATCH + step % 2 * STAGE_WORDS;
#pragma unroll
    for (int i = 0; i < A_COPIES; ++i) {
      const uint word = thread + i * THREADS;
      if (word < A_WORDS) stage[FN(a_slot)(word / A_WORDS_ACROSS, word % A_WORDS_ACROSS)] = held[i];
    }
#pragma unroll
    for (int i = 0; i < B_COPIES; ++i) {
      const uint word = thread + i * THREADS;
      if (word < B_WORDS)
        stage[FN(b_slot)(word / B_WORDS_ACROSS, word % B_WORDS_ACROSS)] = held[A_COPIES + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (step + 1 < TILE_STEPS) FN(fetch)(k, tile, step + 1, 0, held);
    FN(multiply)(stage, sums);
  }
}
#endif

// The row of the result, or -1, for a line of the tile.
INLINE int FN(result_row)(FN(Tile) tile, int line) {
  const int m = tile.m + line;
  if (M % TILE_M != 0 && m >= M) return -1;
#ifdef USED_ROWS
  return WEIGHT_GRADIENT || tile.steps > 0 ? m : -1;
#else
  return POOLS ? m / 4 : PHASES == 1 ? m : FN(target)(FN(place)(m), tile.phase);
#endif
}

INLINE FN(Tile) FN(tile_of)(Context k, uint group) {
  FN(Tile) tile;
  tile.n = group % N_TILES * TILE_N;
  const int m_tile = group / N_TILES % M_TILES;
  group /= N_TILES * M_TILES;
  const int phase = group % PHASES, part = group / PHASES % PARTS;
  tile.part = part;
  tile.sum_part = phase * M_TILES + m_tile;
  tile.m = m_tile * TILE_M;
  tile.k = part * STEPS * TILE_K;
  tile.phase = FN(phase)(phase);
  tile.group = GROUPS == 1 ? 0 : group / (PHASES * PARTS);
#ifdef USED_ROWS
  tile.context = k;
#if WEIGHT_GRADIENT
  const ulong all_steps = USED_ROWS / TILE_K;
  tile.k = part * all_steps / PARTS * TILE_K;
  tile.steps = (part + 1) * all_steps / PARTS - tile.k / TILE_K;
#else
  tile.steps = tile.m < USED_ROWS ? STEPS : 0;
#endif
#endif

  return tile;
}
