// The maximum over drawn regions or, if TRANSPOSED, its gradient, which each input gathers from the regions
// that cover it, in a fixed order. Either way a row of TO reads a box of at most REACH rows per axis of
// FROM, whose first and last coordinates are in TABLE.
//
// A winner is noted by its coordinates modulo SIZE. They differ within a region, and an input knows its own
// without looking up where the region starts.

INLINE vec FN(value)(Context k, int row, int c) {
  const uint block = (uint)row / TO_POSITIONS;
  uint first[AXES], last[AXES];
  uint rest = row, own_code = 0;
#pragma unroll
  for (int a = AXES - 1; a >= 0; --a) {
    const uint at = rest % TO_SIZE(a), entry = block * TABLE_SIZE + SPANS_AT(a) + 2 * at;
    rest /= TO_SIZE(a);
    first[a] = TABLE[entry];
    last[a] = FULL_BOXES ? first[a] + REACH(a) - 1 : TABLE[entry + 1];
    own_code += at % SIZE(a) * CODE_STEP(a);
  }

  vec result = TRANSPOSED ? 0 : -INFINITY;
  vec winner = 0;
#pragma unroll TAP_UNROLL
  for (uint t = 0; t < TAPS; ++t) {
    uint from = block, code = 0;
    bool exists = true;
#pragma unroll
    for (int a = 0; a < AXES; ++a) {
      const uint wanted = first[a] + t / TAP_STEP(a) % REACH(a);
      const uint at = FULL_BOXES ? wanted : min(wanted, last[a]);
      exists &= at == wanted;
      from = from * FROM_SIZE(a) + at;
      code += at % SIZE(a) * CODE_STEP(a);
    }
    // A GPU does better to read a row again than to wait for each load in a branch of its own.
    if (ON_CPU && !exists) continue;
    const vec x = FN(load)(k, from, c);
#if TRANSPOSED
    const vec share = READ(WINNERS, from * PITCH + c) == (vec)own_code ? x : (vec)0;
    result += exists ? share : (vec)0;
#else
    if (t == 0) winner = code;
    keep_larger(&result, &winner, x, code);
#endif
  }
#if KEEP_WINNERS
  WRITE(WINNERS, row * PITCH + c, winner);
#endif
  return result;
}
