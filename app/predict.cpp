#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "commands.h"
#include "data/csv.h"
#include "data/preprocessing.h"
#include "data/unlabelled.h"
#include "output.h"
#include "runner.h"
#include "support/display.h"
#include "support/error.h"
#include "train/matching.h"
#include "train/setup.h"

namespace clcnn {
namespace {

// With the digits that the precision holds, and no more.
std::string csv_row(std::span<const double> values, Precision precision) {
  if (precision == Precision::Fp64) return fmt::format("{}", fmt::join(values, ","));
  return fmt::format("{}", fmt::join(std::vector<float>(values.begin(), values.end()), ","));
}

void predict_raw(const Options& options, Runner& runner, const Model& model) {
  const Graph& graph = model.network.graph;
  const InputRows rows = read_input_rows(options.raw, graph.input());
  for (const std::string& line : rows.notes) note("note: " + line);

  const std::vector<double> outputs =
      runner.outputs(graph, {.precision = model.step.precision, .fp32_will_do = model.step.fp32_will_do},
                     model.weights, rows.samples);
  const auto width = static_cast<std::size_t>(graph.output().elements());
  for (std::size_t row = 0; row < rows.samples.count; ++row) {
    const std::span values = std::span(outputs).subspan(row * width, width);
    print_line(options.json ? fields_line({{"file", options.raw},
                                           {"row", row + 1},
                                           {"outputs", std::vector(values.begin(), values.end())}})
                            : csv_row(values, model.step.precision));
  }
}

std::vector<double> softmax(std::span<const double> logits) {
  const double largest = std::ranges::max(logits);
  std::vector<double> values;
  for (const double logit : logits) values.push_back(std::exp(logit - largest));
  const double sum = std::ranges::fold_left(values, 0.0, std::plus());
  for (double& value : values) value /= sum;
  return values;
}

// Adds what the model makes of a sample to its fields, and returns the same in words.
std::string describe(const Model& model, std::span<const double> outputs, Fields& fields) {
  const std::size_t best = predicted_class(outputs);
  const std::string name = model.class_name(best);
  if (model.step.loss.kind == Loss::Kind::CrossEntropy) {
    const std::vector<double> probabilities = softmax(outputs);
    fields.insert(fields.end(),
                  {{"class", name}, {"probability", probabilities[best]}, {"probabilities", probabilities}});
    return fmt::format("{} ({:.1f}%)", name, 100 * probabilities[best]);
  }
  const bool gives_values =
      model.class_names.empty() && (outputs.size() == 1 || model.columns.targets.size() > 1);
  if (!gives_values) fields.emplace_back("class", name);
  fields.emplace_back("outputs", std::vector(outputs.begin(), outputs.end()));
  return gives_values ? csv_row(outputs, model.step.precision)
                      : fmt::format("{} (output {:.3f})", name, outputs[best]);
}

void predict_group(const Options& options, Runner& runner, const Model& model, const Unlabelled& group) {
  const Graph graph = scored_graph(model.network.graph, model.step.loss);
  const std::vector<double> outputs = runner.outputs(graph, model.step, model.weights, group.samples);
  const auto width = static_cast<std::size_t>(graph.output().elements());
  for (std::size_t sample = 0; sample < group.samples.count; ++sample) {
    std::string place = group.files[group.is_table ? 0 : sample];
    Fields fields = {{"file", place}};
    if (group.is_table) {
      fields.emplace_back("row", sample + 1);
      place += fmt::format(", row {}", sample + 1);
    }
    const std::span values = std::span(outputs).subspan(sample * width, width);
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      throw InputError(
          place +
          ": the model's outputs are not finite; check that the values are like those it was trained on");
    }
    const std::string text = describe(model, values, fields);
    print_line(options.json ? fields_line(fields) : printable(fmt::format("{}: {}", place, text)));
  }
}

void predict_files(const Options& options, Runner& runner, Model model) {
  const std::vector<Unlabelled> groups =
      read_unlabelled(options.paths, with_user(read_options(model), options));
  for (const Unlabelled& group : groups) match_input(model, group.samples.shape, group.files.front());
  if (model.from_original) {
    note_original(options, model.normalization);
    model.step.preprocessing = make_preprocessing(model.normalization, groups.front().samples);
  }
  for (const Unlabelled& group : groups) predict_group(options, runner, model, group);
}

}  // namespace

ExitStatus run_predict(const Options& options) {
  if (options.paths.empty() && options.raw.empty()) {
    throw InputError(
        "name images, folders or CSV files after the model, or give --raw; see `clcnn predict --help`");
  }
  Runner runner(options);
  Model model = load_model(options.input);
  options.paths.empty() ? predict_raw(options, runner, model)
                        : predict_files(options, runner, std::move(model));
  return ExitStatus::Done;
}

}  // namespace clcnn
