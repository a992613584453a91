#pragma once

// Turns a graph into tasks, forward and back. Each kind of op has one rule, in ops/.

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "compiler/builder.h"
#include "compiler/deferred.h"
#include "compiler/parameters.h"

namespace clcnn {

// An op's result, and what its gradient adds to those of its inputs and parameters.
struct Lowered {
  ValueId value = kNone;
  std::function<void(ValueId gradient)> backward;
};

class SparseStep;

class StepLowering {
 public:
  StepLowering(const PlanRequest& request, const Target& target, const CompileOptions& options);
  StepLowering(const StepLowering&) = delete;
  StepLowering& operator=(const StepLowering&) = delete;
  ~StepLowering();

  // Lowers the whole step.
  void run();

  [[nodiscard]] const PlanRequest& request() const { return request_; }
  [[nodiscard]] const Batching& batching() const { return batching_; }
  [[nodiscard]] bool has_ranks() const { return request_.settings.ranks > 1; }
  [[nodiscard]] const Op& op(TensorId id) const { return request_.graph.ops[id]; }
  [[nodiscard]] Builder& builder() { return builder_; }
  [[nodiscard]] Parameters& parameters() { return parameters_; }
  [[nodiscard]] const std::map<Port, BufferId>& ports() const { return ports_; }

  // Null unless the step is sparse.
  [[nodiscard]] SparseStep* sparse() { return sparse_.get(); }

  // As the op that is being lowered takes it.
  ValueId value(TensorId id);
  // The op's shape or, if its result is sparse, that of its rows.
  [[nodiscard]] Shape stored_shape(TensorId id);
  // The dense maximum over fixed windows that alone reads the tensor, or null. The tensor's rule may give the
  // maximum's result in its place, if their shapes differ, and then gets that result's gradient.
  [[nodiscard]] const Op* only_maximum_of(TensorId id) const;
  // Whether any trained parameter's gradient depends on this tensor's.
  [[nodiscard]] bool wants_gradient(TensorId id) const { return static_cast<bool>(lowered_[id].backward); }
  [[nodiscard]] bool trains(ParameterId id) const { return request_.training && parameters_.is_trained(id); }
  void add_gradient(TensorId id, ValueId gradient);
  void defer(Deferred gradient);
  BufferId add_port(Port port, Format format, std::int64_t count);

 private:
  void backward(TensorId output);

  const PlanRequest& request_;
  Batching batching_;
  Builder builder_;
  Parameters parameters_;
  std::map<Port, BufferId> ports_;
  std::unique_ptr<SparseStep> sparse_;
  TensorId current_ = kNone;  // the op whose rule is running
  std::vector<Lowered> lowered_;
  std::vector<ValueId> gradients_;
  std::vector<Deferred> deferred_;
};

// The rules. One leaves `backward` empty where nothing needs it.
Lowered lower(StepLowering& lowering, TensorId id, const Input& input);
Lowered lower(StepLowering& lowering, TensorId id, const Contraction& contraction);
Lowered lower(StepLowering& lowering, TensorId id, const Window& window);
Lowered lower(StepLowering& lowering, TensorId id, const Activation& activation);
Lowered lower(StepLowering& lowering, TensorId id, const Affine& affine);
Lowered lower(StepLowering& lowering, TensorId id, const Dropout& dropout);
Lowered lower(StepLowering& lowering, TensorId id, const Sum& sum);
Lowered lower(StepLowering& lowering, TensorId id, const Normalize& normalize);
Lowered lower(StepLowering& lowering, TensorId id, const Softmax& softmax);
Lowered lower(StepLowering& lowering, TensorId id, const Join& join);

// The rule of an op with one input and no parameters, from the function that gives its input's gradient.
Lowered unary(StepLowering& lowering, TensorId id, ValueId value,
              std::function<ValueId(ValueId)> input_gradient);

// A tensor of another shape, whose element e is element e + offset of `source`, or zero.
ValueId rearrange(Builder& builder, ValueId source, const Shape& shape, std::int64_t offset);

// The input from point lists. `instance` is the one that would gather whole samples, but for its Y.
ValueId gather_points(StepLowering& lowering, Instance instance, int pitch);

// The two ends of a step: the loss, which returns its gradient, and the outputs.
// Unless `losses` is kNone, it gets each slot's loss.
ValueId lower_loss(StepLowering& lowering, ValueId output, BufferId losses);
void lower_output(StepLowering& lowering, ValueId output);

}  // namespace clcnn
