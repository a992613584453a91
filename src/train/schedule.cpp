#include "train/schedule.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace clcnn {
namespace {

double half_cosine(double from, double to, double fraction) {
  return to + (from - to) * (1 + std::cos(std::numbers::pi * fraction)) / 2;
}

}  // namespace

std::int64_t RunSchedule::steps_per_epoch() const {
  return (static_cast<std::int64_t>(samples) + batch_size - 1) / batch_size;
}

std::int64_t RunSchedule::epochs() const {
  return (steps + steps_per_epoch() - 1) / steps_per_epoch();
}

std::vector<std::uint32_t> RunSchedule::order(std::int64_t epoch) const {
  std::vector<std::uint32_t> indices(samples);
  std::ranges::iota(indices, 0);
  if (!shuffle) return indices;
  // The standard fixes this generator's output, but not what std::shuffle makes of it.
  std::mt19937_64 random(std::uint64_t{seed} << 32 ^ static_cast<std::uint64_t>(epoch));
  for (std::uint64_t left = samples; left > 1; --left) {
    std::swap(indices[left - 1], indices[(random() >> 32) * left >> 32]);
  }
  return indices;
}

double RunSchedule::rate_factor(std::int64_t step) const {
  const std::int64_t warmup = rate.warmup_steps + std::llround(rate.warmup_epochs * steps_per_epoch());
  if (step < warmup) return static_cast<double>(step + 1) / warmup;
  const double epochs_done = static_cast<double>(step - warmup) / steps_per_epoch();
  const double fraction = static_cast<double>(step - warmup) / (steps - warmup);
  switch (rate.kind) {
    case RateSchedule::Kind::Constant:
      break;
    case RateSchedule::Kind::Step:
      // The margin keeps rounding from delaying a drop: 0.3 / 0.1 is just under 3.
      return std::pow(rate.factor, std::floor(epochs_done / rate.every + 1e-9));
    case RateSchedule::Kind::Exponential:
      return std::pow(rate.factor, epochs_done);
    case RateSchedule::Kind::Linear:
      return std::lerp(1.0, rate.final_factor, fraction);
    case RateSchedule::Kind::Cosine:
      return half_cosine(1, rate.final_factor, fraction);
    case RateSchedule::Kind::OneCycle:
      return fraction < rate.peak_at
                 ? half_cosine(rate.start_factor, 1, fraction / rate.peak_at)
                 : half_cosine(1, rate.final_factor, (fraction - rate.peak_at) / (1 - rate.peak_at));
  }
  return 1;
}

}  // namespace clcnn
