// Updates the parameters of CHUNKS by one rule, FN(updated), whose state is at `number`. Each item takes
// ITEM_VECS vecs of a chunk, unless the task is one that computes the gradient, and hands it to
// FN(take_gradient).

INLINE void FN(update)(Context k, FN(Chunk) chunk, int number, int index, vec gradient) {
  const vec result = FN(updated)(k, chunk, number, READ(WEIGHTS, index), gradient);
  WRITE(WEIGHTS, index, result);
#ifdef ROUNDED_WEIGHTS
  WRITE(ROUNDED_WEIGHTS, index, result);
#endif
}

#ifdef ITEM_VECS
INLINE void FN(run)(Context k, uint item) {
  const uint first = item * (ITEM_VECS * WIDTH);
  const FN(Chunk) chunk = FN(chunk)(k, first);
  for (int i = 0; i < ITEM_VECS; ++i) {
    const int own = first % CHUNK + i * WIDTH;
    FN(update)(k, chunk, first + i * WIDTH, chunk.offset + own, FN(gradient)(k, chunk, own));
  }
}
#else
INLINE void FN(take_gradient)(Context k, int part, int index, vec gradient) {
  const FN(Chunk) chunk = FN(chunk)(k, 0);
  FN(update)(k, chunk, index, chunk.offset + index, gradient);
}
#endif
