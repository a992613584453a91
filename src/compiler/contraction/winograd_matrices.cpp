// The Toom-Cook construction: polynomials are evaluated at a few points and at infinity.

#include "compiler/contraction/winograd_matrices.h"

#include <array>
#include <cmath>

namespace clcnn {
namespace {

// Mixing 2 with -1/2 rounds less than the usual 2 and -2.
constexpr std::array<double, WinogradMatrices::kMostPoints - 1> kPoints{0, 1, -1, 2, -0.5, -2, 0.5};

Matrix evaluation(int points, int coefficients) {
  Matrix matrix(points, std::vector<double>(coefficients));
  for (int point = 0; point + 1 < points; ++point) {
    for (int power = 0; power < coefficients; ++power)
      matrix[point][power] = std::pow(kPoints.at(point), power);
  }
  matrix.back().back() = 1;
  return matrix;
}

}  // namespace

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.front().size());
  for (const std::vector<double>& row : matrix) {
    for (std::size_t column = 0; column < row.size(); ++column) result[column].push_back(row[column]);
  }
  return result;
}

WinogradMatrices::WinogradMatrices(int outputs, int taps)
    : filter(evaluation(outputs + taps - 1, taps)),
      output(transposed(evaluation(outputs + taps - 1, outputs))) {
  const int points = outputs + taps - 1;
  for (int point = 0; point < points; ++point) {
    // The polynomial that is zero at every other finite point, and its value at this one.
    std::vector<double>& polynomial = input.emplace_back(points);
    polynomial.front() = 1;
    double value = 1;
    for (int other = 0; other + 1 < points; ++other) {
      if (other == point) continue;
      for (int power = points - 1; power >= 0; --power) {
        polynomial[power] = (power > 0 ? polynomial[power - 1] : 0) - kPoints.at(other) * polynomial[power];
      }
      if (point + 1 < points) value *= kPoints.at(point) - kPoints.at(other);
    }
    for (double& entry : filter[point]) entry /= value;
  }
}

}  // namespace clcnn
