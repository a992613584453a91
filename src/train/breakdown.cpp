#include "train/breakdown.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "train/score.h"

namespace clcnn {
namespace {

// How many classes come before this one. Of equal outputs, the first wins.
std::size_t rank_of(std::span<const double> row, int label) {
  std::size_t rank = 0;
  for (int other = 0; other < std::ssize(row); ++other)
    rank += static_cast<std::size_t>(other < label ? row[other] >= row[label] : row[other] > row[label]);
  return rank;
}

// Against all other classes together, as a logarithm: this still orders probabilities that round to 1.
double log_odds(std::span<const double> logits, int label) {
  double others = 0;
  for (int other = 0; other < std::ssize(logits); ++other) {
    if (other != label) others += std::exp(logits[other] - logits[label]);
  }
  return -std::log(others);
}

}  // namespace

std::size_t ClassScore::count_taken_for(int label) const {
  const auto cell = taken_for.find(label);
  return cell == taken_for.end() ? 0 : cell->second;
}

std::vector<int> Breakdown::by_recall() const {
  std::vector<int> labels;
  for (int label = 0; label < std::ssize(classes); ++label) {
    if (classes[label].samples > 0) labels.push_back(label);
  }
  std::ranges::stable_sort(labels, {}, [this](int label) { return classes[label].recall(); });
  return labels;
}

std::vector<Confusion> Breakdown::confusions(std::size_t limit) const {
  std::vector<Confusion> pairs;
  for (int label = 0; label < std::ssize(classes); ++label) {
    for (const auto& [predicted, count] : classes[label].taken_for) {
      if (predicted != label) pairs.push_back({label, predicted, count});
    }
  }
  std::ranges::stable_sort(pairs, std::greater(), &Confusion::count);
  pairs.resize(std::min(pairs.size(), limit));
  return pairs;
}

Breakdown break_down(std::span<const double> outputs, std::span<const std::int32_t> labels,
                     const Loss& loss) {
  if (labels.empty()) return {};
  const std::size_t width = outputs.size() / labels.size();
  const bool logits = loss.kind == Loss::Kind::CrossEntropy;
  Breakdown result{std::vector<ClassScore>(width)};
  for (std::size_t sample = 0; sample < labels.size(); ++sample) {
    const std::span row = outputs.subspan(sample * width, width);
    const int label = labels[sample];
    ClassScore& own = result.classes[label];
    ++own.samples;
    if (!std::ranges::all_of(row, [](double value) { return std::isfinite(value); })) continue;
    const auto predicted = static_cast<int>(predicted_class(row));
    ++own.taken_for[predicted];
    ++result.classes[predicted].predicted;
    if (rank_of(row, label) < 5) ++result.top5_accuracy;
    if (predicted == label) {
      ++own.correct;
    } else {
      result.mistakes.push_back(
          {sample, label, predicted, logits ? log_odds(row, predicted) : row[predicted]});
    }
  }
  result.top5_accuracy /= labels.size();
  std::ranges::stable_sort(result.mistakes, std::greater(), &Mistake::confidence);
  for (Mistake& mistake : result.mistakes) {
    if (logits) mistake.confidence = 1 / (1 + std::exp(-mistake.confidence));
  }
  return result;
}

}  // namespace clcnn
