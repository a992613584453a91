// The maximum or the mean of a window. With KEEP_WINNERS, also notes which tap held each maximum.
// In the channels whose SIGNS are negative, the minimum takes its place, and where they are zero the first
// tap.

INLINE vec FN(value)(Context k, int row, int c) {
  const Place place = PLACE(k, row);
  vec result = MAXIMUM ? -INFINITY : 0;
  vec winner = 0;
#ifdef SIGNS
  const vec weight = read_channels(SIGNS_SPACE, SIGNS + c);
  const vec signs = weight < 0 ? (vec)-1 : weight > 0 ? (vec)1 : (vec)0;
#else
  const vec signs = 1;
#endif
  vec first = 0;
  bool has_first = false;
#pragma unroll TAP_UNROLL
  for (int t = 0; t < TAPS; ++t) {
    const Tap tap = FN(tap)(FN(phase)(0), t / SIZE(LAST), t % SIZE(LAST));
    const bool inside = FN(inside)(place, tap, AXES);
    // A GPU would not overlap loads that stand behind branches.
    if (ON_CPU && !inside) continue;
    const vec x = FN(load)(k, inside ? FN(source)(place, tap) : 0, c);
#if MAXIMUM
    keep_larger(&result, &winner, inside ? x * signs : (vec)-INFINITY, t);
    first = has_first ? first : x;
    has_first |= inside;
#else
    result += or_zero(inside, x);
#endif
  }
#if KEEP_WINNERS
  WRITE(WINNERS, (row * PITCH + c) * LANES, winner);
#endif
  if (!MAXIMUM) return result * (R(1.0) / TAPS);
  return signs == 0 ? first : result * signs;
}
