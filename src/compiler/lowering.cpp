#include "compiler/lowering.h"

#include <algorithm>

#include "compiler/rewrite.h"
#include "compiler/sparse/sparse_step.h"
#include "compiler/update/sharing.h"
#include "compiler/update/update.h"

namespace clcnn {
namespace {

// From the last op to the first, but the normalisations of a sum's terms come straight after it. They read
// the same gradient, and so can share their passes over it.
std::vector<TensorId> backward_order(const Graph& graph, TensorId output) {
  std::vector<TensorId> order;
  for (TensorId id = output; id > 0; --id) {
    if (std::ranges::contains(order, id)) continue;
    order.push_back(id);
    if (!std::holds_alternative<Sum>(graph.ops[id].kind)) continue;
    std::ranges::copy_if(graph.ops[id].inputs, std::back_inserter(order), [&](TensorId term) {
      return std::holds_alternative<Normalize>(graph.ops[term].kind) && has_one_reader(graph, term);
    });
  }
  return order;
}

}  // namespace

StepLowering::StepLowering(const PlanRequest& request, const Target& target, const CompileOptions& options)
    : request_(request),
      batching_(batching_of(request, target.device, options)),
      builder_(target, options),
      parameters_(builder_, request.graph, request.settings),
      gradients_(request.graph.ops.size(), kNone) {
  ports_[Port::Parameters] = parameters_.weights();
  if (parameters_.rounded_weights() != kNone) ports_[Port::RoundedParameters] = parameters_.rounded_weights();
  if (request.settings.sparse) sparse_ = std::make_unique<SparseStep>(*this);
}

StepLowering::~StepLowering() = default;

ValueId StepLowering::value(TensorId id) {
  return sparse_ ? sparse_->read(current_, id, lowered_[id].value) : lowered_[id].value;
}

Shape StepLowering::stored_shape(TensorId id) {
  return sparse_ ? sparse_->stored_shape(id) : op(id).shape;
}

const Op* StepLowering::only_maximum_of(TensorId id) const {
  if (sparse_ || !has_one_reader(request_.graph, id)) return nullptr;
  const Op& reader = op(first_reader(request_.graph, id));
  const auto* window = std::get_if<Window>(&reader.kind);
  const bool fits = window != nullptr && window->kind == Window::Kind::Max && !window->regions &&
                    reader.shape != op(id).shape;
  return fits ? &reader : nullptr;
}

void StepLowering::run() {
  auto output = static_cast<TensorId>(request_.graph.ops.size()) - 1;
  const bool takes_logits = request_.training && request_.settings.loss.kind == Loss::Kind::CrossEntropy;
  if (takes_logits && std::holds_alternative<Softmax>(op(output).kind)) output = op(output).inputs.front();

  for (TensorId id = 0; id <= output; ++id) {
    builder_.set_label(id == 0 ? "input" : op(id).label);
    current_ = id;
    lowered_.push_back(std::visit([&](const auto& kind) { return lower(*this, id, kind); }, op(id).kind));
  }
  current_ = kNone;
  builder_.set_label(request_.training ? "loss" : "output");
  if (!request_.training) return lower_output(*this, value(output));
  const BufferId losses =
      needs_losses(parameters_) ? builder_.tensor_buffer({1, {}}, 1, Format::Real) : kNone;
  add_gradient(output, lower_loss(*this, value(output), losses));
  if (has_ranks() && losses != kNone) share_sums(builder_, losses);
  backward(output);
  add_update(builder_, parameters_, losses);
}

void StepLowering::backward(TensorId output) {
  GradientSharing sharing(builder_, parameters_);
  for (const TensorId id : backward_order(request_.graph, output)) {
    if (gradients_[id] == kNone) continue;
    builder_.set_label(op(id).label + " back");
    current_ = id;
    lowered_[id].backward(gradients_[id]);
    if (has_ranks()) sharing.send_full_bucket();
  }
  add_deferred(builder_, deferred_);
  if (has_ranks()) sharing.finish();
}

void StepLowering::add_gradient(TensorId id, ValueId gradient) {
  if (!wants_gradient(id)) return;
  if (sparse_) gradient = sparse_->hand_back(current_, id, gradient);
  ValueId& sum = gradients_[id];
  sum = sum == kNone ? gradient : builder_.pin_if_worthwhile(builder_.formula("$0 + $1", {sum, gradient}));
}

void StepLowering::defer(Deferred gradient) {
  if (has_ranks()) return gradient.add_tasks();  // the sooner a gradient is there, the sooner it is sent
  deferred_.push_back(std::move(gradient));
}

BufferId StepLowering::add_port(Port port, Format format, std::int64_t count) {
  return ports_[port] = builder_.add_buffer(
             {.format = format, .count = count, .persistent = true, .uploaded = port == Port::Samples});
}

Lowered unary(StepLowering& lowering, TensorId id, ValueId value,
              std::function<ValueId(ValueId)> input_gradient) {
  const TensorId input = lowering.op(id).inputs.front();
  if (!lowering.wants_gradient(input)) return {value, nullptr};
  return {value, [&lowering, input, rule = std::move(input_gradient)](ValueId gradient) {
            lowering.add_gradient(input, rule(gradient));
          }};
}

}  // namespace clcnn
