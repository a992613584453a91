#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "compiler/builder.h"

namespace clcnn {

// Picks among candidates that have a `cost` and a `describe()`: the cheapest, unless tuning found a better.
template <typename Candidate>
Candidate pick(Builder& builder, const std::string& what, std::vector<Candidate> candidates) {
  // Tuning times a task alone, which says nothing of one that is laid out for a share of the device.
  const std::size_t most_worth_trying = builder.target().shared_group_size == 0 ? 16 : 1;
  std::ranges::stable_sort(candidates, {}, &Candidate::cost);
  if (const std::string& text = builder.options().preferred; !text.empty()) {
    std::stable_partition(candidates.begin(), candidates.end(),
                          [&](const Candidate& candidate) { return candidate.describe().contains(text); });
  }
  std::vector<std::string> descriptions;
  for (std::size_t i = 0; i < std::min(candidates.size(), most_worth_trying); ++i) {
    descriptions.push_back(candidates[i].describe());
  }
  return candidates[builder.choose(what, std::move(descriptions))];
}

}  // namespace clcnn
