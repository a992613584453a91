#include "compiler/sparse/site_counts.h"

#include <algorithm>
#include <array>
#include <functional>
#include <future>
#include <span>
#include <thread>
#include <utility>

#include "compiler/arithmetic.h"

namespace clcnn {
namespace {

constexpr std::size_t kProbedSamples = 8;
constexpr std::array<int, 6> kBlockSides{1, 2, 4, 8, 16, 32};

using Positions = std::vector<std::int64_t>;  // in no order

std::int64_t positions_in(std::span<const int> sizes) {
  return std::ranges::fold_left(sizes, std::int64_t{1}, std::multiplies<>());
}

// The most outputs whose windows or regions can meet `length` neighbouring inputs.
std::int64_t outputs_meeting(const Window& window, std::size_t index, std::int64_t length, int inputs,
                             int outputs) {
  const Axis& axis = window.window[index];
  const std::int64_t starts = length + std::int64_t{axis.size - 1} * axis.dilation;
  if (!window.regions) return ceil_div(starts, std::int64_t{axis.stride});
  const std::int64_t distance = window.regions->overlap ? inputs - axis.size : inputs;
  const std::int64_t steps = window.regions->overlap ? outputs - 1 : outputs;
  if (steps == 0) return 1;
  return window.regions->random ? ceil_div(starts, distance / steps) : ceil_div(starts * steps, distance);
}

class Counter {
 public:
  Counter(const PlanRequest& request, const std::vector<SiteSet>& sets)
      : request_(request),
        sets_(sets),
        augmentation_(request.training ? request.settings.augmentation : Augmentation{}),
        flips_(request.training ? augmentation_.flip : request.settings.views != Views::Single) {
    for (const SiteSet& set : sets) {
      bool exact = augmentation_.shift == 0;
      for (const SiteSet::Source& source : set.sources) exact &= exact_[source.set] && !source.window.regions;
      exact_.push_back(exact);
    }
  }

  [[nodiscard]] bool is_exact(SetId set) const { return exact_[set]; }

  // The most sites that the sample can have in each set.
  std::vector<std::int64_t> count(std::size_t sample) {
    const Points& points = *request_.samples.points;
    const Positions own(points.positions.begin() + points.starts[sample],
                        points.positions.begin() + points.starts[sample + 1]);
    std::vector<std::int64_t> counts(sets_.size());
    if (exact_.front()) count_exactly(own, false, counts);
    if (exact_.front() && flips_) count_exactly(own, true, counts);
    if (std::ranges::contains(exact_, false)) bound(own, counts);
    return counts;
  }

 private:
  // Moves the sites along one axis, which gets a new size: `visit_targets(at, add)` adds the new coordinates
  // of an old one. Windows are separable, so this does them one axis at a time.
  template <typename VisitTargets>
  Positions moved(const Positions& sites, std::vector<int>& sizes, std::size_t axis, int new_size,
                  const VisitTargets& visit_targets) {
    const std::int64_t step = positions_in(std::span(sizes).subspan(axis + 1));
    const int old_size = std::exchange(sizes[axis], new_size);
    Positions result;
    for (const std::int64_t site : sites) {
      const std::int64_t line = site / step;
      const std::int64_t first = line / old_size * new_size * step + site % step;
      visit_targets(static_cast<int>(line % old_size), [&](std::int64_t at) {
        if (at >= 0 && at < new_size) result.push_back(first + at * step);
      });
    }
    drop_repeats(result, positions_in(sizes));
    return result;
  }

  void drop_repeats(Positions& sites, std::int64_t positions) {
    if (std::ssize(seen_) < positions) seen_.resize(positions);
    std::erase_if(sites, [&](std::int64_t site) {
      const bool seen = seen_[site];
      seen_[site] = true;
      return seen;
    });
    for (const std::int64_t site : sites) seen_[site] = false;
  }

  Positions in_input(Positions sites, bool flip) {
    std::vector<int> sizes = request_.samples.shape.sizes;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      const int size = sets_.front().sizes[axis];
      const int margin = (size - sizes[axis]) / 2;
      const bool flips = flip && axis + 1 == sizes.size();
      if (size == sizes[axis] && !flips) continue;
      sites = moved(sites, sizes, axis, size,
                    [&](int at, const auto& add) { add(flips ? size - 1 - at - margin : at + margin); });
    }
    return sites;
  }

  Positions covering(Positions sites, const SiteSet::Source& source, const SiteSet& set) {
    std::vector<int> sizes = sets_[source.set].sizes;
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      const Axis& axis = source.window.window[index];
      sites = moved(sites, sizes, index, set.sizes[index], [&](int at, const auto& add) {
        for (int tap = 0; tap < axis.size; ++tap) {
          const int start = at + axis.padding - tap * axis.dilation;
          if (axis.stride == 1) {
            add(start);
          } else if (start % axis.stride == 0) {
            add(start / axis.stride);
          }
        }
      });
    }
    return sites;
  }

