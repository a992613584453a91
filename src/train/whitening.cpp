#include "train/whitening.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <numeric>

#include "data/values.h"
#include "layers/layer.h"
#include "support/error.h"

namespace clcnn {
namespace {

constexpr std::size_t kMostSamples = 5000;
constexpr std::size_t kMostPatchValues = 256;
constexpr double kEpsilon = 5e-4;
constexpr std::size_t kShards = 8;
// Sums of products run over blocks of a fixed length, which the compiler turns into vector code.
constexpr std::size_t kBlock = 256;

using Matrix = std::vector<std::vector<double>>;

Matrix zeroes(std::size_t size) {
  return Matrix(size, std::vector<double>(size));
}

// Value v of patch p is element starts[p] + offsets[v] of a sample. No patch reaches past the sample.
struct Patches {
  std::vector<int> starts{0};
  std::vector<int> offsets;
};

Patches find_patches(const Shape& sample, const std::vector<Axis>& window) {
  Patches patches{.offsets = std::vector<int>(sample.channels)};
  std::ranges::iota(patches.offsets, 0);
  const auto extend = [](std::vector<int>& places, int size, int step, int end) {
    std::vector<int> longer;
    for (const int place : places) {
      for (std::int64_t at = 0; at < end; at += step) longer.push_back(static_cast<int>(place * size + at));
    }
    places = std::move(longer);
  };
  for (std::size_t a = 0; a < window.size(); ++a) {
    const int reach = (window[a].size - 1) * window[a].dilation;
    extend(patches.starts, sample.sizes[a], window[a].stride, sample.sizes[a] - reach);
    extend(patches.offsets, sample.sizes[a], window[a].dilation, reach + 1);
  }
  return patches;
}

// The lower triangle of the sum of vv' over one shard's patches, where v is a patch's stored values followed
// by a 1. Bytes are summed exactly.
template <typename Stored>
Matrix sum_products(const Samples& samples, const Patches& patches, std::size_t shard) {
  constexpr bool kBytes = std::is_integral_v<Stored>;
  using Factor = std::conditional_t<kBytes, std::int16_t, double>;
  using Sum = std::conditional_t<kBytes, int, double>;
  const std::size_t size = patches.offsets.size() + 1;
  const std::size_t used = std::min(samples.count, kMostSamples);
  Matrix sums = zeroes(size);
  std::vector<std::array<Factor, kBlock>> rows(size);
  for (std::size_t n = shard; n < used; n += kShards) {
    // Spread over the set, which may be sorted by class.
    const std::size_t index = n * samples.count / used;
    const auto sample = std::get<std::vector<Stored>>(gather_values(samples, {&index, 1}));
    for (std::size_t first = 0; first < patches.starts.size(); first += kBlock) {
      const std::size_t length = std::min(kBlock, patches.starts.size() - first);
      const int* starts = patches.starts.data() + first;
      std::fill_n(rows.back().begin(), length, 1);
      for (std::size_t i = 0; i < size; ++i) {
        Factor* row = rows[i].data();
        if (i + 1 < size) {
          const Stored* shifted = sample.data() + patches.offsets[i];
          for (std::size_t p = 0; p < length; ++p) row[p] = shifted[starts[p]];
        }
        std::fill(row + length, row + kBlock, 0);
        for (std::size_t j = 0; j <= i; ++j) {
          const Factor* other = rows[j].data();
          Sum sum = 0;
          for (std::size_t p = 0; p < kBlock; ++p) sum += row[p] * other[p];
          sums[i][j] += sum;
        }
      }
    }
  }
  return sums;
}

// The uncentred covariance of the patches as the network sees them.
Matrix covariance(const Samples& samples, const Patches& patches, const Preprocessing& preprocessing) {
  std::vector<std::future<Matrix>> shards;
  for (std::size_t shard = 0; shard < kShards; ++shard) {
    shards.push_back(std::async(std::launch::async, [&, shard] {
      return std::visit(
          [&]<typename T>(const std::vector<T>& /*type*/) {
            return sum_products<T>(samples, patches, shard);
          },
          samples.values);
    }));
  }
  const std::size_t size = patches.offsets.size();
  Matrix sums = zeroes(size + 1);
  for (std::future<Matrix>& shard : shards) {
    const Matrix part = shard.get();
    for (std::size_t i = 0; i <= size; ++i)
      std::ranges::transform(sums[i], part[i], sums[i].begin(), std::plus{});
  }
  const auto of_value = [&](const std::vector<double>& per_channel, std::size_t i, double fallback) {
    return per_channel.empty() ? fallback : per_channel[i * per_channel.size() / size];
  };
  const auto scale = [&](std::size_t i) { return of_value(preprocessing.scale, i, 1); };
  const auto offset = [&](std::size_t i) { return of_value(preprocessing.offset, i, 0); };
  const std::vector<double>& totals = sums[size];
  Matrix result = zeroes(size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double sum =
          scale(i) * (scale(j) * sums[i][j] + offset(j) * totals[i]) + offset(i) * scale(j) * totals[j];
      result[i][j] = result[j][i] = sum / totals[size] + offset(i) * offset(j);
    }
  }
  return result;
}

// One of Jacobi's rotations, which zeroes matrix[p][q].
void rotate(Matrix& matrix, Matrix& vectors, std::size_t p, std::size_t q) {
  const double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
  const double tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(ratio * ratio + 1));
  const double cosine = 1 / std::sqrt(tangent * tangent + 1);
  const auto turn = [&](double& x, double& y) {
    std::tie(x, y) = std::pair(cosine * (x - tangent * y), cosine * (y + tangent * x));
  };
  for (std::vector<double>& row : matrix) turn(row[p], row[q]);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    turn(matrix[p][i], matrix[q][i]);
    turn(vectors[p][i], vectors[q][i]);
  }
  matrix[p][q] = matrix[q][p] = 0;
}

