// Copies one weight into the layout of the unfolded product, or (BACKWARD) sums the PARTS of its gradient
// there. That product has COPIED_TAPS of the TAPS in each of its own, which has FLAT_CHANNELS channels, and
// each group's filters FILTER_PITCH apart. Padding gets zero.

// `depth` counts through the flat product's taps and channels.
INLINE int FN(flat_index)(uint filter, int depth) {
  return (filter / FLAT_BLOCK * (TAPS / COPIED_TAPS * FLAT_CHANNELS) + depth) * FLAT_BLOCK +
         filter % FLAT_BLOCK;
}

INLINE void FN(run)(Context k, uint item) {
#if BACKWARD
  const uint filter = item % PADDED_FILTERS, channel = item / PADDED_FILTERS % PADDED_CHANNELS;
  const uint tap = item / (PADDED_FILTERS * PADDED_CHANNELS);
  const int index = FN(flat_index)(filter / GROUP_FILTERS * FILTER_PITCH + filter % GROUP_FILTERS,
                                   tap / COPIED_TAPS * FLAT_CHANNELS + tap % COPIED_TAPS * DEPTH + channel);
  real sum = 0;
  if (filter < GROUPS * GROUP_FILTERS && channel < DEPTH) {
#pragma unroll 16
    for (int part = 0; part < PARTS; ++part) sum += X[part * PART_STRIDE + index];
  }
  Y[FN(weight_index)(filter, channel, tap)] = sum;
#else
  const uint filter = item % FLAT_FILTERS, depth = item / FLAT_FILTERS, channel = depth % FLAT_CHANNELS;
  const uint group = filter / FILTER_PITCH, own = filter % FILTER_PITCH;
  const bool exists = group < GROUPS && own < GROUP_FILTERS && channel < COPIED_TAPS * DEPTH;
  const int index = FN(weight_index)(group * GROUP_FILTERS + own, channel % DEPTH,
                                     depth / FLAT_CHANNELS * COPIED_TAPS + channel / DEPTH);
  WRITE_ONE(Y, FN(flat_index)(filter, depth), exists ? X[index] : 0);
#endif
}
