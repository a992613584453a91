#pragma once

// The parameters in one array, and their gradients in another.

#include <map>
#include <set>
#include <vector>

#include "compiler/builder.h"
#include "compiler/layout.h"

namespace clcnn {

// Parameters start on multiples of this, so that each chunk of the update has one set of settings.
constexpr int kChunk = 128;

// A GPU thread of the update adds a gradient's parts one after another; more than this are folded first.
constexpr int kMostUpdateParts = 16;

// Adds up parts of `size` numbers into `count` parts from the sink; per block if `fused`.
Parts fold_parts(Builder& builder, const Parts& parts, std::int64_t size, int count, bool fused,
                 const PartsSink& sink);

class Parameters {
 public:
  Parameters(Builder& builder, const Graph& graph, const StepSettings& settings);

  // Whether the update changes the parameter.
  [[nodiscard]] bool is_trained(ParameterId id) const;

  // Gives the parameter its place, once.
  BufferId place(ParameterId id, const WeightLayout& layout);
  BufferId place_vector(ParameterId id);
  // A placed parameter's copy in the tensors' format.
  BufferId operand(BufferId placed);
  PartsSink gradient(ParameterId id);
  // In place of a gradient in memory, keeps the task that computes it for the update to add.
  void merge_update(ParameterId id, Task task);
  [[nodiscard]] const std::map<ParameterId, Task>& merged_updates() const { return merged_; }
  // Such a gradient covers the samples of all ranks.
  void mark_shared(ParameterId id) { shared_.insert(id); }
  [[nodiscard]] bool is_shared(ParameterId id) const { return shared_.contains(id); }

  // The optimizer's buffers that outlast a step come from these two, so that checkpoints hold them.
  // A number for each weight of these parameters, chunk after chunk.
  BufferId add_state(const std::string& name, const std::vector<ParameterId>& ids);
  void keep_as_state(const std::string& name, BufferId buffer);

  // The trained parameters that have been given a gradient.
  [[nodiscard]] std::vector<ParameterId> with_gradients() const;
  [[nodiscard]] const Parameter& info(ParameterId id) const { return graph_.parameters[id]; }
  [[nodiscard]] Optimizer optimizer(ParameterId id) const { return optimizer_of(info(id), settings_); }
  [[nodiscard]] BufferId placed(ParameterId id) const { return placed_[id]; }
  [[nodiscard]] const Parts& parts(ParameterId id) const { return parts_[id]; }

  [[nodiscard]] const StepSettings& settings() const { return settings_; }
  [[nodiscard]] BufferId gradients() const { return gradients_; }
  [[nodiscard]] BufferId weights() const { return weights_; }
  [[nodiscard]] BufferId rounded_weights() const { return rounded_; }
  [[nodiscard]] const std::vector<ParameterSlot>& slots() const { return slots_; }
  // With a buffer in place of each memory.
  [[nodiscard]] const std::vector<StateSlot>& state() const { return state_; }

 private:
  BufferId carve(BufferId parent, std::int64_t count, std::int64_t per_block);

  Builder& builder_;
  const Graph& graph_;
  const StepSettings& settings_;
  BufferId weights_;
  BufferId gradients_;
  BufferId rounded_ = kNone;
  std::vector<ParameterSlot> slots_;
  std::vector<StateSlot> state_;
  std::vector<BufferId> placed_;
  std::map<BufferId, BufferId> operands_;  // the rounded copies of those
  std::vector<Parts> parts_;
  std::set<ParameterId> shared_;
  std::map<ParameterId, Task> merged_;
};

}  // namespace clcnn
