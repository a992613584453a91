#pragma once

// A plan, loaded on a device.

#include <deque>
#include <future>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "compiler/plan.h"
#include "compiler/rewrite.h"
#include "train/engine.h"
#include "train/exchanger.h"
#include "train/feed.h"
#include "train/rows.h"

namespace clcnn {

// The values that change from launch to launch, for the whole batch: Step in kernels/prelude.cl.
struct StepArguments {
  double rate_factor = 1;
  double first_correction = 1;
  double second_correction = 1;
  std::size_t first = 0;
  int count = 0;
  std::int64_t index = 0;
  std::uint32_t seed = 0;
};

SampleFormat format_of(const Samples& samples);

class Executable {
 public:
  // Returns with every kernel compiled.
  Executable(Device& device, Plan plan, const CompileOptions& options, const Ranks& ranks = {});

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const DeviceBuffer& port(Port port) const { return memories_[plan_.ports.at(port)]; }
  [[nodiscard]] const DeviceBuffer& memory(int index) const { return memories_[index]; }

  // These wait for their transfers.
  void write_weights(const Weights& weights, const WeightChanges& changes = {});
  void write_samples(const Samples& samples);  // which must outlive a plan that streams them

  void set_order(std::vector<std::uint32_t> order);
  // Queues every launch. Returns at once, but for what a stream or the other ranks have yet to deliver.
  void run(const StepArguments& arguments);
  // Queues the update that a plan leaves for its next run. Do so before touching the weights or their state.
  void settle();
  // One pass of a plan made for inference, once it has its weights and samples. Its outputs come whole, or
  // in rows of `width`, which the cores read while a GPU computes later ones.
  std::vector<double> run_pass(std::size_t samples, int batch_size, std::int64_t pass);
  void run_pass(std::size_t samples, int batch_size, std::int64_t pass, std::size_t width,
                const RowReader& read);
  std::vector<KernelTime> profile();
  // Frees all other memory, once queued work is done with it. Nothing can run afterwards.
  void keep_only(Port which);

 private:
  using Turn = std::uint64_t;

  void write_reals(Port which, std::span<const double> values);
  std::vector<std::byte> step_bytes(const StepArguments& arguments);
  void queue(std::size_t launches, const StepArguments& arguments);
  void count_launches(std::size_t unfinished);

  Device& device_;
  Plan plan_;
  int rank_;
  std::unique_ptr<Exchanger> exchanger_;
  std::unique_ptr<Feed> feed_;
  std::list<Transfer<Order>> orders_;
  std::vector<DeviceBuffer> memories_;
  std::vector<Kernel> kernels_;
  std::vector<std::vector<std::byte>> values_;  // each launch's last argument
  std::vector<Turn> turns_;                     // how often each has been queued
  std::vector<std::byte> last_step_;
  // For the outputs. Touching its fresh pages takes as long as a GPU takes to fill them, so that starts
  // early.
  std::shared_future<std::shared_ptr<std::vector<std::byte>>> room_;
  bool unsettled_ = false;
  std::vector<KernelTime> times_;
  std::deque<std::pair<std::size_t, Event>> untimed_;
};

}  // namespace clcnn