// Leaves a symmetric matrix's eigenvalues on its diagonal, and returns their eigenvectors.
Matrix diagonalize(Matrix& matrix) {
  constexpr int kMostSweeps = 50;
  Matrix vectors = zeroes(matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i) vectors[i][i] = 1;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    for (std::size_t p = 0; p < matrix.size(); ++p) {
      for (std::size_t q = 0; q < p; ++q) {
        if (std::abs(matrix[p][q]) > 1e-14 * (matrix[p][p] + matrix[q][q] + kEpsilon))
          rotate(matrix, vectors, p, q);
      }
    }
  }
  return vectors;
}

// Each eigenvector over the root of its eigenvalue, the largest first, and then their negatives.
void fill_filters(Matrix matrix, double gain, std::vector<double>& weights) {
  const Matrix vectors = diagonalize(matrix);
  const std::size_t size = matrix.size();
  std::vector<std::size_t> order(size);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return matrix[i][i]; });
  for (std::size_t at = 0; at < weights.size(); ++at) {
    const std::size_t filter = at / size;
    const std::size_t i = order[filter % size];
    const double factor = (filter < size ? gain : -gain) / std::sqrt(std::max(matrix[i][i], 0.0) + kEpsilon);
    weights[at] = static_cast<float>(factor * vectors[i][at % size]);
  }
}

void whiten_layer(Model& model, const Op& op, const Contraction& contraction, const Samples& training) {
  const Layer& layer = *model.network.layers[model.network.graph.parameters[contraction.weight].layer];
  if (layer.init.scheme != "whiten") return;
  std::vector<double>& weights = model.weights[contraction.weight];
  if (std::ranges::any_of(weights, [](double weight) { return weight != 0; })) return;
  const auto refuse = [&](std::string_view needs) {
    throw InputError(
        fmt::format(R"({}: "init": "whiten" needs {}, or choose another init)", layer.place, needs));
  };
  if (training.points) refuse("whole samples, not a point list; use other data");
  if (op.inputs.front() != 0 || contraction.groups != 1 || !contraction.table.empty())
    refuse("the whole of the network's input; make this the first layer, without groups or connections");
  const std::size_t size = weights.size() / op.shape.channels;
  if (size > kMostPatchValues)
    refuse(fmt::format("a window of at most {} values, not {}; make it smaller", kMostPatchValues, size));
  if (weights.size() > 2 * size * size) refuse(fmt::format("at most {} filters here; use fewer", 2 * size));
  const Patches patches = find_patches(training.shape, contraction.window);
  if (patches.starts.empty()) refuse("a window that fits into a sample; make it smaller");
  fill_filters(covariance(training, patches, model.step.preprocessing), layer.init.gain, weights);
}

}  // namespace

void whiten_input(Model& model, const Samples& training) {
  for (const Op& op : model.network.graph.ops) {
    if (const auto* contraction = std::get_if<Contraction>(&op.kind))
      whiten_layer(model, op, *contraction, training);
  }
}

}  // namespace clcnn
