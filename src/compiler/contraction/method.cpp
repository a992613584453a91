#include "compiler/contraction/method.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "compiler/contraction/candidates.h"
#include "compiler/contraction/fft.h"
#include "compiler/contraction/skipping.h"
#include "compiler/contraction/unfolding.h"
#include "compiler/contraction/winograd.h"
#include "compiler/contraction/winograd_strips.h"
#include "compiler/sparse/sites.h"
#include "network/algorithm.h"
#include "network/limits.h"
#include "support/error.h"

namespace clcnn {
namespace {

using Algorithm = Contraction::Algorithm;

class PlainMethod : public Method {
 public:
  PlainMethod(Builder& builder, Product product) : builder_(builder), product_(std::move(product)) {}

  [[nodiscard]] Format weight_format() const override {
    return product_.tiled ? builder_.tensor_format() : Format::Real;
  }

  ValueId forward(ValueId x, BufferId weights) override {
    x_ = builder_.stored(x);
    weights_ = weights;
    return multiply(Pass::Forward, x_);
  }

  ValueId input_gradient(ValueId gradient) override {
    const std::optional<RuleBook>& book = product_.geometry.rule_book();
    return multiply(Pass::InputGradient,
                    book ? with_background_sums(builder_, *book, gradient) : builder_.stored(gradient));
  }

  Parts weight_gradient(ValueId gradient, const PartsSink& sink) override {
    if (const auto parts = skipping_weight_gradient(builder_, product_, x_, gradient, sink)) return *parts;
    return (product_.tiled ? tiled_weight_gradient : direct_weight_gradient)(builder_, product_, x_, gradient,
                                                                             sink);
  }

 private:
  ValueId multiply(Pass pass, BufferId x) {
    if (const auto result = skipping_product(builder_, product_, pass, x, weights_)) return *result;
    return (product_.tiled ? tiled_product : direct_product)(builder_, product_, pass, x, weights_);
  }

  Builder& builder_;
  Product product_;
  BufferId x_ = kNone;
  BufferId weights_ = kNone;
};

struct Candidate {
  const char* name;
  double cost;  // of one pass over the batch, in the time of so many multiplications
  std::function<std::unique_ptr<Method>()> make;

