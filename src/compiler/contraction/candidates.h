#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "compiler/builder.h"

namespace clcnn {

// Picks among candidates that have a `cost` and a `describe()`: the cheapest, unless tuning found a better.
template <typename Candidate>
Candidate pick(Builder& builder, const std::string& what, std::vector<Candidate> candidates) {
  constexpr std::size_t kMostWorthTrying = 16;
  std::ranges::stable_sort(candidates, {}, &Candidate::cost);
  if (const std::string& text = builder.preferred_text(); !text.empty()) {
    std::stable_partition(candidates.begin(), candidates.end(), [&](const Candidate& candidate) {
      return candidate.describe().find(text) != std::string::npos;
    });
  }
  std::vector<std::string> descriptions;
  for (std::size_t i = 0; i < std::min(candidates.size(), kMostWorthTrying); ++i) {
    descriptions.push_back(candidates[i].describe());
  }
  return candidates[builder.choose(what, std::move(descriptions))];
}

}  // namespace clcnn
