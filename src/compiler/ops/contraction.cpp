#include <cmath>
#include <memory>

#include "compiler/contraction/method.h"
#include "compiler/contraction/skipping.h"
#include "compiler/contraction/table.h"
#include "compiler/lowering.h"
#include "compiler/sparse/sparse_step.h"
#include "compiler/update/update.h"
#include "compiler/window.h"

namespace clcnn {
namespace {

// The passes of a contraction in the whole run.
double passes_of(const PlanRequest& request) {
  const StepSettings& settings = request.settings;
  if (request.training) return 3.0 * static_cast<double>(settings.steps);
  return std::ceil(static_cast<double>(request.samples.count) / settings.batch_size) * settings.repeats;
}

constexpr Axis kHalving{.size = 2, .stride = 2};

// Whether all that reads the tensor is a 2x2 maximum that covers it.
bool is_only_pooled(const StepLowering& lowering, TensorId id) {
  const Op* const pool = lowering.only_maximum_of(id);
  return pool != nullptr && std::get<Window>(pool->kind).window == std::vector{kHalving, kHalving} &&
         lowering.op(id).shape.sizes == std::vector{2 * pool->shape.sizes[0], 2 * pool->shape.sizes[1]};
}

// Whether the weight gradient may wait for the step's end, and keep its tensors in memory until then.
bool can_wait(const Target& target, const Product& product) {
  return target.on_cpu() ? product.output.positions() == 1 : product.tiled && !is_heavy(target, product);
}

Product product_of(StepLowering& lowering, TensorId id, const Contraction& contraction) {
  const Op& op = lowering.op(id);
  const Value x = lowering.builder().value(lowering.value(op.inputs.front()));
  SparseStep* const sparse = lowering.sparse();
  const std::optional<Geometry> book =
      sparse != nullptr ? sparse->rule_book(id, Reader::Contraction) : std::nullopt;
  Product product = describe_product(lowering.builder().target(), x.shape, x.pitch, lowering.stored_shape(id),
                                     contraction, book);
  const PlanRequest& request = lowering.request();
  product.input_zeroes = zero_share(request.graph, op.inputs.front(), request.training);
  product.gradient_zeroes = gradient_zero_share(request.graph, id);
  if (!book && contraction.table.empty() && !lowering.builder().options().separate &&
      can_wait(lowering.builder().target(), product) &&
      can_merge_update(lowering.parameters(), contraction.weight)) {
    product.merge_update = [&lowering, weight = contraction.weight](Task task) {
      lowering.parameters().merge_update(weight, std::move(task));
    };
  }
  if (product.tiled && is_only_pooled(lowering, id)) {
    product.pool_winners =
        request.training ? add_winners(lowering.builder(), product.pooled_output(), 4) : kNone;
  }
  return product;
}

// One contraction's passes.
class Passes {
 public:
  Passes(StepLowering& lowering, TensorId id, const Contraction& contraction)
      : lowering_(lowering),
        builder_(lowering.builder()),
        contraction_(contraction),
        input_(lowering.op(id).inputs.front()),
        product_(product_of(lowering, id, contraction)),
        method_(choose_method(builder_, product_, contraction, passes_of(lowering.request()))) {}

  ValueId forward() {
    Parameters& parameters = lowering_.parameters();
    BufferId weights = kNone;
    if (contraction_.table.empty()) {
      weights = parameters.place(contraction_.weight, parameter_layout(product_));
      if (method_->weight_format() != Format::Real) weights = parameters.operand(weights);
    } else {
      table_.emplace(builder_, contraction_.table, parameter_layout(product_));
      weights = table_->expand(parameters.place_vector(contraction_.weight), method_->weight_format());
    }
    const ValueId sums = method_->forward(lowering_.value(input_), weights);
    if (!contraction_.bias) return sums;
    return builder_.formula("$0 + $1",
                            {sums, builder_.channel_value(parameters.place_vector(*contraction_.bias))});
  }

  [[nodiscard]] bool trains_bias() const { return contraction_.bias && lowering_.trains(*contraction_.bias); }
  [[nodiscard]] bool has_backward() const {
    return lowering_.wants_gradient(input_) || lowering_.trains(contraction_.weight) || trains_bias();
  }

  void backward(ValueId gradient) {
    if (product_.pool_winners && builder_.value(gradient).shape != product_.output) {
      const Geometry pooling({kHalving, kHalving}, product_.output.sizes, product_.pooled_output().sizes);
      gradient = scatter_gradient(builder_, pooling, product_.output, gradient, *product_.pool_winners);
    }
    gradient = builder_.pin(gradient);
    if (trains_bias()) builder_.sum_rows({gradient}, lowering_.parameters().gradient(*contraction_.bias));
    const Target& target = builder_.target();
    const bool fused = fuses_weight_gradient(target, product_);
    // Where its memory is the host's, a plan gains from this order: the input gradient's temporaries go
    // sooner.
    const bool input_first = target.on_cpu() && !fused && is_heavy(target, product_);
    if (input_first) input_gradient(gradient);
    if (lowering_.trains(contraction_.weight)) {
      if (fused || is_heavy(target, product_)) {
        weight_gradient(gradient);
      } else {
        lowering_.defer({builder_.label(), product_, [this, gradient] { weight_gradient(gradient); }});
      }
    }
    if (!input_first) input_gradient(gradient);
  }

 private:
  void input_gradient(ValueId gradient) {
    if (lowering_.wants_gradient(input_)) lowering_.add_gradient(input_, method_->input_gradient(gradient));
  }

  void weight_gradient(ValueId gradient) {
    const PartsSink own = lowering_.parameters().gradient(contraction_.weight);
    const PartsSink sink = table_ ? builder_.temporary_parts(product_.layout.size()) : own;
    const Parts parts = method_->weight_gradient(gradient, sink);
    if (table_) table_->collect(parts, own);
  }

  StepLowering& lowering_;
  Builder& builder_;
  const Contraction& contraction_;
  TensorId input_;
  Product product_;
  std::unique_ptr<Method> method_;
  std::optional<ConnectionTable> table_;
};

}  // namespace

Lowered lower(StepLowering& lowering, TensorId id, const Contraction& contraction) {
  const auto passes = std::make_shared<Passes>(lowering, id, contraction);
  const ValueId result = passes->forward();
  if (!passes->has_backward()) return {result, nullptr};
  return {result, [passes](ValueId gradient) { passes->backward(gradient); }};
}

}  // namespace clcnn
