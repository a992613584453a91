#include "formats/model_layout.h"

#include <algorithm>

namespace clcnn {

std::vector<WeightRun> parameter_runs(const Graph& graph, int layer) {
  const std::vector<Parameter>& all = graph.parameters;
  auto at = std::ranges::partition_point(all, [&](const Parameter& each) { return each.layer < layer; });
  std::vector<WeightRun> runs;
  for (; at != all.end() && at->layer == layer; ++at) {
    runs.push_back({static_cast<ParameterId>(at - all.begin()), 0, at->elements()});
  }
  return runs;
}

std::vector<WeightRun> original_runs(const Graph& graph, int layer, const OriginalForm& form) {
  const std::vector<WeightRun> whole = parameter_runs(graph, layer);
  std::vector<WeightRun> runs;
  std::int64_t first = 0;
  for (std::int64_t row = 0; row < std::ssize(form.row_lengths); ++row) {
    runs.push_back({whole.at(0).parameter, first, form.row_lengths[row]});
    runs.push_back({whole.at(1).parameter, row, 1});
    first += form.row_lengths[row];
  }
  return runs;
}

}  // namespace clcnn
