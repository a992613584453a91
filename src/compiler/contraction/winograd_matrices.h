#pragma once

#include <vector>

namespace clcnn {

using Matrix = std::vector<std::vector<double>>;

Matrix transposed(const Matrix& matrix);

// For one axis: outputs = output * ((filter * taps) . (input * patch)), where . multiplies point by point.
struct WinogradMatrices {
  static constexpr int kMostPoints = 8;

  // Needs outputs + taps - 1 points.
  WinogradMatrices(int outputs, int taps);

  Matrix input;
  Matrix filter;
  Matrix output;
};

}  // namespace clcnn
