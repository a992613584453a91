#include "train/breakdown.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace clcnn {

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

Breakdown break_down(const Verdicts& verdicts) {
  const std::span labels = verdicts.labels();
  if (labels.empty()) return {};
  Breakdown result{std::vector<ClassScore>(verdicts.width())};
  for (std::size_t sample = 0; sample < labels.size(); ++sample) {
    const Verdict& verdict = verdicts.all()[sample];
    ClassScore& own = result.classes[labels[sample]];
    ++own.samples;
    if (verdict.predicted < 0) continue;
    ++own.taken_for[verdict.predicted];
    ++result.classes[verdict.predicted].predicted;
    if (verdict.in_top5) ++result.top5_accuracy;
    if (verdict.right) {
      ++own.correct;
    } else {
      result.mistakes.push_back({sample, labels[sample], verdict.predicted, verdict.confidence});
    }
  }
  result.top5_accuracy /= labels.size();
  std::ranges::stable_sort(result.mistakes, std::greater(), &Mistake::confidence);
  for (Mistake& mistake : result.mistakes) {
    if (verdicts.has_logits()) mistake.confidence = 1 / (1 + std::exp(-mistake.confidence));
  }
  return result;
}

}  // namespace clcnn
