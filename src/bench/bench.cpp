#include "bench/bench.h"

#include <fmt/core.h>

#include <algorithm>

#include "bench/passes_plan.h"
#include "support/error.h"
#include "support/text.h"
#include "train/executable.h"
#include "train/probes.h"

namespace clcnn {
namespace {

constexpr std::size_t kFewestRuns = 3;
constexpr std::size_t kMostRuns = 51;
constexpr double kEnoughSeconds = 0.3;
// A device's clock may not tick during a tiny kernel.
constexpr double kShortestTime = 1e-9;
// The host keeps each tensor in doubles, several times over.
constexpr double kMostElements = 1 << 28;

using PassTimes = std::array<double, kPassNames.size()>;

// The device's time for each pass in all runs so far.
PassTimes total_times(Executable& executable) {
  PassTimes times{};
  for (const KernelTime& kernel : executable.profile()) {
    for (std::size_t pass = 0; pass < times.size(); ++pass) {
      if (kernel.label.starts_with(kPassNames.at(pass))) times.at(pass) += kernel.seconds;
    }
  }
  return times;
}

PassTimes median_times(Executable& executable, const StepArguments& step) {
  std::array<std::vector<double>, kPassNames.size()> runs;
  PassTimes before = total_times(executable);
  double spent = 0;
  while (runs[0].size() < kFewestRuns || (runs[0].size() < kMostRuns && spent < kEnoughSeconds)) {
    executable.run(step);
    const PassTimes after = total_times(executable);
    for (std::size_t pass = 0; pass < runs.size(); ++pass)
      spent += runs.at(pass).emplace_back(after.at(pass) - before.at(pass));
    before = after;
  }
  PassTimes medians{};
  std::ranges::transform(runs, medians.begin(), [](std::vector<double>& times) {
    std::ranges::sort(times);
    return std::max(times[times.size() / 2], kShortestTime);
  });
  return medians;
}

}  // namespace

bool is_right(double error, Precision precision) {
  return error <= (precision == Precision::Fp64 ? 1e-11 : precision == Precision::Bf16 ? 3e-2 : 2e-4);
}

AlgorithmResult bench_convolution(Device& device, const Convolution& convolution,
                                  Contraction::Algorithm algorithm, Precision precision,
                                  const CompileOptions& options) {
  PassesPlan passes(convolution, algorithm, precision, device.traits(), abilities_of(device, options),
                    options);
  if (!passes.obstacle().empty()) return {.obstacle = passes.obstacle()};
  Executable executable(device, passes.take_plan(), options);
  executable.write_weights({convolution.weights});
  const int batch = convolution.shape.batch;
  const std::vector<double> outputs = executable.run_pass(batch, batch, 0);

  AlgorithmResult result{.precision = executable.plan().target.precision};
  for (const Pass pass : {Pass::Forward, Pass::InputGradient, Pass::WeightGradient})
    result.passes.push_back({convolution.error(pass, passes.result(pass, outputs))});
  const PassTimes times = median_times(executable, {.count = batch});
  for (std::size_t pass = 0; pass < times.size(); ++pass) {
    if (is_right(result.passes[pass].error, result.precision)) result.passes[pass].seconds = times.at(pass);
  }
  return result;
}

// Their FFTs have the lengths 16, 32 and 64 alone, since each new one takes seconds to plan.
std::vector<ConvolutionShape> default_shapes() {
  std::vector<ConvolutionShape> shapes{
      {128, 1, 32, 32, 6, 5},          {128, 6, 14, 14, 16, 5},          // LeNet-5
      {128, 3, 32, 32, 32, 5},         {128, 32, 14, 14, 64, 5, 1, 2},   // CIFAR-10
      {32, 128, 28, 28, 128, 3, 1, 1}, {32, 256, 14, 14, 256, 3, 1, 1},  // ResNet-18
  };
  for (const int size : {7, 11, 15, 21, 31}) shapes.push_back({16, 8, 64, 64, 16, size});
  return shapes;
}

ConvolutionShape parse_shape(const std::string& text) {
  std::vector<int> numbers;
  for (const std::string_view part : split(text, ','))
    numbers.push_back(parse_number<int>(trimmed(part)).value_or(0));
  if (numbers.size() != 6 || std::ranges::min(numbers) < 1) {
    throw InputError(
        fmt::format("--shape {:?}: give six positive whole numbers, N,C,H,W,F,K: the batch, the input's "
                    "channels, height and "
                    "width, the filters and their size, such as 32,3,32,32,16,5",
                    text));
  }
  return {numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]};
}

std::string shape_text(const ConvolutionShape& shape) {
  return fmt::format("{},{},{},{},{},{}", shape.batch, shape.channels, shape.height, shape.width,
                     shape.filters, shape.size);
}

void check_shape(const ConvolutionShape& shape) {
  const double height = shape.height + 2.0 * shape.padding;
  const double width = shape.width + 2.0 * shape.padding;
  if (shape.size > std::min(height, width)) {
    throw InputError(fmt::format(
        "--shape {}: the filters are larger than the input; lower K or raise --padding", shape_text(shape)));
  }
  const double largest = std::max(height * width * shape.batch * std::max(shape.channels, shape.filters),
                                  1.0 * shape.filters * shape.channels * shape.size * shape.size);
  if (largest > kMostElements) {
    throw InputError(
        fmt::format("--shape {}: a padded tensor has {:.3g} elements, and the limit is 2^28; use less",
                    shape_text(shape), largest));
  }
}

}  // namespace clcnn