  void count_exactly(const Positions& own, bool flip, std::vector<std::int64_t>& counts) {
    std::vector<Positions> lists(sets_.size());
    lists.front() = in_input(own, flip);
    for (std::size_t id = 0; id < sets_.size(); ++id) {
      if (!exact_[id]) continue;
      const SiteSet& set = sets_[id];
      Positions& list = lists[id];
      list.append_range(set.border);
      for (const SiteSet::Source& source : set.sources) {
        const Positions more = covering(lists[source.set], source, set);
        list.append_range(more);
      }
      if (!set.border.empty() || set.sources.size() > 1) drop_repeats(list, positions_in(set.sizes));
      counts[id] = std::max(counts[id], std::ssize(list));
    }
  }

  // The length on one axis of a box that holds every site that a box of the input can cause, wherever
  // it lies; with `side` 0, the thickness of the band along each edge that the padding can cause.
  [[nodiscard]] std::int64_t spread(SetId id, std::size_t axis, int side) const {
    const SiteSet& set = sets_[id];
    if (set.sources.size() != 1) return set.sources.empty() ? side : set.sizes[axis];
    const SiteSet::Source& source = set.sources.front();
    std::int64_t length = spread(source.set, axis, side);
    if (length == 0 && set.border.empty()) return 0;
    length = outputs_meeting(source.window, axis, std::max<std::int64_t>(length, 1),
                             sets_[source.set].sizes[axis], set.sizes[axis]);
    // Windows may lie in the padding alone.
    if (side == 0) length += source.window.window[axis].padding + 1;
    return std::min<std::int64_t>(length, set.sizes[axis]);
  }

  // Covers the points with blocks, and takes the side of block that gives the least.
  void bound(Positions blocks, std::vector<std::int64_t>& counts) {
    std::vector<int> sizes = request_.samples.shape.sizes;
    for (const int side : kBlockSides) {
      for (SetId id = 0; id < std::ssize(sets_); ++id) {
        if (exact_[id]) continue;
        const std::int64_t positions = positions_in(sets_[id].sizes);
        std::int64_t per_block = 1;
        std::int64_t interior = 1;
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
          per_block *= spread(id, axis, side);
          interior *= std::max<std::int64_t>(0, sets_[id].sizes[axis] - 2 * spread(id, axis, 0));
        }
        counts[id] = std::min(side == 1 ? positions : counts[id],
                              std::ssize(blocks) * per_block + positions - interior);
      }
      for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        blocks = moved(blocks, sizes, axis, ceil_div(sizes[axis], 2),
                       [](int at, const auto& add) { add(at / 2); });
      }
    }
  }

  const PlanRequest& request_;
  const std::vector<SiteSet>& sets_;
  Augmentation augmentation_;
  bool flips_;
  std::vector<bool> exact_;
  std::vector<bool> seen_;  // all false between uses
};

}  // namespace

Occupancy estimate_occupancy(const PlanRequest& request, const std::vector<SiteSet>& sets, SetId set) {
  Counter counter(request, sets);
  const std::size_t probes = std::min(kProbedSamples, request.samples.count);
  std::int64_t sites = 0;
  for (std::size_t probe = 0; probe < probes; ++probe)
    sites += counter.count(probe * request.samples.count / probes)[set];
  return {static_cast<double>(sites) / static_cast<double>(probes * positions_in(sets[set].sizes)),
          counter.is_exact(set)};
}

std::vector<std::int64_t> count_capacities(const PlanRequest& request, const std::vector<SiteSet>& sets) {
  const std::size_t samples = request.samples.count;
  std::vector<std::vector<std::int64_t>> counts(sets.size(), std::vector<std::int64_t>(samples));
  const std::size_t threads = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, samples);
  std::vector<std::future<void>> shares;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    shares.push_back(std::async(std::launch::async, [&, thread] {
      Counter counter(request, sets);
      for (std::size_t sample = thread; sample < samples; sample += threads) {
        const std::vector<std::int64_t> own = counter.count(sample);
        for (std::size_t set = 0; set < sets.size(); ++set) counts[set][sample] = own[set];
      }
    }));
  }
  for (std::future<void>& share : shares) share.get();

  std::vector<std::int64_t> capacities;
  for (std::vector<std::int64_t>& of_set : counts) {
    std::ranges::sort(of_set, std::greater{});
    // A slot without a sample still has the border, and so no more than the emptiest sample.
    std::int64_t& sum = capacities.emplace_back(0);
    for (std::size_t slot = 0; std::cmp_less(slot, request.settings.share()); ++slot)
      sum += of_set[std::min(slot, samples - 1)];
  }
  return capacities;
}

}  // namespace clcnn
