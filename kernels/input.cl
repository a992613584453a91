// Gathers the batch from SAMPLES, augments and normalises it. Each item takes SPAN positions along the
// last axis of one sample, or if it TURNS_LINES of a block's samples. SCALING holds a scale per channel, an
// offset per channel and the background.

#define ONE_VEC (!ON_CPU && PITCH == WIDTH)

typedef struct {
  global const SAMPLES_FORMAT* values;
  real background;
  real tint[1 + AXES];  // of the channel being read
} FN(Sample);

// The stored value at these coordinates of the input, which may lie outside it.
INLINE real FN(read)(const FN(Sample) * sample, int c, const int* place) {
  int element = c;
  bool inside = c < CHANNELS;
  real tint = TINT ? sample->tint[AXES] : 0;
#pragma unroll
  for (int a = 0; a < AXES; ++a) {
    const int at = (REFLECT ? FN(reflected)(place[a], SIZE(a)) : place[a]) - (SIZE(a) - SAMPLE_SIZE(a)) / 2;
    if (MOVED) inside &= (uint)at < SAMPLE_SIZE(a);
    if (TINT) tint += sample->tint[a] * (at - (SAMPLE_SIZE(a) - 1) * R(0.5));
    element = (uint)element * SAMPLE_SIZE(a) + at;
  }
  element -= DELAY;
  if (!inside || (DELAY != 0 && element < 0)) return sample->background;
  return TINT ? sample->values[element] + tint : sample->values[element];
}

#if WARP
// The same after warping the last two axes about the centre, interpolated between four neighbours.
INLINE real FN(read_warped)(const FN(Sample) * sample, int c, const int* own, const int* shift,
                            const real* warp) {
  const real y = own[LAST - 1] - CENTRE(LAST - 1), x = own[LAST] - CENTRE(LAST);
  const real from_y = warp[0] * y + warp[1] * x + CENTRE(LAST - 1);
  const real from_x = warp[2] * y + warp[3] * x + CENTRE(LAST);
  const real top = floor(from_y), left = floor(from_x);
  real corners[4];
#pragma unroll
  for (int corner = 0; corner < 4; ++corner) {
    int place[AXES];
#pragma unroll
    for (int a = 0; a < AXES; ++a)
      place[a] = shift[a] + (a == LAST       ? (int)left + corner % 2
                             : a == LAST - 1 ? (int)top + corner / 2
                                             : own[a]);
    corners[corner] = FN(read)(sample, c, place);
  }
  return mix(mix(corners[0], corners[1], from_x - left), mix(corners[2], corners[3], from_x - left),
             from_y - top);
}
#endif

#define LINE_VECS CEIL_DIV(SPAN, WIDTH)

// `lines`, if the task has them, are [channel][lane][LINE_VECS].
INLINE void FN(gather)(Context k, uint row, uint lane, vec* lines) {
  const uint slot = SLOT(k, row, POSITIONS) + lane;
  FN(Sample) sample = {SAMPLES + FN(start)(k, slot), SCALING[2 * CHANNELS]};
  const uint key = slot_key(k->step, 0, slot);
  const bool flip = FN(flips)(k->step, key, FN(sample)(k, slot));
  int first[AXES], shift[AXES], cut[AXES];
#pragma unroll
  for (int a = 0; a < AXES; ++a) {
    first[a] = row / POSITIONS_AFTER(a) % SIZE(a);
    shift[a] = FN(shift)(k->step, key, a);
    cut[a] = CUTOUT > 0 ? FN(cutout_start)(key, a) : 0;
  }
#if WARP
  real warp[4];
  FN(draw_warp)(key, warp);
#endif

  Lanes channels;
#pragma unroll CHANNEL_UNROLL
  for (int c = 0; c < PITCH; ++c) {
    const real scale = c < CHANNELS ? SCALING[c] : 0, offset = c < CHANNELS ? SCALING[CHANNELS + c] : 0;
    if (TINT && c < CHANNELS) FN(draw_tint)(key, c, sample.tint);
    for (int i = 0; i < SPAN; ++i) {
      int own[AXES], moved[AXES];
      bool cut_out = CUTOUT > 0;
#pragma unroll
      for (int a = 0; a < AXES; ++a) {
        const int at = first[a] + (a == LAST ? i : 0);
        cut_out &= (uint)(at - cut[a]) < CUTOUT;
        own[a] = flip && a == LAST ? SIZE(a) - 1 - at : at;
        moved[a] = own[a] + shift[a];
      }
#if WARP
      const real stored = FN(read_warped)(&sample, c, own, shift, warp);
#else
      const real stored = FN(read)(&sample, c, moved);
#endif
      const real value = cut_out ? 0 : stored * scale + offset;
#if TURNS_LINES
      ((real*)lines)[(c * LANES + lane) * (LINE_VECS * WIDTH) + i] = value;
#elif ONE_VEC
      channels.at[c] = value;
      if (c == PITCH - 1) WRITE(Y, row * PITCH, channels.all);
#else
      WRITE_ONE(Y, ((row + i) * PITCH + c) * LANES + lane, value);
#endif
    }
  }
}

#if TURNS_LINES
// A sample's line is gathered far faster into neighbouring numbers than into one lane of many vecs.
INLINE void FN(run)(Context k, uint item) {
  vec lines[PITCH * LANES * LINE_VECS];
  for (int line = 1; line <= PITCH * LANES; ++line) lines[line * LINE_VECS - 1] = 0;
  for (int lane = 0; lane < LANES; ++lane) FN(gather)(k, item * SPAN, lane, lines);
  for (int n = 0; n < PITCH * LINE_VECS; ++n) {
    const int c = n / LINE_VECS, first = n % LINE_VECS * WIDTH;
    vec square[WIDTH];
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane)
      square[lane] = lines[(c * LANES + lane) * LINE_VECS + n % LINE_VECS];
    transpose(square);
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      if (first + i < SPAN) WRITE(Y, ((item * SPAN + first + i) * PITCH + c) * LANES, square[i]);
    }
  }
}
#else
INLINE void FN(run)(Context k, uint item) {
  FN(gather)(k, item / LANES * SPAN, item % LANES, 0);
}
#endif
