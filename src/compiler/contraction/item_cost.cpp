#include "compiler/contraction/item_cost.h"

#include <algorithm>
#include <cmath>

namespace clcnn {

double estimated_cycles(const Target& target, bool fused, const ItemWork& work) {
  const double units = fused ? 1 : target.units;
  if (target.on_cpu()) {
    // Two multiply-adds and two loads a cycle, four cycles until a sum can be added to again, and
    // vecs mostly come from the second cache.
    const double loading = 0.55 * work.scalar_loads + 1.2 * work.vec_loads;
    const double step = std::max({work.products / 2, loading, 4.0}) + 0.15 * loading;
    return std::ceil(work.items / units) * (work.steps * step + work.overhead / 3);
  }
  // A unit issues four instructions a cycle for warps of 32, and hands each about two numbers a cycle.
  constexpr double kMemoryLatency = 500;
  const double warps = std::ceil(work.items / 32 / units);
  const double resident = fused ? std::max(1, target.fused_group_size / 32) : 24;
  const double instructions =
      work.steps * (work.products * target.width + work.vec_loads + work.scalar_loads) + work.overhead;
  const double issuing = std::max(std::ceil(warps / 4), 1.6) * instructions;
  const double loading = warps * work.steps * (0.9 * work.vec_loads * target.width + work.scalar_loads);
  return std::max(issuing, loading) + 0.25 * std::min(issuing, loading) +
         std::ceil(warps / resident) * work.waits * kMemoryLatency;
}

}  // namespace clcnn
