// The functions of kernels/activations.cl and kernels/encog_activations.cl, as ONNX nodes.

#include <map>
#include <numbers>
#include <string_view>

#include "formats/onnx/ops.h"

namespace clcnn {
namespace {

// A tensor on which arithmetic adds nodes.
class Term {
 public:
  Term(OnnxWriter& writer, OnnxValue value) : writer_(&writer), value_(std::move(value)) {}

  [[nodiscard]] const OnnxValue& value() const { return value_; }
  [[nodiscard]] Term constant(double number) const { return {*writer_, writer_->scalar(number)}; }
  [[nodiscard]] Term then(const std::string& type, const std::vector<Term>& others = {},
                          const OnnxAttributes& attributes = {}) const {
    std::vector<OnnxValue> inputs = {value_};
    for (const Term& other : others) inputs.push_back(other.value_);
    return {*writer_, writer_->node(type, inputs, attributes)};
  }
  [[nodiscard]] Term with(const std::string& type, double number) const {
    return then(type, {constant(number)});
  }

  Term operator*(double number) const { return with("Mul", number); }
  Term operator+(double number) const { return with("Add", number); }

 private:
  OnnxWriter* writer_;
  OnnxValue value_;
};

using Arguments = const std::vector<double>&;

Term elliott(const Term& x, Arguments slope) {
  return (x * slope[0]).then("Softsign");
}

Term steep_sigmoid(const Term& x, Arguments /*none*/) {
  return (x * 4.9).then("Sigmoid");
}

Term gelu(const Term& x, Arguments /*none*/) {
  return x.then("Mul", {x.with("Div", std::numbers::sqrt2).then("Erf") + 1}) * 0.5;
}

Term signed_log(const Term& x, Arguments /*none*/) {
  return (x.then("Abs") + 1).then("Log").then("Mul", {x.then("Sign")});
}

Term step(const Term& x, Arguments limits) {
  return x.with("Less", limits[0]).then("Where", {x.constant(limits[1]), x.constant(limits[2])});
}

Term ramp(const Term& x, Arguments limits) {
  const double high_threshold = limits[0];
  const double low_threshold = limits[1];
  const double high = limits[2];
  const double low = limits[3];
  const Term inside = x * ((high_threshold - low_threshold) / (high - low));
  const Term capped = x.with("Greater", high_threshold).then("Where", {x.constant(high), inside});
  return x.with("Less", low_threshold).then("Where", {x.constant(low), capped});
}

const std::map<std::string_view, Term (*)(const Term&, Arguments)>& formulas() {
  static const std::map<std::string_view, Term (*)(const Term&, Arguments)> kFormulas = {
      {"relu", [](const Term& x, Arguments) { return x.then("Relu"); }},
      {"leaky_relu", [](const Term& x, Arguments a) { return x.then("LeakyRelu", {}, {{"alpha", a[0]}}); }},
      {"gelu", gelu},
      {"silu", [](const Term& x, Arguments) { return x.then("Mul", {x.then("Sigmoid")}); }},
      {"sigmoid", [](const Term& x, Arguments) { return x.then("Sigmoid"); }},
      {"tanh", [](const Term& x, Arguments) { return x.then("Tanh"); }},
      {"scaled_tanh", [](const Term& x, Arguments) { return (x * (2.0 / 3)).then("Tanh") * 1.7159; }},
      {"scale", [](const Term& x, Arguments a) { return x * a[0]; }},
      {"threshold_relu", [](const Term& x, Arguments a) { return x.with("Max", a[0]); }},
      {"elliott", [](const Term& x, Arguments a) { return elliott(x, a) * 0.5 + 0.5; }},
      {"elliott_symmetric", elliott},
      {"log", signed_log},
      {"sin", [](const Term& x, Arguments) { return (x * 2).then("Sin"); }},
      {"gaussian", [](const Term& x, Arguments) { return (x.then("Mul", {x}) * -6.25).then("Exp"); }},
      {"steep_sigmoid", steep_sigmoid},
      {"bipolar_steep_sigmoid", [](const Term& x, Arguments a) { return steep_sigmoid(x, a) * 2 + -1; }},
      {"clipped_linear",
       [](const Term& x, Arguments) { return x.then("Clip", {x.constant(-1), x.constant(1)}); }},
      {"bipolar",
       [](const Term& x, Arguments) {
         return x.with("Greater", 0).then("Where", {x.constant(1), x.constant(-1)});
       }},
      {"step", step},
      {"ramp", ramp}};
  return kFormulas;
}

}  // namespace

OnnxValue write_activation(OnnxWriter& writer, const Activation& activation, const OnnxValue& input) {
  const auto formula = formulas().find(activation.name);
  if (formula == formulas().end()) {
    writer.refuse("the activation " + activation.name + " has no ONNX form; train with another");
  }
  return formula->second({writer, input}, activation.arguments).value();
}

}  // namespace clcnn