  [[nodiscard]] std::string describe() const { return name; }
};

// A tiled product unfolds as it loads, which is better unless most of a vec would be padding.
bool gemm_unfolds(const Target& target, const Product& product, const Contraction& contraction) {
  return unfolding_differs(target, product, contraction) && (!product.tiled || product.depth < target.width);
}

std::vector<Candidate> winograd_forms(Builder& builder, const Product& product,
                                      const Contraction& contraction) {
  const Target& target = builder.target();
  std::vector<Candidate> forms;
  if (winograd_obstacle(target, product, contraction).empty()) {
    forms.push_back({"winograd", winograd_cost(target, product, contraction),
                     [&] { return winograd_method(builder, product, contraction); }});
  }
  // Where more points change no tile the cost is the same, and tuning need not try it twice.
  std::optional<double> smaller;
  for (const auto& [name, points] : {std::pair{"winograd in strips", 6}, {"winograd in wide strips", 8}}) {
    const std::optional cost = strips_cost(target, product, contraction, points);
    if (cost && cost != smaller)
      forms.push_back(
          {name, *cost, [&, points] { return strips_method(builder, product, contraction, points); }});
    smaller = cost;
  }
  return forms;
}

std::unique_ptr<Method> cheapest(Builder& builder, const std::vector<Candidate>& candidates) {
  return (candidates.size() > 1 ? pick(builder, "algorithm", candidates) : candidates.front()).make();
}

std::unique_ptr<Method> fastest_method(Builder& builder, const Product& product,
                                       const Contraction& contraction, double passes) {
  const Target& target = builder.target();
  // A CPU skips most products with padding.
  const double plain_cost =
      product.work() * target.blocks * target.lanes * (target.on_cpu() ? product.geometry.share_inside() : 1);
  std::vector<Candidate> candidates{
      {product.tiled ? "gemm" : "direct", plain_cost, [&] { return plain_method(builder, product); }}};
  const auto add_unfolded = [&](const char* name, Unfolded unfolded) {
    if (!unfolding_obstacle(target, product, contraction, unfolded).empty()) return;
    candidates.push_back(
        {name, plain_cost + unfolding_cost(target, product, contraction, unfolded),
         [&, unfolded] { return unfolding_method(builder, product, contraction, unfolded); }});
  };
  if (gemm_unfolds(target, product, contraction)) {
    add_unfolded("unfolded gemm", Unfolded::Windows);
    const int line = product.geometry.line_reach();
    if (product.tiled && line > 1 && line < product.geometry.taps() && product.output.positions() > 1)
      add_unfolded("gemm of unfolded lines", Unfolded::Lines);
  }
  candidates.append_range(winograd_forms(builder, product, contraction) | std::views::as_rvalue);
  if (product.geometry.taps() > 1 && fft_obstacle(target, product, contraction).empty()) {
    // Merely trying it takes seconds, so tuning sees it only where it may win.
    if (const double cost = fft_cost(target, product, contraction, passes); cost < 2 * plain_cost)
      candidates.push_back({"fft", cost, [&] { return fft_method(builder, product, contraction); }});
  }
  return cheapest(builder, candidates);
}

}  // namespace

std::unique_ptr<Method> plain_method(Builder& builder, const Product& product) {
  return std::make_unique<PlainMethod>(builder, product);
}

std::string algorithm_obstacle(const Target& target, const Product& product, const Contraction& contraction) {
  if (product.geometry.rule_book()) {
    const bool transforms =
        contraction.algorithm == Algorithm::Winograd || contraction.algorithm == Algorithm::Fft;
    return transforms ? "it needs dense tensors, and the network is sparse" : "";
  }
  if (contraction.algorithm == Algorithm::Winograd) return winograd_obstacle(target, product, contraction);
  if (contraction.algorithm == Algorithm::Fft) return fft_obstacle(target, product, contraction);
  const bool unfolds = contraction.algorithm == Algorithm::Gemm && gemm_unfolds(target, product, contraction);
  return unfolds ? unfolding_obstacle(target, product, contraction, Unfolded::Windows) : "";
}

std::unique_ptr<Method> choose_method(Builder& builder, const Product& product,
                                      const Contraction& contraction, double passes) {
  const Target& target = builder.target();
  const Algorithm algorithm = contraction.algorithm;
  if (const std::string obstacle = algorithm_obstacle(target, product, contraction); !obstacle.empty()) {
    throw InputError(fmt::format(R"(layer {}: algorithm "{}" cannot run it: {}; set algorithm to "auto")",
                                 builder.label(), name_of(algorithm), obstacle));
  }
  if (product.geometry.rule_book()) return plain_method(builder, product);
  if (algorithm == Algorithm::Auto) return fastest_method(builder, product, contraction, passes);
  if (algorithm == Algorithm::Winograd)
    return cheapest(builder, winograd_forms(builder, product, contraction));
  if (algorithm == Algorithm::Fft) return fft_method(builder, product, contraction);
  const bool unfolds = algorithm == Algorithm::Gemm && gemm_unfolds(target, product, contraction);
  return unfolds ? unfolding_method(builder, product, contraction, Unfolded::Windows)
                 : plain_method(builder, product);
}

WeightLayout parameter_layout(const Product& product) {
  WeightLayout layout = product.layout;
  layout.channels = product.input.channels / product.groups;
  layout.taps *= product.folded_positions;
  layout.padded_channels /= product.folded_positions;
  return layout;
}

double memory_cost(const Target& target) {
  return target.on_cpu() ? 3.0 * target.width : 80;
}

std::string size_obstacle(const Target& target, const std::string& what, double numbers) {
  // Kernels index a buffer with 32 bits.
  const double most =
      std::min<double>(kMaxElements, 1.0 * target.device.max_allocation / target.real_bytes());
  if (numbers <= most) return "";
  return fmt::format("at this batch size {} would take {:.3g} numbers, and a buffer holds {:.3g}", what,
                     numbers, most);
}

}  // namespace clcnn
