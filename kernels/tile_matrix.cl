// What NVIDIA's two matrix instructions share: the operands' layout and the sums'.
//
// An operand is panels, each all its lines by up to eight words, and a word's place in its line is
// scrambled by the line's number as wgmma's 128-byte and 64-byte swizzles define. That also keeps ldmatrix
// free of bank conflicts. Each warp keeps BLOCKS_M by BLOCKS_N blocks of 16 by 8 sums.

#define B_PANEL_WORDS MIN((B_K_MAJOR ? TILE_K : TILE_N) / WIDTH, 8)
#define A_LINES (A_K_MAJOR ? TILE_M : TILE_K)
#define B_LINES (B_K_MAJOR ? TILE_N : TILE_K)
#define WARPS_N (TILE_N / WARP_N)
#define WARPS_M (THREADS / 32 / WARPS_N)
#define BLOCKS_M (TILE_M / WARPS_M / 16)
#define BLOCKS_N (WARP_N / 8)

typedef struct {
  float at[BLOCKS_M][BLOCKS_N * 4];
  uint quartet;  // the number of these four warps, which wgmma takes together
} FN(Sums);

INLINE int FN(slot)(uint line, uint word, uint lines, uint panel_words) {
  return (word / panel_words * lines + line) * panel_words + ((word ^ line * panel_words / 8) % panel_words);
}
INLINE int FN(a_slot)(int line, int word) {
  return FN(slot)(line, word, A_LINES, A_PANEL_WORDS);
}
INLINE int FN(b_slot)(int line, int word) {
  return TILE_M * TILE_K / WIDTH + FN(slot)(line, word, B_LINES, B_PANEL_WORDS);
}

// Where the warp's blocks start in the tile.
INLINE uint FN(block_m)(int i) {
  return (i * WARPS_M + (uint)get_local_id(0) / 32 / WARPS_N) * 16;
}
INLINE uint FN(block_n)(int j) {
  return (uint)get_local_id(0) / 32 % WARPS_N * WARP_N + j * 8;
}

INLINE void FN(clear)(FN(Sums) * sums) {
  sums->quartet = THREADS == 128 ? 0 : warp_wide(get_local_id(0) / 128);
#pragma unroll
  for (int i = 0; i < BLOCKS_M; ++i) {
#pragma unroll
    for (int j = 0; j < BLOCKS_N * 4; ++j) sums->at[i][j] = 0;
  }
}

// A spilled row has all its vecs' first halves before their second ones, so that neighbours read other banks.
#define SECOND_HALVES (TILE_N / 2 + 4)

INLINE vec FN(read_spilled)(local const real* row, int column) {
  return (vec)(*(local const float4*)(row + column / 2),
               *(local const float4*)(row + SECOND_HALVES + column / 2));
}

INLINE void FN(spill)(FN(Sums) * sums, local real* results, int pass) {
  const uint lane = get_local_id(0) % 32;
#pragma unroll
  for (int i = 0; i < BLOCKS_M; ++i) {
    if (FN(block_m)(i) / PASS_ROWS != pass) continue;
    local real* const own = results + (FN(block_m)(i) % PASS_ROWS + lane / 4) * RESULT_PITCH +
                            lane % 4 / 2 * SECOND_HALVES + lane % 2 * 2;
#pragma unroll
    for (int j = 0; j < BLOCKS_N; ++j) {
      const float* const block = sums->at[i] + 4 * j;
      *(local float2*)(own + FN(block_n)(j) / 2) = (float2)(block[0], block[1]);
      *(local float2*)(own + FN(block_n)(j) / 2 + 8 * RESULT_PITCH) = (float2)(block[2], block[3]);
    }
  }
}
