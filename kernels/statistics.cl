// Batch normalisation's step between its two passes: adds up the PARTS of two sums per channel in TOTALS
// and leaves the per-channel factors that the second pass needs. A group takes COLUMN_THREADS runs of RUN
// channels.
//
// Forward, the sums are of d and d * d, where d is the distance from the running mean, which keeps the
// variance from cancelling. BACKWARD, they are of the gradient g and of g * (x - mean).
//
// A GPU spends its time here waiting for memory, so every read starts before the first is used.

#define PART_THREADS (THREADS / COLUMN_THREADS)
#define CHANNELS (COLUMN_THREADS * RUN)
#define TURNS CEIL_DIV(PARTS, PART_THREADS)

#if BACKWARD
typedef struct {
  real mean, spread, scale;
} FN(Channel);

INLINE FN(Channel) FN(channel)(Context k, int c) {
  return (FN(Channel)){MEAN[c], INVERSE_DEVIATION[c], SCALE[c]};
}

INLINE void FN(finish)(Context k, int c, FN(Channel) own, real samples, real first, real second) {
  // The input gradient is SCALE * g + X_FACTOR * x + CONSTANT_TERM.
  const real x_factor = -own.scale * own.spread * own.spread * second / samples;
  X_FACTOR[c] = x_factor;
  CONSTANT_TERM[c] = -own.scale * first / samples - x_factor * own.mean;
#if TRAINED
  WEIGHT_GRADIENT[c] = second * own.spread;
  BIAS_GRADIENT[c] = first;
#endif
}
#else
typedef struct {
  real mean, variance, weight, bias;
} FN(Channel);

INLINE FN(Channel) FN(channel)(Context k, int c) {
  return (FN(Channel)){RUNNING_MEAN[c], RUNNING_VAR[c], WEIGHT[c], BIAS[c]};
}

INLINE void FN(finish)(Context k, int c, FN(Channel) own, real samples, real first, real second) {
  const real distance = first / samples;
  const real raw_variance = second / samples - distance * distance;
  const real variance = raw_variance < 0 ? 0 : raw_variance;
  const real mean = own.mean + distance;
  const real spread = 1 / sqrt(variance + EPSILON);
  MEAN[c] = mean;
  INVERSE_DEVIATION[c] = spread;
  SCALE[c] = own.weight * spread;
  SHIFT[c] = own.bias - mean * own.weight * spread;
  RUNNING_MEAN[c] = own.mean + MOMENTUM * distance;
  RUNNING_VAR[c] = own.variance + MOMENTUM * (variance * samples / MAX(samples - 1, 1) - own.variance);
}
#endif

#if RUN == 1
#define Run real
#else
#define Run PASTE(REAL, RUN)
#endif

INLINE void FN(run)(Context k, uint group) {
  const uint thread = THREADS == 1 ? 0 : get_local_id(0);
  const int c = group * CHANNELS + thread;
  const bool finishes = thread < CHANNELS && c < PITCH;
  FN(Channel) own = {0};
  if (finishes) own = FN(channel)(k, c);

  const int column = MIN(group * CHANNELS + thread % COLUMN_THREADS * RUN, PITCH - RUN);
  Run firsts = 0, seconds = 0;
#pragma unroll TURN_UNROLL
  for (int turn = 0; turn < TURNS; ++turn) {
    const int part = turn * PART_THREADS + thread / COLUMN_THREADS;
    const bool exists = PARTS % PART_THREADS == 0 || part < PARTS;
    global const real* const sums = TOTALS + 2 * (exists ? part : 0) * PITCH + column;
    const Run first = *(global const Run*)sums, second = *(global const Run*)(sums + PITCH);
    firsts += exists ? first : 0;
    seconds += exists ? second : 0;
  }
#if THREADS == 1
  const real first = firsts, second = seconds;
#else
  // Rows of both sums, added up in two rounds.
  local real* const rows = (local real*)SCRATCH;
  local Run* const row =
      (local Run*)rows + thread / COLUMN_THREADS * 2 * COLUMN_THREADS + thread % COLUMN_THREADS;
  row[0] = firsts;
  row[COLUMN_THREADS] = seconds;
  barrier(CLK_LOCAL_MEM_FENCE);
  real sum = 0;
#pragma unroll
  for (int i = 0; i < 2 * RUN; ++i) sum += rows[i * THREADS + thread];
  rows[thread] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  real first = 0, second = 0;
#pragma unroll
  for (int at = 0; at < THREADS; at += 2 * CHANNELS) {
    first += rows[at + thread % CHANNELS];
    second += rows[at + CHANNELS + thread % CHANNELS];
  }
#endif
  if (finishes) FN(finish)(k, c, own, (real)k->step.whole_count * POSITIONS, first, second);
}
