#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "commands.h"
#include "network/initialize.h"
#include "output.h"
#include "runner.h"
#include "support/error.h"
#include "support/files.h"
#include "support/stopwatch.h"
#include "train/recipe.h"
#include "train/setup.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

constexpr double kMeasuredSeconds = 0.3;
constexpr double kLongSeconds = 300;

// A set that was found by its name keeps that, and any other is named from the config's folder.
std::string path_for_config(const std::string& given, const fs::path& data, const fs::path& config) {
  if (std::error_code ignored; !fs::exists(given, ignored)) return given;
  if (fs::path(given).is_absolute()) return data.string();
  return data.lexically_relative(fs::weakly_canonical(fs::absolute(config).parent_path())).string();
}

// What a recipe's run has to do.
struct Workload {
  Config config;
  Network network;
  double steps = 0;

  Workload(const RecipeRequest& request, bool has_test_part)
      : config(parse_config(recipe_text(request))),
        network(build_network(config.layers, input_shape(config, request.survey.shape))) {
    const double share =
        1 - (has_test_part ? 0 : kTestFraction) - config.data.validation_fraction.value_or(0);
    steps = config.epochs * std::ceil(share * request.survey.count / config.step.batch_size);
  }

  [[nodiscard]] double operations() const {
    double per_sample = 0;
    for (const LayerSummary& layer : network.summary) per_sample += layer.operations;
    return per_sample * config.step.batch_size * steps;
  }
};

Samples stand_in_batch(const Shape& shape, std::size_t count) {
  std::vector<std::uint8_t> values(count * shape.elements());
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = at * at % 251;
  return {shape, count, values, std::vector<std::int32_t>(count)};
}

// Times real updates on one batch, at a rate of zero. Only a sparse step's time depends on the data.
double seconds_per_step(const Options& options, Runner& runner, const Workload& work,
                        const Dataset& dataset) {
  const Graph& graph = work.network.graph;
  StepSettings settings = runner.runnable(work.config.step);
  settings.loss.class_weights = {};
  settings.preprocessing.scale.assign(graph.input().channels, 1.0 / 255);
  const Samples samples =
      settings.sparse ? dataset.read(Part::Train) : stand_in_batch(graph.input(), settings.batch_size);
  settings.batch_size = static_cast<int>(std::min<std::size_t>(settings.batch_size, samples.count));
  TrainingEngine engine(runner.device(), graph, settings, initial_weights(work.network, work.config.seed),
                        samples, work.config.seed, options.compile);
  std::vector<std::uint32_t> order(samples.count);
  std::ranges::iota(order, 0);
  engine.set_order(order);
  for (int steps = 1;; steps *= 2) {
    const Stopwatch clock;
    for (int step = 0; step < steps; ++step) engine.step(step, 0, settings.batch_size, 0);
    engine.request_totals()();
    const double seconds = clock.seconds();
    if (steps > 1 && seconds >= kMeasuredSeconds) return seconds / steps;  // the first step warms up
  }
}

std::string rough_duration(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

// Adds to the summary, and returns the same in words.
std::string estimate(const Options& options, RecipeRequest request, const Dataset& dataset, Fields& fields) {
  const bool has_test_part = dataset.has_test_part();
  Runner runner(options);
  const std::string device = runner.device().traits().name;
  note("timing a few updates");
  const Workload work(request, has_test_part);
  const double seconds = work.steps * seconds_per_step(options, runner, work, dataset);
  fields.insert(fields.end(), {{"device", device}, {"estimated_seconds", seconds}});
  std::string text = fmt::format("; training will take about {} on this device", rough_duration(seconds));
  if (seconds < kLongSeconds || request.small) return text;
  request.small = true;
  const double less = seconds * Workload(request, has_test_part).operations() / work.operations();
  fields.emplace_back("small_estimated_seconds", less);
  return text + fmt::format(
                    "\nfor a smaller, less accurate network that takes about {}, run this again with "
                    "--small --force",
                    rough_duration(less));
}

}  // namespace

ExitStatus run_init(const Options& options) {
  const fs::path data = locate_data(options.data, {});
  const std::unique_ptr<Dataset> dataset = open_dataset(data, with_user({}, options));
  OutputFile output(options.output.empty() ? "config.json" : options.output, options.force, dataset->files());
  const RecipeRequest request{path_for_config(options.data, data, output.path()), dataset->survey(),
                              dataset->class_names(), dataset->columns().targets, options.small};
  const std::string config = recipe_text(request);

  Fields fields = {{"config", output.path().string()}, {"samples", request.survey.count}};
  std::string text = "wrote " + output.path().string();
  try {
    text += estimate(options, request, *dataset, fields);
  } catch (const SystemError& error) {
    note(fmt::format("note: the training time is not known: {}", error.what()));
  }
  output.stage(config);
  output.commit();
  print_result(options, fields, text);
  return ExitStatus::Done;
}

}  // namespace clcnn
