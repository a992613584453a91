// Unfolding gives each output position a row of all that its window reads: [group][tap][DEPTH channels],
// with each group padded to GROUP_PITCH. TRANSPOSED, each input sums the gradients of its copies.

// Where in X channel `c` of the unfolded row comes from, or goes to through `tap`; -1 for nowhere.
INLINE int FN(index)(Place place, Tap tap, uint c) {
#if TRANSPOSED
  const bool exists = c < GROUPS * DEPTH && tap.index >= 0;
  const int channel = c / DEPTH * GROUP_PITCH + tap.index * DEPTH + c % DEPTH;
#else
  const uint t = c % GROUP_PITCH / DEPTH;
  const bool exists = c < GROUPS * GROUP_PITCH && t < TAPS;
  const int channel = c / GROUP_PITCH * DEPTH + c % GROUP_PITCH % DEPTH;
  tap = FN(tap)(FN(phase)(0), t / SIZE(LAST), t % SIZE(LAST));
#endif
  return exists && FN(inside)(place, tap, AXES) ? (FN(source)(place, tap) * X_PITCH + channel) * LANES : -1;
}

INLINE vec FN(copy)(Context k, Place place, Tap tap, int c) {
#if DEPTH % VEC_CHANNELS == 0
  const int index = FN(index)(place, tap, c);
  return index < 0 ? (vec)0 : READ(X, index);
#else
  Lanes lanes;
#pragma unroll
  for (int lane = 0; lane < WIDTH; ++lane) {
    const int index = FN(index)(place, tap, c + lane);
    const real number = READ_ONE(X, max(index, 0));
    lanes.at[lane] = index < 0 ? 0 : number;
  }
  return lanes.all;
#endif
}

INLINE vec FN(value)(Context k, int row, int c) {
  Place place, phase;
  FN(locate)(row, &place, &phase);
  vec sum = 0;
#pragma unroll 1
  for (uint t = 0; t < (TRANSPOSED ? REACHED_TAPS : 1); ++t)
    sum += FN(copy)(k, place, FN(tap)(phase, t / REACH(LAST), t % REACH(LAST)), c);
  return sum;
}
