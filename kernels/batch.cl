// Which sample a slot of the batch holds.

// Slots past the batch's end repeat its first sample, which keeps them finite.
INLINE uint FN(place)(Context k, uint slot) {
  return slot < k->step.count ? slot : 0;
}

INLINE uint FN(sample)(Context k, uint slot) {
#if TRAINING
  return ORDER[k->step.first + FN(place)(k, slot)];
#else
  return k->step.first + FN(place)(k, slot);
#endif
}

#ifdef SAMPLES
// Where its values start in SAMPLES.
INLINE size_t FN(start)(Context k, uint slot) {
  const size_t stored_at =
      k->step.is_streamed ? k->step.window_offset + FN(place)(k, slot) : FN(sample)(k, slot);
  return stored_at * (CHANNELS * SAMPLE_POSITIONS);
}
#endif
