#include "runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <utility>

#include "device/pocl.h"
#include "output.h"
#include "support/system.h"

namespace clcnn {
namespace {

constexpr std::size_t kMostSparseBatch = 256;

// A set is in memory several times over while it is split, and once more on a CPU device. The driver's
// compiler needs some too.
std::size_t memory_for_samples() {
  constexpr std::size_t kReserve = 256 << 20;
  const std::size_t own = usable_memory() / own_place().local_ranks;
  return (own - std::min(own, kReserve)) / 4;
}

// The ranks of one machine share its devices and its cores.
std::future<std::unique_ptr<Device>> open_device(const Options& options) {
  const RankPlace place = own_place();
  if (place.launched) {
    const std::size_t share = std::thread::hardware_concurrency() / place.local_ranks;
    limit_pocl_threads(std::clamp<std::size_t>(share, 1, usable_cores()));
  }
  return std::async(std::launch::async, [&options, place] {
    return std::make_unique<Device>(options.device, options.profile, place.local_rank);
  });
}

}  // namespace

Runner::Runner(const Options& options) : options_(options), opening_(open_device(options)) {}

Device& Runner::device() {
  if (!device_) {
    device_ = opening_.get();
    note("device: " + device_->traits().name);
    const char* named = std::getenv("CLCNN_DEVICE");
    if (device_->traits().is_cpu && options_.device.empty() && (named == nullptr || *named == '\0')) {
      note("note: no GPU was found, so this runs on the CPU; see \"GPU drivers\" in clcnn's README");
    }
  }
  return *device_;
}

StepSettings Runner::runnable(StepSettings settings) {
  const Precision wanted = available_precision(device().traits(), settings);
  if (wanted != settings.precision && !std::exchange(noted_precision_, true))
    note("note: running in fp32, since this device has no double precision");
  settings.precision = effective_precision(device(), wanted, options_.compile);
  if (settings.precision != wanted && !std::exchange(noted_precision_, true)) {
    note(fmt::format(
        "note: running in {}: {} needs matrix units, which {}", name_of(settings.precision), name_of(wanted),
        options_.compile.portable ? "--portable turns off" : "clcnn has not found on this device"));
  }
  return settings;
}

StepSettings Runner::for_inference(const Graph& graph, const StepSettings& settings, const Samples& samples) {
  StepSettings inference = runnable({.precision = settings.precision,
                                     .fp32_will_do = settings.fp32_will_do,
                                     .preprocessing = settings.preprocessing,
                                     .sparse = settings.sparse,
                                     .loss = settings.loss,
                                     .views = settings.views,
                                     .repeats = options_.repeats.value_or(1)});
  inference.batch_size = options_.batch_size
                             ? static_cast<int>(std::min<std::size_t>(*options_.batch_size, samples.count))
                             : inference_batch_size(graph, samples.count, device().traits());
  // Its tensors are far smaller than their shapes, and batches of this size have fitted in training.
  if (settings.sparse && !options_.batch_size) {
    inference.batch_size =
        std::max(inference.batch_size,
                 static_cast<int>(std::min<std::size_t>(
                     {static_cast<std::size_t>(settings.batch_size), samples.count, kMostSparseBatch})));
  }
  return inference;
}

std::unique_ptr<InferenceEngine> Runner::compile(const Graph& graph, const StepSettings& settings,
                                                 const Samples& samples) {
  return std::make_unique<InferenceEngine>(device(), graph, for_inference(graph, settings, samples), samples,
                                           options_.compile);
}

std::vector<double> Runner::outputs(const Graph& graph, const StepSettings& settings, const Weights& weights,
                                    const Samples& samples, std::vector<KernelTime>* profile) {
  return infer(device(), graph, for_inference(graph, settings, samples), weights, samples, options_.compile,
               profile);
}

ReadOptions with_user(ReadOptions reading, const Options& options) {
  reading.skip_unreadable = options.skip_unreadable;
  reading.memory = options.data_memory.value_or(memory_for_samples());
  reading.note = [](const std::string& line) { note("note: " + line); };
  return reading;
}

void note_original(const Options& options, Normalization normalization) {
  note(fmt::format("note: {} comes from clneural and records no preprocessing; using {}", options.input,
                   name_of(normalization)));
}

void print_profile(const Options& options, const std::vector<KernelTime>& kernels) {
  if (kernels.empty()) return;
  double total = 0;
  for (const KernelTime& kernel : kernels) total += kernel.seconds;
  Table table(options, {"kernel", "launches", "us each", "ms in all", "share"}, 1);
  for (const KernelTime& kernel : kernels) {
    table.add({{"kernel", kernel.label}, {"launches", kernel.launches}, {"seconds", kernel.seconds}},
              {kernel.label, std::to_string(kernel.launches),
               fmt::format("{:.1f}", 1e6 * kernel.seconds / std::max<std::int64_t>(kernel.launches, 1)),
               fmt::format("{:.2f}", 1e3 * kernel.seconds),
               fmt::format("{:.1f}%", total > 0 ? 100 * kernel.seconds / total : 0)});
  }
  table.print();
}

ExitStatus check_accuracy(const Options& options, const Score& score) {
  if (score.accuracy >= options.min_accuracy.value_or(0)) return ExitStatus::Done;
  note(fmt::format("clcnn: the accuracy {} is under --min-accuracy {}", score.accuracy,
                   *options.min_accuracy));
  return ExitStatus::AccuracyMissed;
}

}  // namespace clcnn
