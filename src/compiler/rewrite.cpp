#include "compiler/rewrite.h"

#include <algorithm>
#include <cmath>

#include "network/activations.h"

namespace clcnn {
namespace {

// The contraction that can take over a normalisation's factors, if there is one.
const Contraction* absorber_of(const Graph& graph, const Op& normalize) {
  const TensorId input = normalize.inputs.front();
  const auto* contraction = std::get_if<Contraction>(&graph.ops[input].kind);
  const bool absorbs = contraction != nullptr && contraction->table.empty() && has_one_reader(graph, input);
  return absorbs ? contraction : nullptr;
}

// Whether a maximum that reads the op may go before it. A folded normalisation leaves a join that does
// nothing.
bool commutes_with_max(const Graph& graph, TensorId id) {
  const Op& op = graph.ops[id];
  if (!has_one_reader(graph, id)) return false;
  if (const auto* activation = std::get_if<Activation>(&op.kind))
    return activation_info(activation->name).commutes_with_max;
  return std::holds_alternative<Join>(op.kind) && op.inputs.size() == 1 &&
         graph.ops[op.inputs.front()].shape == op.shape;
}

}  // namespace

bool has_one_reader(const Graph& graph, TensorId id) {
  std::ptrdiff_t readers = 0;
  for (const Op& op : graph.ops) readers += std::ranges::count(op.inputs, id);
  return readers == 1;
}

TensorId first_reader(const Graph& graph, TensorId id) {
  const auto reads = [id](const Op& op) { return std::ranges::contains(op.inputs, id); };
  return static_cast<TensorId>(std::ranges::find_if(graph.ops, reads) - graph.ops.begin());
}

Graph pool_before_activating(Graph graph) {
  for (Op& op : graph.ops) {
    const auto* window = std::get_if<Window>(&op.kind);
    if (window == nullptr || window->kind != Window::Kind::Max) continue;
    for (Op* pool = &op; commutes_with_max(graph, pool->inputs.front());) {
      Op& before = graph.ops[pool->inputs.front()];
      std::swap(before.kind, pool->kind);
      std::swap(before.label, pool->label);
      before.shape = pool->shape;
      pool = &before;
    }
  }
  return graph;
}

Graph crop_unread(Graph graph) {
  for (const Op& pool : graph.ops) {
    const auto* window = std::get_if<Window>(&pool.kind);
    if (window == nullptr || window->regions) continue;
    std::vector<TensorId> chain{pool.inputs.front()};
    while (std::holds_alternative<Activation>(graph.ops[chain.back()].kind))
      chain.push_back(graph.ops[chain.back()].inputs.front());
    const auto only_here = [&](TensorId id) { return has_one_reader(graph, id); };
    if (!std::holds_alternative<Contraction>(graph.ops[chain.back()].kind) ||
        !std::ranges::all_of(chain, only_here))
      continue;
    for (const TensorId id : chain) {
      for (std::size_t axis = 0; axis < window->window.size(); ++axis) {
        const Axis& own = window->window[axis];
        int& size = graph.ops[id].shape.sizes[axis];
        size = std::min(size, (pool.shape.sizes[axis] - 1) * own.stride - own.padding + own.size);
      }
    }
  }
  return graph;
}

Graph fold_normalization(Graph graph) {
  for (Op& op : graph.ops) {
    const auto* normalize = std::get_if<Normalize>(&op.kind);
    if (normalize == nullptr) continue;
    if (absorber_of(graph, op) != nullptr) {
      std::get<Contraction>(graph.ops[op.inputs.front()].kind).bias = normalize->bias;
      op.kind = Join{};
    } else {
      op.kind = Affine{normalize->weight, normalize->bias};
    }
  }
  return graph;
}

Weights WeightChanges::applied_to(Weights weights) const {
  for (const auto& [id, values] : replaced) weights[id] = values;
  for (const auto& [id, factors] : filter_factors) {
    const std::size_t filter_size = weights[id].size() / factors.size();
    for (std::size_t i = 0; i < weights[id].size(); ++i) weights[id][i] *= factors[i / filter_size];
  }
  return weights;
}

WeightChanges folding_changes(const Graph& graph, const Weights& weights) {
  WeightChanges changes;
  for (const Op& op : graph.ops) {
    const auto* normalize = std::get_if<Normalize>(&op.kind);
    if (normalize == nullptr) continue;
    const Contraction* const absorber = absorber_of(graph, op);
    std::vector<double>& scale = changes.replaced[normalize->weight] = weights[normalize->weight];
    std::vector<double>& shift = changes.replaced[normalize->bias] = weights[normalize->bias];
    for (std::size_t c = 0; c < scale.size(); ++c) {
      scale[c] /= std::sqrt(weights[normalize->running_var][c] + normalize->epsilon);
      shift[c] -= weights[normalize->running_mean][c] * scale[c];
      if (absorber != nullptr && absorber->bias) shift[c] += weights[*absorber->bias][c] * scale[c];
    }
    if (absorber != nullptr) changes.filter_factors[absorber->weight] = scale;
  }
  return changes;
}

}  // namespace clcnn
