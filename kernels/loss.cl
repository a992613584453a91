// One sample's loss, which is added to its slot's tally, and the gradient DX of the batch's mean loss.
// With a TEAM of more than one, a group takes the sample, and its first TEAM threads share the classes.

#define AT(c) ((item / LANES * PITCH + (c)) * LANES + item % LANES)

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
#define TARGET(c) ((c) == label ? 1 - SMOOTHING + SMOOTHING / CLASSES : SMOOTHING / CLASSES)
#else
#define TARGET(c) TARGETS[sample * CLASSES + (c)]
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
  const uint slot = k->block * LANES + item;
  const bool counts = slot < k->step.count;
  const size_t sample = ORDER[k->step.first + (counts ? slot : 0)];
#if HAS_LABELS
  const int label = TARGETS[sample];
#else
  int label = 0;
  for (int c = 1; c < CLASSES; ++c) label = TARGET(c) > TARGET(label) ? c : label;
#endif
  global FN(Tally)* const tally = (global FN(Tally)*)TALLIES + slot;
  FN(Tally) sums = {0};
  if (MEMBER == 0) sums = *tally;

  int best = 0;
  real largest = READ_ONE(X, AT(0));
  EACH_CLASS {
    const real x = READ_ONE(X, AT(c));
    best = x > largest ? c : best;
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

#ifdef CLASS_WEIGHTS
  const real class_weight = CLASS_WEIGHTS[label];
#else
  const real class_weight = 1;
#endif
  const real weight = counts ? class_weight / k->step.whole_count : 0;
  real loss = 0;
#if CROSS_ENTROPY
  real sum = 0, mass = 0;
  EACH_CLASS {
    const real x = READ_ONE(X, AT(c)) - largest;
    sum += exp(x);
    mass += TARGET(c);
    loss -= TARGET(c) * x;
  }
  OF_TEAM(sum, ADDED)
  OF_TEAM(mass, ADDED)
  if (MEMBER == 0) loss += mass * log(sum);
  const real share = mass / sum;
#endif
  EACH_CLASS {
#if CROSS_ENTROPY
    const real error = exp(READ_ONE(X, AT(c)) - largest) * share - TARGET(c);
#else
    const real error = READ_ONE(X, AT(c)) - TARGET(c);
    loss += R(0.5) * error * error;
#endif
    WRITE_ONE(DX, AT(c), error * weight);
  }
  OF_TEAM(loss, ADDED)
  if (MEMBER != 0) return;
  for (int c = CLASSES; c < PITCH; ++c) WRITE_ONE(DX, AT(c), 0);

  loss *= class_weight;
#ifdef LOSSES
  LOSSES[item] = counts ? loss : 0;
#endif
  if (!counts) return;
  sums = FN(with_loss)(sums, loss);
#if !HAS_LABELS && CLASSES == 1
  sums.correct += fabs(largest - TARGET(0)) < R(0.5);
#else
  sums.correct += best == label;
#endif
  if (!isfinite(loss) && sums.diverged == 0) sums.diverged = k->step.index + 1;
  *tally = sums;
}
