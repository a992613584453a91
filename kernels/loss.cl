// The losses of a block's samples, which are added to their slots' tallies, and the gradient DX of the
// batch's mean loss. With a TEAM of more than one, a group takes the sample, and its first TEAM threads share
// the classes.

// A number for each sample of the block, and an integer of the same size.
#if LANES > 1
#define Each vec
#define Class PASTE(INTEGER, WIDTH)
#define OUTPUT(c) READ(X, (item * PITCH + (c)) * LANES)
#define WRITE_GRADIENT(c, value) WRITE(DX, (item * PITCH + (c)) * LANES, value)
#else
#define Each real
#define Class INTEGER
#define OUTPUT(c) READ_ONE(X, item* PITCH + (c))
#define WRITE_GRADIENT(c, value) WRITE_ONE(DX, item* PITCH + (c), value)
#endif
#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < LANES; ++lane)

typedef union {
  Each all;
  real at[LANES];
  Class classes;
  INTEGER class_at[LANES];
} FN(Numbers);

typedef struct {
  real loss;
  real rest;  // what rounding has taken from `loss`
  uint correct;
  uint diverged;  // one more than the first step whose loss was not finite
} FN(Tally);

// Adds in twice the precision. The host empties the tallies by the clock, which must not show in the total.
INLINE FN(Tally) FN(with_loss)(FN(Tally) tally, real loss) {
  const real sum = tally.loss + loss, added = sum - tally.loss;
  const real rest = (tally.loss - (sum - added)) + (loss - added) + tally.rest;
  tally.loss = sum + rest;
  tally.rest = rest - (tally.loss - sum);
  return tally;
}

#if HAS_LABELS
#define TARGET(c) \
  (labels.classes == (c) ? (Each)(1 - SMOOTHING + SMOOTHING / CLASSES) : (Each)(SMOOTHING / CLASSES))
#else
INLINE Each FN(target)(Context k, const size_t* samples, int c) {
  FN(Numbers) targets;
  EACH_LANE targets.at[lane] = TARGETS[samples[lane] * CLASSES + c];
  return targets.all;
}
#define TARGET(c) FN(target)(k, samples, c)
#endif

#if TEAM > 1
#define MEMBER ((int)get_local_id(0))
#define EACH_CLASS UNROLL(4) for (int c = MEMBER < TEAM ? MEMBER : CLASSES; c < CLASSES; c += TEAM)

// Returns what each member has given.
INLINE local const real* FN(exchange)(Context k, real own) {
  local real* const all = (local real*)SCRATCH;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (MEMBER < TEAM) all[MEMBER] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  return all;
}
#define OF_TEAM(value, combine)                                                        \
  {                                                                                    \
    local const real* const all = FN(exchange)(k, value);                              \
    real result = all[0];                                                              \
    _Pragma("unroll") for (int i = 1; i < TEAM; ++i) result = combine(result, all[i]); \
    value = result;                                                                    \
  }
#define ADDED(a, b) ((a) + (b))
#else
#define MEMBER 0
#define EACH_CLASS UNROLL(CLASS_UNROLL) for (int c = 0; c < CLASSES; ++c)
#define OF_TEAM(value, combine)
#endif

INLINE void FN(run)(Context k, uint item) {
  const uint first_slot = (k->block + item) * LANES;
  global FN(Tally)* const tallies = (global FN(Tally)*)TALLIES + first_slot;
  size_t samples[LANES];
  FN(Numbers) labels, class_weights, weights;
  FN(Tally) sums[LANES];
  EACH_LANE {
    const size_t sample = samples[lane] = FN(sample)(k, first_slot + lane);
#if HAS_LABELS
    const int label = TARGETS[sample];
#else
    global const real* const targets = TARGETS + sample * CLASSES;
    int label = 0;
    for (int c = 1; c < CLASSES; ++c) label = targets[c] > targets[label] ? c : label;
#endif
    labels.class_at[lane] = label;
#ifdef CLASS_WEIGHTS
    class_weights.at[lane] = CLASS_WEIGHTS[label];
#else
    class_weights.at[lane] = 1;
#endif
    weights.at[lane] = first_slot + lane < k->step.count ? class_weights.at[lane] : 0;
    sums[lane] = MEMBER == 0 ? tallies[lane] : (FN(Tally)){0};
  }

  Class best = 0;
  Each largest = OUTPUT(0);
  EACH_CLASS {
    const Each x = OUTPUT(c);
    best = x > largest ? (Class)c : best;
    largest = x > largest ? x : largest;
  }
#if TEAM > 1
  const real own_largest = largest;
  OF_TEAM(largest, fmax)
  // The first of equals wins. A real holds every class's number exactly.
  real first_best = own_largest == largest ? best : CLASSES;
  OF_TEAM(first_best, fmin)
  best = first_best;
#endif

  const Each weight = weights.all / (real)k->step.whole_count;
  Each loss = 0;
#if CROSS_ENTROPY
  Each sum = 0, mass = 0;
  EACH_CLASS {
    const Each x = OUTPUT(c) - largest;
    sum += exp(x);
    mass += TARGET(c);
    loss -= TARGET(c) * x;
  }
  OF_TEAM(sum, ADDED)
  OF_TEAM(mass, ADDED)
  if (MEMBER == 0) loss += mass * log(sum);
  const Each share = mass / sum;
#endif
  EACH_CLASS {
#if CROSS_ENTROPY
    const Each error = exp(OUTPUT(c) - largest) * share - TARGET(c);
#else
    const Each error = OUTPUT(c) - TARGET(c);
    loss += R(0.5) * error * error;
#endif
    WRITE_GRADIENT(c, error * weight);
  }
  OF_TEAM(loss, ADDED)
  if (MEMBER != 0) return;
  for (int c = CLASSES; c < PITCH; ++c) WRITE_GRADIENT(c, 0);

  FN(Numbers) losses, right;
  losses.all = loss * class_weights.all;
#if !HAS_LABELS && CLASSES == 1
  right.all = fabs(largest - TARGET(0)) < R(0.5) ? (Each)1 : (Each)0;
#else
  right.all = best == labels.classes ? (Each)1 : (Each)0;
#endif
  for (int lane = 0; lane < LANES; ++lane) {
    const bool counts = first_slot + lane < k->step.count;
#ifdef LOSSES
    LOSSES[item * LANES + lane] = counts ? losses.at[lane] : 0;
#endif
    if (!counts) continue;
    FN(Tally) tally = FN(with_loss)(sums[lane], losses.at[lane]);
    tally.correct += right.at[lane] != 0;
    if (!isfinite(losses.at[lane]) && tally.diverged == 0) tally.diverged = k->step.index + 1;
    tallies[lane] = tally;
  }
}
