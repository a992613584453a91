// A window's input gradient: each input gathers from the windows that cover it, in a fixed order.

INLINE vec FN(value)(Context k, int row, int c) {
#ifdef BACKGROUND
  if (row < BACKGROUNDS) return READ(BACKGROUND, row * PITCH + c);
#endif
  Place place, phase;
  LOCATE(k, row, &place, &phase);
  vec sum = 0;
#pragma unroll TAP_UNROLL
  for (int t = 0; t < REACHED_TAPS; ++t) {
    const Tap tap = FN(tap)(phase, t / REACH(LAST), t % REACH(LAST));
    const bool covers = tap.index >= 0 && FN(inside)(place, tap, AXES);
    if (ON_CPU && !covers) continue;
    const int from = covers ? FN(source)(place, tap) : 0;
    const vec gradient = FN(load)(k, from, c);
#if MAXIMUM
    const vec share =
        READ(WINNERS, (from * PITCH + c) * LANES) == (vec)(covers ? tap.index : -1) ? gradient : (vec)0;
#else
    const vec share = or_zero(covers, gradient * (R(1.0) / TAPS));
#endif
    sum = t == 0 ? share : sum + share;
  }
  return sum;
}
