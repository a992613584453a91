// What one TAP of a window reads of X, channel by channel: zero in the padding.

INLINE vec FN(value)(Context k, int row, int c) {
  const Place place = FN(place)(row);
  const Tap tap = FN(tap)(FN(phase)(0), TAP / SIZE(LAST), TAP % SIZE(LAST));
  return READ_IF(FN(inside)(place, tap, AXES), X, FN(source)(place, tap) * X_PITCH + c);
}
