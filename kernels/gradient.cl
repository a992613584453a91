// Stores a vec of a weight gradient. update.cl may take the place of this.

INLINE void FN(take_gradient)(Context k, int part, int index, vec gradient) {
  WRITE(GRADIENT, part * PART_STRIDE + index, gradient);
}
