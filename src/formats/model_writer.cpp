#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/model.h"
#include "formats/model_header.h"
#include "formats/model_layout.h"
#include "network/activations.h"
#include "support/error.h"
#include "support/parallel.h"

namespace clcnn {
namespace {

// A line but for its weights.
struct LinePlan {
  std::string start;
  std::vector<WeightRun> runs;
  Settings header;  // the keys that the line does not hold
};

// Empty if the original has no such function.
std::string_view original_activation(const std::string& name) {
  if (name == "linear") return kOriginalLinear;
  return name == "softmax" ? "" : activation_info(name).original_name;
}

// JSON as a field: no quotes, no outer brackets, and semicolons between items. Empty for a key not set.
std::string key_field(const Settings& settings, std::string_view key) {
  const auto found = std::ranges::find_if(settings, [&](const Setting& each) { return each.key == key; });
  if (found == settings.end()) return "";
  std::string field = found->value;
  if (field.front() == '[' || field.front() == '"') field = field.substr(1, field.size() - 2);
  std::ranges::replace(field, ',', ';');
  return field;
}

Settings header_settings(const Layer& layer, Names held, double optimizer_rate) {
  held.insert(held.end(), {"type", "activation"});
  // A rate that differs from the optimizer's is plainly the layer's own.
  if (layer.learning_rate != optimizer_rate) held.emplace_back("learning_rate");
  Settings settings;
  for (const Setting& setting : layer.settings) {
    if (!setting.is_default && !std::ranges::contains(held, setting.key)) {
      settings.push_back(setting);
    }
  }
  return settings;
}

std::optional<OriginalForm> original_form(const Network& network, int index) {
  const Layer& layer = *network.layers[index];
  const bool chained = layer.from.empty() || layer.from.front() == network.layers[index - 1]->name;
  if (!chained || original_activation(layer.activation.name).empty()) return {};
  return layer.body->original_form(network.summary[index].input);
}

LinePlan plan_line(const Model& model, int index) {
  const Layer& layer = *model.network.layers[index];
  const LayerType& type = *layer.type;
  const LayerSummary& summary = model.network.summary[index];
  const double optimizer_rate = model.step.optimizer.learning_rate;
  const double rate =
      type.weights == LayerType::Weights::None ? 0 : layer.learning_rate.value_or(optimizer_rate);
  const std::optional<OriginalForm> form = original_form(model.network, index);

  LinePlan plan;
  plan.start = fmt::format("{}:{}:{}:{}:{}:", form ? type.original->name : type.datastring,
                           summary.input.elements(), summary.output.elements(),
                           form ? original_activation(layer.activation.name) : layer.activation.name, rate);
  if (form) {
    for (const std::string& field : form->fields) plan.start += field + ':';
    plan.runs = original_runs(model.network.graph, index, *form);
  } else {
    for (const std::string_view key : type.field_keys) plan.start += key_field(layer.settings, key) + ':';
    plan.runs = parameter_runs(model.network.graph, index);
  }
  plan.header = header_settings(layer, form ? type.original->keys : type.field_keys, optimizer_rate);
  return plan;
}

// Each in the shortest form that reads back as the same Real, and with a semicolon after it.
template <typename Real>
std::string weights_text(std::span<const double> values, const Parameter& parameter) {
  constexpr std::size_t kLongest = 32;
  std::string text(values.size() * kLongest, '\0');
  char* end = text.data();
  for (const double wide : values) {
    const auto value = static_cast<Real>(wide);
    if (!std::isfinite(value)) {
      throw DivergedError(
          fmt::format("layers.{}.{} is not finite, so the model is not saved; lower the learning rate",
                      parameter.layer, parameter.name));
    }
    end = std::to_chars(end, end + kLongest, value).ptr;
    *end++ = ';';
  }
  return {text.data(), end};
}

template <typename Real>
void append_weights(std::string& text, const Model& model, const std::vector<WeightRun>& runs) {
  constexpr std::size_t kPiece = 1 << 14;
  for (const WeightRun& run : runs) {
    const std::span values = std::span(model.weights.at(run.parameter)).subspan(run.first, run.count);
    std::vector<std::string> pieces(values.size() / kPiece + 1);
    for_each_range(values.size(), kPiece, [&](std::size_t first, std::size_t end) {
      pieces[first / kPiece] = weights_text<Real>(values.subspan(first, end - first),
                                                  model.network.graph.parameters[run.parameter]);
    });
    for (const std::string& piece : pieces) text += piece;
  }
  if (!runs.empty()) text.pop_back();
}

}  // namespace

std::string model_text(const Model& model) {
  std::vector<LinePlan> plans;
  std::vector<Settings> header;
  for (int index = 0; index < std::ssize(model.network.layers); ++index) {
    plans.push_back(plan_line(model, index));
    header.push_back(plans.back().header);
  }
  const bool wide = model.step.precision == Precision::Fp64;
  std::size_t values = 0;
  for (const std::vector<double>& parameter : model.weights) values += parameter.size();
  std::string text;
  text.reserve(values * (wide ? 24 : 14));
  for (const LinePlan& plan : plans) {
    text += plan.start;
    (wide ? append_weights<double> : append_weights<float>)(text, model, plan.runs);
    if (&plan == &plans.front()) text += ' ' + header_text(model, header);
    text += '\n';
  }
  return text;
}

}  // namespace clcnn
