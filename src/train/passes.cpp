#include "train/passes.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace clcnn {
namespace {

std::vector<double> average_views(const std::vector<View>& views, std::int64_t repeat,
                                  const PassRunner& run) {
  if (views.size() == 1) return run(repeat);
  std::vector<double> mean;
  std::int64_t pass = repeat * std::ssize(views);
  for (const View& view : views) {
    const std::vector<double> outputs = run(pass++);
    mean.resize(outputs.size());
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += view.weight * outputs[i];
  }
  return mean;
}

int repeats_of(const Graph& graph, const StepSettings& settings) {
  return graph.draws_regions() ? settings.repeats : 1;
}

// log(exp(a) + exp(b)), which stays finite where the probabilities would underflow.
double add_logarithms(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

void to_log_probabilities(std::span<double> logits, std::size_t classes) {
  for (; !logits.empty(); logits = logits.subspan(classes)) {
    double total = logits.front();
    for (const double logit : logits.subspan(1, classes - 1)) total = add_logarithms(total, logit);
    for (double& logit : logits.first(classes)) logit -= total;
  }
}

}  // namespace

int count_passes(const Graph& graph, const StepSettings& settings) {
  return static_cast<int>(views_of(settings.views).size()) * repeats_of(graph, settings);
}

std::vector<double> average_passes(const Graph& graph, const StepSettings& settings, const PassRunner& run) {
  const std::vector<View> views = views_of(settings.views);
  const int repeats = repeats_of(graph, settings);
  std::vector<double> total = average_views(views, 0, run);
  if (repeats == 1) return total;

  const bool logits = settings.loss.kind == Loss::Kind::CrossEntropy &&
                      !std::holds_alternative<Softmax>(graph.ops.back().kind);
  const auto classes = static_cast<std::size_t>(graph.output().elements());
  if (logits) to_log_probabilities(total, classes);
  for (int repeat = 1; repeat < repeats; ++repeat) {
    std::vector<double> outputs = average_views(views, repeat, run);
    if (logits) to_log_probabilities(outputs, classes);
    for (std::size_t i = 0; i < total.size(); ++i)
      total[i] = logits ? add_logarithms(total[i], outputs[i]) : total[i] + outputs[i];
  }
  for (double& value : total) value = logits ? value - std::log(repeats) : value / repeats;
  return total;
}

}  // namespace clcnn
