// Gathers and normalises samples that need no moving. Each item takes WIDTH positions of a block, and so
// reads whole vecs. Unless the samples are in the lanes, they have one channel.

INLINE void FN(run)(Context k, uint item) {
  const uint row = item * WIDTH;
  size_t starts[LANES];
#pragma unroll
  for (int lane = 0; lane < LANES; ++lane)
    starts[lane] = FN(start)(k, SLOT(k, row, POSITIONS) + lane) + row % POSITIONS;
#pragma unroll 1
  for (int c = 0; c < CHANNELS; ++c) {
    vec square[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane)
      square[lane] = READ(SAMPLES, starts[lane] + c * POSITIONS) * SCALING[c] + SCALING[CHANNELS + c];
#if LANES > 1
    transpose(square);
#endif
#pragma unroll
    for (int i = 0; i < LANES; ++i) WRITE(Y, ((row + i) * CHANNELS + c) * LANES, square[i]);
  }
}
