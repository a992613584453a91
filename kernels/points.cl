// Gathers the batch from point lists, as input.cl does from whole samples. One pass fills Y with the
// background (FILL), one writes the points over it, and for a sparse Y one first sets their bits (MARK).

#if FILL
INLINE void FN(run)(Context k, uint row) {
  for (int i = 0; i < PITCH * LANES; ++i) {
    const int c = i / LANES;
    WRITE_ONE(Y, row * (PITCH * LANES) + i,
              c < CHANNELS ? SCALING[2 * CHANNELS] * SCALING[c] + SCALING[CHANNELS + c] : 0);
  }
}
#else
// Where a position of the sample lands in the input, or -1.
INLINE int FN(landing)(Context k, uint slot, uint sample, uint position) {
  const uint key = slot_key(k->step, 0, slot);
  int landing = 0;
#pragma unroll
  for (int a = AXES - 1; a >= 0; --a) {
    const int at =
        (int)(position % SAMPLE_SIZE(a)) - FN(shift)(k->step, key, a) + (SIZE(a) - SAMPLE_SIZE(a)) / 2;
    if ((uint)at >= SIZE(a)) return -1;
    const bool flip = a == LAST && FN(flips)(k->step, key, sample);
    landing += (flip ? SIZE(a) - 1 - at : at) * POSITIONS_AFTER(a);
    position /= SAMPLE_SIZE(a);
  }
  return landing;
}

INLINE void FN(run)(Context k, uint item) {
  const uint slot = item / SAMPLE_ITEMS;
  if (slot >= k->step.count) return;
  const uint sample = FN(sample)(k, slot);
  for (size_t point = STARTS[sample] + item % SAMPLE_ITEMS; point < STARTS[sample + 1];
       point += SAMPLE_ITEMS) {
    const int position = FN(landing)(k, slot, sample, POINTS[point]);
    if (position < 0) continue;
#if MARK
    atomic_or(BITS + slot * WORDS + position / 32, 1u << position % 32);
#else
#ifdef BITS
    const int row = FN(row_of)(k, slot, position);
#else
    const int row = slot / LANES * POSITIONS + position;
#endif
    for (int c = 0; c < CHANNELS; ++c) {
      WRITE_ONE(Y, (row * PITCH + c) * LANES + slot % LANES,
                (real)SAMPLES[point * CHANNELS + c] * SCALING[c] + SCALING[CHANNELS + c]);
    }
#endif
  }
}
#endif
