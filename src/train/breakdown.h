#pragma once

// A score taken apart by class and by sample.

#include <cstddef>
#include <map>
#include <vector>

#include "train/score.h"

namespace clcnn {

struct ClassScore {
  std::size_t samples = 0;
  std::size_t predicted = 0;             // samples of any class that were taken for this one
  std::map<int, std::size_t> taken_for;  // its row of the confusion matrix, without the zeros
  std::size_t correct = 0;

  // NaN where there is nothing to divide by.
  [[nodiscard]] double precision() const { return static_cast<double>(correct) / predicted; }
  [[nodiscard]] double recall() const { return static_cast<double>(correct) / samples; }
  [[nodiscard]] std::size_t count_taken_for(int label) const;
};

struct Mistake {
  std::size_t sample = 0;
  int label = 0;
  int predicted = 0;
  double confidence = 0;  // the predicted class's probability, or under squared error its output
};

struct Confusion {
  int label = 0;
  int predicted = 0;
  std::size_t count = 0;
};

struct Breakdown {
  std::vector<ClassScore> classes;  // by output; none for real-valued targets
  double top5_accuracy = 0;
  std::vector<Mistake> mistakes;  // the most confident first

  [[nodiscard]] bool has_top5() const { return classes.size() > 5; }
  // The classes that occur, the lowest recall first.
  [[nodiscard]] std::vector<int> by_recall() const;
  // At most so many of the pairs that are mixed up, the most frequent first.
  [[nodiscard]] std::vector<Confusion> confusions(std::size_t limit) const;
};

Breakdown break_down(const Verdicts& verdicts);

}  // namespace clcnn
