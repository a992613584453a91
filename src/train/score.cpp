#include "train/score.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

namespace clcnn {
namespace {

// How many classes come before this one. Of equal outputs, the first wins.
std::size_t rank_of(std::span<const double> row, int label) {
  std::size_t rank = 0;
  for (int other = 0; other < std::ssize(row); ++other)
    rank += static_cast<std::size_t>(other < label ? row[other] >= row[label] : row[other] > row[label]);
  return rank;
}

Verdict by_label(std::span<const double> row, int label, const Loss& loss) {
  const auto predicted = static_cast<std::int32_t>(predicted_class(row));
  const double largest = row[predicted];
  const double total = std::ranges::fold_left(row, 0.0, std::plus());
  Verdict verdict{0, largest, predicted, predicted == label, predicted == label || rank_of(row, label) < 5};
  if (loss.kind == Loss::Kind::CrossEntropy) {
    double others = 0;
    for (int i = 0; i < std::ssize(row); ++i) others += i == predicted ? 0 : std::exp(row[i] - largest);
    const double smoothing = loss.label_smoothing;
    verdict.loss =
        largest + std::log(1 + others) - (1 - smoothing) * row[label] - smoothing * total / row.size();
    if (!verdict.right) verdict.confidence = -std::log(others);
  } else {
    for (int i = 0; i < std::ssize(row); ++i) verdict.loss += std::pow(row[i] - (i == label ? 1 : 0), 2) / 2;
  }
  return std::isfinite(total) ? verdict : Verdict{verdict.loss, 0, -1, false, false};
}

Verdict by_targets(std::span<const double> row, std::span<const double> wanted) {
  Verdict verdict{};
  for (std::size_t i = 0; i < row.size(); ++i) verdict.loss += std::pow(row[i] - wanted[i], 2) / 2;
  verdict.right =
      !std::isnan(verdict.loss) && (row.size() == 1 ? std::abs(row[0] - wanted[0]) < 0.5
                                                    : predicted_class(row) == predicted_class(wanted));
  return verdict;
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

Verdicts::Verdicts(const Samples& samples, std::size_t width, Loss loss)
    : samples_(samples), width_(width), loss_(std::move(loss)), verdicts_(new Verdict[samples.count]) {}

void Verdicts::judge(std::size_t first, std::span<const double> outputs) {
  for (std::size_t sample = first; !outputs.empty(); ++sample, outputs = outputs.subspan(width_)) {
    const std::span row = outputs.first(width_);
    verdicts_[sample] = labels().empty()
                            ? by_targets(row, std::span(samples_.targets).subspan(sample * width_, width_))
                            : by_label(row, labels()[sample], loss_);
  }
}

Score Verdicts::score() const {
  // Samples with targets count as one class.
  std::vector<std::size_t> seen(labels().empty() ? 1 : width_);
  std::vector<std::size_t> correct(seen.size());
  double loss = 0;
  for (std::size_t sample = 0; sample < samples_.count; ++sample) {
    const std::int32_t label = labels().empty() ? 0 : labels()[sample];
    ++seen[label];
    correct[label] += verdicts_[sample].right ? 1 : 0;
    loss += verdicts_[sample].loss;
  }
  Score score{.accuracy = std::ranges::fold_left(correct, 0.0, std::plus()) / samples_.count,
              .loss = loss / samples_.count,
              .samples = samples_.count};
  for (std::size_t label = 0; label < seen.size(); ++label) {
    if (seen[label] > 0) score.balanced_accuracy += static_cast<double>(correct[label]) / seen[label];
  }
  score.balanced_accuracy /= std::ranges::count_if(seen, [](std::size_t count) { return count > 0; });
  if (labels().empty()) score.rms_error = std::sqrt(2 * score.loss / width_);
  return score;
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
  const std::int64_t most_samples = device.is_cpu ? std::min<std::int64_t>(worthwhile, 256)
                                                  : std::clamp<std::int64_t>((1 << 24) / largest, 1024, 4096);
  const std::int64_t most_elements =
      device.is_cpu ? 1 << 24
                    : std::min<std::int64_t>(1 << 27, static_cast<std::int64_t>(device.global_memory / 256));
  const auto fits =
      static_cast<std::size_t>(std::clamp<std::int64_t>(most_elements / largest, 1, most_samples));
  // Powers of two, so that few sizes are ever compiled.
  return static_cast<int>(std::min(std::bit_floor(fits), std::bit_ceil(samples)));
}

}  // namespace clcnn
