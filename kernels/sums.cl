// Adds up the SUMS running sums of a group's ROW_THREADS by COLUMN_THREADS threads in a fixed order, and
// writes them as one part of TOTALS: [part][sum][channel]. The first thread's are for `channel`, its
// neighbours' for the vecs after that, and those from `end` on are dropped. Every thread of the group must
// call it.

#define ROW_NUMBERS (COLUMN_THREADS * WIDTH)

#if SUMS > 0
// The sums after the first TOTALS_SUMS are for another reader.
INLINE void FN(write_total)(Context k, int part, int s, int channel, real total) {
#ifdef MORE_TOTALS
  if (s >= TOTALS_SUMS) {
    MORE_TOTALS[part * MORE_TOTALS_STRIDE + (s - TOTALS_SUMS) * MORE_TOTALS_PITCH + channel] = total;
    return;
  }
#endif
  TOTALS[part * TOTALS_STRIDE + s * TOTALS_PITCH + channel] = total;
}
#endif

INLINE void FN(publish)(Context k, vec* sums, int part, int channel, int end) {
#if SUMS > 0
  const uint thread = THREADS == 1 ? 0 : get_local_id(0);
#if ROW_THREADS > 1
  // Each thread then adds up one number's column.
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int s = 0; s < SUMS; ++s) ((local vec*)SCRATCH)[s * THREADS + thread] = sums[s];
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 2
  for (int turn = 0; turn < CEIL_DIV(SUMS * ROW_NUMBERS, THREADS); ++turn) {
    const uint s = (turn * THREADS + thread) / ROW_NUMBERS, own = (turn * THREADS + thread) % ROW_NUMBERS;
    if (s >= SUMS || channel + (int)own >= end) continue;
    local const real* const column = (local const real*)SCRATCH + s * (THREADS * WIDTH) + own;
    real quarters[4] = {0, 0, 0, 0};
#pragma unroll
    for (int row = 0; row < ROW_THREADS; ++row) quarters[row % 4] += column[row * ROW_NUMBERS];
    FN(write_total)(k, part, s, channel + own, (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]));
  }
#else
  if (thread >= COLUMN_THREADS || channel + (int)thread * WIDTH >= end) return;
#pragma unroll
  for (int s = 0; s < SUMS; ++s) {
#if LANES > 1
    FN(write_total)(k, part, s, channel, sum_of_lanes(sums[s]));
#else
#pragma unroll
    for (int i = 0; i < WIDTH; ++i)
      FN(write_total)(k, part, s, channel + thread * WIDTH + i, lane_of(sums[s], i));
#endif
  }
#endif
#endif
}
