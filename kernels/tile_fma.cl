// The portable tile product: each thread keeps THREAD_M by THREAD_N sums, in squares of WIDTH.

#define THREADS_N (TILE_N / THREAD_N)
#define THREADS_M (TILE_M / THREAD_M)
#define SQUARES_M (THREAD_M / WIDTH)
#define SQUARES_N (THREAD_N / WIDTH)
#define A_SLOTS (TILE_M * TILE_K / WIDTH + TILE_M / WIDTH)

typedef struct {
  vec at[THREAD_M][SQUARES_N];
} FN(Sums);

// A spare word after every WIDTH lines along K puts the threads' squares in different banks.
INLINE int FN(a_slot)(int line, int word) {
  return A_K_MAJOR ? line * (TILE_K / WIDTH) + line / WIDTH + word : line * (TILE_M / WIDTH) + word;
}
INLINE int FN(b_slot)(int line, int word) {
  return A_SLOTS +
         (B_K_MAJOR ? line * (TILE_K / WIDTH) + line / WIDTH + word : line * (TILE_N / WIDTH) + word);
}

INLINE void FN(clear)(FN(Sums) * sums) {
#pragma unroll
  for (int i = 0; i < THREAD_M * SQUARES_N; ++i) sums->at[i / SQUARES_N][i % SQUARES_N] = 0;
}

// Reads a square of an operand so that square[k] runs along M or N. Consecutive lines are `stride` apart.
INLINE void FN(read_square)(local const WORD* first, int stride, bool k_major, vec* square) {
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) square[i] = PASTE(read_, A_FORMAT)(local, first + i * stride);
  if (k_major) transpose(square);
}

INLINE void FN(multiply)(local const WORD* stage, FN(Sums) * sums) {
  const int own_m = get_local_id(0) / THREADS_N, own_n = get_local_id(0) % THREADS_N;
#pragma unroll
  for (int word = 0; word < TILE_K / WIDTH; ++word) {
    vec a[SQUARES_M][WIDTH], b[SQUARES_N][WIDTH];
#pragma unroll
    for (int i = 0; i < SQUARES_M; ++i) {
      const int square = own_m + i * THREADS_M;
      const int slot = A_K_MAJOR ? square * (TILE_K + 1) + word : FN(a_slot)(word * WIDTH, square);
      FN(read_square)(stage + slot, (A_K_MAJOR ? TILE_K : TILE_M) / WIDTH, A_K_MAJOR, a[i]);
    }
#pragma unroll
    for (int j = 0; j < SQUARES_N; ++j) {
      const int square = own_n + j * THREADS_N;
      const int slot = B_K_MAJOR ? A_SLOTS + square * (TILE_K + 1) + word : FN(b_slot)(word * WIDTH, square);
      FN(read_square)(stage + slot, (B_K_MAJOR ? TILE_K : TILE_N) / WIDTH, B_K_MAJOR, b[j]);
    }
#pragma unroll
    for (int d = 0; d < WIDTH; ++d) {
#pragma unroll
      for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
        for (int j = 0; j < SQUARES_N; ++j) sums->at[i][j] += lane_of(a[i / WIDTH][d], i % WIDTH) * b[j][d];
      }
    }
  }
}

// The product is finished when `multiply` returns.
INLINE void FN(before_barrier)(void) {}
INLINE void FN(start_product)(local const WORD* stage, FN(Sums) * sums) {}
INLINE void FN(finish_products)(FN(Sums) * sums) {}

INLINE vec FN(read_spilled)(local const real* row, int column) {
  return read_real(local, row + column);
}

INLINE void FN(spill)(FN(Sums) * sums, local real* results, int pass) {
  const uint own_m = get_local_id(0) / THREADS_N, own_n = get_local_id(0) % THREADS_N;
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
    const uint row = (own_m + i / WIDTH * THREADS_M) * WIDTH + i % WIDTH;
    if (row / PASS_ROWS != pass) continue;
#pragma unroll
    for (int j = 0; j < SQUARES_N; ++j) {
      write_real(local, results + row % PASS_ROWS * RESULT_PITCH + (own_n + j * THREADS_N) * WIDTH,
                 sums->at[i][j]);
    }
  }
}
