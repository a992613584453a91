// Winograd's transforms: out = DOWN * in * transpose(ACROSS), for one vec of channels of one tile. The
// matrices have IN_DOWN and IN_ACROSS columns. A spectrum is a tensor with a row per tile, whose channels
// are [point][SPECTRUM_PITCH].
//
//   TO_SPECTRUM    a patch of the loaded tensor becomes a tile's spectrum
//   FROM_SPECTRUM  spectra become a block of STEP by STEP results; where a tile's patch is larger than
//                  that, a block also gathers from the tiles before it
//   otherwise      weights in one layout become weights in another: SPREADS taps to points, or back

#define OUT_DOWN (FROM_SPECTRUM ? STEP_DOWN : PATCH_DOWN)
#define OUT_ACROSS (FROM_SPECTRUM ? STEP_ACROSS : PATCH_ACROSS)

// Adds input line `a` to the outputs from (first_i, first_j) on. Zeroes in the matrices cost nothing.
INLINE void FN(add_line)(vec out[][OUT_ACROSS], const vec* line, int a, int first_i, int first_j) {
  const real down[] = {DOWN}, across[] = {ACROSS};
#pragma unroll
  for (int j = 0; j < OUT_ACROSS; ++j) {
    if (first_j + j >= PATCH_ACROSS) continue;
    vec sum = -R(0.0);
#pragma unroll
    for (int b = 0; b < IN_ACROSS; ++b) {
      const real factor = across[(first_j + j) * IN_ACROSS + b];
      if (factor != 0) sum += factor * line[b];
    }
#pragma unroll
    for (int i = 0; i < OUT_DOWN; ++i) {
      const real factor = first_i + i < PATCH_DOWN ? down[(first_i + i) * IN_DOWN + a] : 0;
      if (factor != 0) out[i][j] += factor * sum;
    }
  }
}

#if !TO_SPECTRUM && !FROM_SPECTRUM
#define IS_TAP(index) ((SIZE_DOWN % STRIDE_DOWN == 0 && SIZE_ACROSS % STRIDE_ACROSS == 0) || (index) >= 0)
// Where a weight lies, or -1 for a tap of the phase that is past the filter's end. The spread weights are
// those of a contraction with a group for each point, and channels that are [phase][channel].
INLINE int FN(index)(bool spread, int filter, int channel, int phase, int at) {
  if (!spread) {
    const int y = at / CEIL_DIV(SIZE_ACROSS, STRIDE_ACROSS) * STRIDE_DOWN + phase / STRIDE_ACROSS;
    const int x = at % CEIL_DIV(SIZE_ACROSS, STRIDE_ACROSS) * STRIDE_ACROSS + phase % STRIDE_ACROSS;
    return y < SIZE_DOWN && x < SIZE_ACROSS ? FN(weight_index)(filter, channel, y * SIZE_ACROSS + x) : -1;
  }
  const uint own = at * PADDED_FILTERS + filter;
  return (own / SPREAD_BLOCK * SPREAD_CHANNELS + phase * PADDED_CHANNELS + channel) * SPREAD_BLOCK +
         own % SPREAD_BLOCK;
}
#endif

INLINE void FN(run)(Context k, uint item) {
  vec out[OUT_DOWN][OUT_ACROSS], line[IN_ACROSS];
  // Adding to negative zero changes nothing, so the compiler drops it.
#pragma unroll
  for (int n = 0; n < OUT_DOWN * OUT_ACROSS; ++n) out[n / OUT_ACROSS][n % OUT_ACROSS] = -R(0.0);

#if TO_SPECTRUM || FROM_SPECTRUM
  const int c = item % COLUMNS * VEC_CHANNELS;
  const uint row = item / COLUMNS;
  const int across = row % GRID_ACROSS, down = row / GRID_ACROSS % GRID_DOWN,
            block = row / (GRID_ACROSS * GRID_DOWN);
  const int top = down * STEP_DOWN - PADDING_DOWN, left = across * STEP_ACROSS - PADDING_ACROSS;
  const int corner = (block * HEIGHT + top) * LENGTH + left;
#endif

#if TO_SPECTRUM
#pragma unroll
  for (int a = 0; a < IN_DOWN; ++a) {
#pragma unroll
    for (int b = 0; b < IN_ACROSS; ++b) {
      const bool inside = (uint)(top + a) < HEIGHT && (uint)(left + b) < LENGTH && c < CHANNELS;
      line[b] = inside ? FN(load)(k, corner + a * LENGTH + b, c) : (vec)0;
    }
    FN(add_line)(out, line, a, 0, 0);
  }
#pragma unroll
  for (int n = 0; n < OUT_DOWN * OUT_ACROSS; ++n) {
    WRITE(SPECTRUM, ((row * POINTS + n) * SPECTRUM_PITCH + c) * LANES, out[n / OUT_ACROSS][n % OUT_ACROSS]);
  }

#elif FROM_SPECTRUM
#pragma unroll
  for (int above = 0; above < CEIL_DIV(PATCH_DOWN, STEP_DOWN); ++above) {
#pragma unroll
    for (int before = 0; before < CEIL_DIV(PATCH_ACROSS, STEP_ACROSS); ++before) {
      if ((uint)(down - above) >= TILES_DOWN || (uint)(across - before) >= TILES_ACROSS) continue;
      const int tile = (block * TILES_DOWN + down - above) * TILES_ACROSS + across - before;
#pragma unroll
      for (int a = 0; a < IN_DOWN; ++a) {
#pragma unroll
        for (int b = 0; b < IN_ACROSS; ++b) {
          line[b] = READ(SPECTRUM, ((tile * POINTS + a * IN_ACROSS + b) * SPECTRUM_PITCH + c) * LANES);
        }
        FN(add_line)(out, line, a, above * STEP_DOWN, before * STEP_ACROSS);
      }
    }
  }
#pragma unroll
  for (int n = 0; n < OUT_DOWN * OUT_ACROSS; ++n) {
    const int i = n / OUT_ACROSS, j = n % OUT_ACROSS;
    if ((uint)(top + i) < HEIGHT && (uint)(left + j) < LENGTH)
      FN(store)(k, corner + i * LENGTH + j, c, 0, out[i][j], 0);
  }

#else
  const int phase = item % (STRIDE_DOWN * STRIDE_ACROSS);
  item /= STRIDE_DOWN * STRIDE_ACROSS;
  // In the weights' own order, so that a CPU streams through them.
  const int channel = item / (FILTER_BLOCK / WIDTH) % PADDED_CHANNELS;
  const int filter =
      item / (FILTER_BLOCK / WIDTH * PADDED_CHANNELS) * FILTER_BLOCK + item % (FILTER_BLOCK / WIDTH) * WIDTH;
#pragma unroll
  for (int a = 0; a < IN_DOWN; ++a) {
#pragma unroll
    for (int b = 0; b < IN_ACROSS; ++b) {
      const int index = FN(index)(!SPREADS, filter, channel, phase, a * IN_ACROSS + b);
      line[b] = IS_TAP(index) ? READ(X, index) : (vec)0;
#pragma unroll 1
      for (int part = 1; part < PARTS; ++part) line[b] += READ(X, part * PART_STRIDE + index);
    }
    FN(add_line)(out, line, a, 0, 0);
  }
#pragma unroll
  for (int n = 0; n < OUT_DOWN * OUT_ACROSS; ++n) {
    const int index = FN(index)(SPREADS, filter, channel, phase, n);
    if (IS_TAP(index)) WRITE(Y, index, out[n / OUT_ACROSS][n % OUT_ACROSS]);
  }
#endif
}
