#include "train/score.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "support/parallel.h"

namespace clcnn {
namespace {

// What a thread takes at a time. The ranges do not depend on the cores, so neither does the sum's rounding.
constexpr std::size_t kOutputsPerRange = 1 << 15;

double cross_entropy(std::span<const double> logits, double largest, int label, double smoothing) {
  double sum = 0;
  for (const double logit : logits) sum += std::exp(logit - largest);
  const double mean = std::accumulate(logits.begin(), logits.end(), 0.0) / logits.size();
  return largest + std::log(sum) - (1 - smoothing) * logits[label] - smoothing * mean;
}

double squared_error(std::span<const double> outputs, int label) {
  double sum = 0;
  for (int i = 0; i < std::ssize(outputs); ++i) sum += std::pow(outputs[i] - (i == label ? 1 : 0), 2);
  return sum / 2;
}

}  // namespace

Graph scored_graph(Graph graph, const Loss& loss) {
  if (loss.kind == Loss::Kind::CrossEntropy && std::holds_alternative<Softmax>(graph.ops.back().kind)) {
    graph.ops.resize(graph.ops.back().inputs.front() + 1);
  }
  return graph;
}

// Unlike max_element, this needs no branch, which a core would often mispredict.
std::size_t predicted_class(std::span<const double> row) {
  std::size_t best = 0;
  double largest = row.front();
  for (std::size_t i = 1; i < row.size(); ++i) {
    best += static_cast<std::size_t>(row[i] > largest) * (i - best);
    largest = std::max(largest, row[i]);
  }
  return best;
}

Score score_outputs(std::span<const double> outputs, std::span<const std::int32_t> labels, const Loss& loss) {
  const std::size_t classes = outputs.size() / labels.size();
  const std::size_t length = std::max<std::size_t>(1, kOutputsPerRange / classes);
  std::vector<double> losses(labels.size() / length + 1);
  std::vector<std::uint8_t> right(labels.size());
  for_each_range(labels.size(), length, [&](std::size_t first, std::size_t end) {
    double sum = 0;
    for (std::size_t sample = first; sample < end; ++sample) {
      const std::span row = outputs.subspan(sample * classes, classes);
      const int label = labels[sample];
      const std::size_t predicted = predicted_class(row);
      const double error = loss.kind == Loss::Kind::CrossEntropy
                               ? cross_entropy(row, row[predicted], label, loss.label_smoothing)
                               : squared_error(row, label);
      sum += error;
      right[sample] = !std::isnan(error) && std::cmp_equal(predicted, label) ? 1 : 0;
    }
    losses[first / length] = sum;
  });
  std::vector<double> seen(classes);
  std::vector<double> correct(classes);
  for (std::size_t sample = 0; sample < labels.size(); ++sample) {
    ++seen[labels[sample]];
    correct[labels[sample]] += right[sample];
  }
  Score score{.loss = std::accumulate(losses.begin(), losses.end(), 0.0) / labels.size(),
              .samples = labels.size()};
  score.accuracy = std::accumulate(correct.begin(), correct.end(), 0.0) / labels.size();
  for (std::size_t label = 0; label < classes; ++label) {
    if (seen[label] > 0) score.balanced_accuracy += correct[label] / seen[label];
  }
  score.balanced_accuracy /= std::ranges::count_if(seen, [](double count) { return count > 0; });
  return score;
}

Score score_targets(std::span<const double> outputs, std::span<const double> targets, std::size_t samples) {
  const std::size_t width = outputs.size() / samples;
  Score score{.samples = samples};
  for (std::size_t first = 0; first < outputs.size(); first += width) {
    const std::span row = outputs.subspan(first, width);
    const std::span wanted = targets.subspan(first, width);
    double error = 0;
    for (std::size_t i = 0; i < width; ++i) error += std::pow(row[i] - wanted[i], 2) / 2;
    const bool right =
        width == 1 ? std::abs(row[0] - wanted[0]) < 0.5 : predicted_class(row) == predicted_class(wanted);
    score.loss += error;
    if (right && !std::isnan(error)) ++score.accuracy;
  }
  score.loss /= samples;
  score.rms_error = std::sqrt(2 * score.loss / width);
  score.accuracy /= samples;
  score.balanced_accuracy = score.accuracy;
  return score;
}

Score score_samples(std::span<const double> outputs, const Samples& samples, const Loss& loss) {
  return samples.labels.empty() ? score_targets(outputs, samples.targets, samples.count)
                                : score_outputs(outputs, samples.labels, loss);
}

bool has_classes(const Samples& samples) {
  return !samples.labels.empty() || std::ranges::all_of(samples.targets, [](double target) {
    return target == 0 || std::abs(target) == 1;
  });
}

int inference_batch_size(const Graph& graph, std::size_t samples, const DeviceTraits& device) {
  std::int64_t largest = 1;
  for (const Op& op : graph.ops) largest = std::max(largest, op.shape.elements());
  // Beyond two blocks of samples for each core, a CPU gains only while the tensors stay in its cache.
  const std::int64_t worthwhile = std::max<std::int64_t>(
      std::bit_ceil(2U * device.compute_units * device.vector_width), (1 << 21) / largest);
  // A GPU needs more samples to fill it, and a tensor may take a small part of its memory.
  const std::int64_t most_samples = device.is_cpu ? std::min<std::int64_t>(worthwhile, 256) : 1024;
  const std::int64_t most_elements =
      device.is_cpu ? 1 << 24
                    : std::min<std::int64_t>(1 << 27, static_cast<std::int64_t>(device.global_memory / 256));
  const auto fits =
      static_cast<std::size_t>(std::clamp<std::int64_t>(most_elements / largest, 1, most_samples));
  // Powers of two, so that few sizes are ever compiled.
  return static_cast<int>(std::min(std::bit_floor(fits), std::bit_ceil(samples)));
}

}  // namespace clcnn
