#include "train/executable.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <future>

#include "compiler/arithmetic.h"
#include "compiler/bytes.h"
#include "support/error.h"
#include "support/parallel.h"
#include "train/program.h"

namespace clcnn {
namespace {

constexpr std::size_t kMostUntimedLaunches = 4096;
// Converting this many numbers repays the start of a thread.
constexpr std::int64_t kNumbersPerThread = 1 << 18;
// A pass's outputs come back in windows, each of which holds the device up for a moment.
constexpr std::size_t kMostWindows = 16;
constexpr std::size_t kLeastWindowBytes = 1 << 16;

std::uint16_t to_bf16(double value) {
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return static_cast<std::uint16_t>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
}

// Calls `use` with a zero of the plan's real type.
template <typename Use>
auto with_real(const Plan& plan, const Use& use) {
  return plan.target.precision == Precision::Fp64 ? use(0.0) : use(0.0F);
}

template <typename T>
void write_all(Device& device, const DeviceBuffer& buffer, const std::vector<T>& values,
               std::size_t first = 0) {
  if (!values.empty()) wait(device.write(buffer, std::as_bytes(std::span(values)), first * sizeof(T)));
}

// Calls store(device index, value) for each weight of a parameter, from several threads.
template <typename Store>
void lay_out(const WeightLayout& layout, ParameterId id, const Weights& weights, const WeightChanges& changes,
             const Store& store) {
  const auto replaced = changes.replaced.find(id);
  const std::vector<double>& values = replaced == changes.replaced.end() ? weights[id] : replaced->second;
  const auto scaled = changes.filter_factors.find(id);
  const double* const factors = scaled == changes.filter_factors.end() ? nullptr : scaled->second.data();
  const std::int64_t filters = ceil_div(kNumbersPerThread, std::int64_t{layout.channels} * layout.taps);
  for_each_range(
      layout.filters, round_up(filters, WeightLayout::kRun), [&](std::size_t first, std::size_t end) {
        layout.for_each_of(static_cast<int>(first), static_cast<int>(end),
                           [&](int filter, std::int64_t host, std::int64_t at) {
                             store(at, factors == nullptr ? values[host] : values[host] * factors[filter]);
                           });
      });
}

}  // namespace

SampleFormat format_of(const Samples& samples) {
  return {samples.shape,
          samples.count,
          std::holds_alternative<std::vector<std::uint8_t>>(samples.values),
          samples.targets.empty(),
          samples.points ? &*samples.points : nullptr,
          samples.on_disk.has_value()};
}

Executable::Executable(Device& device, Plan plan, const CompileOptions& options, const Ranks& ranks)
    : device_(device), plan_(std::move(plan)), rank_(ranks.place().rank), last_step_(step_bytes({})) {
  if (ranks.place().ranks > 1)
    exchanger_ = std::make_unique<Exchanger>(device, ranks.transport(), plan_.target.real_bytes() == 8);
  if (!options.dump_path.empty()) dump_source(plan_, options.dump_path);
  if (plan_.ports.contains(Port::Outputs)) {
    room_ = std::async(std::launch::async, [bytes = plan_.memories[plan_.ports.at(Port::Outputs)].bytes] {
      return std::make_shared<std::vector<std::byte>>(bytes);
    });
  }
  const Program program = build_program(device, plan_);

  const DeviceBuffer arena = device.allocate(plan_.arena_bytes);
  for (const Memory& memory : plan_.memories) {
    const DeviceBuffer& buffer = memories_.emplace_back(
        memory.offset ? part_of(arena, *memory.offset, memory.bytes) : device.allocate(memory.bytes));
    if (!memory.contents.empty()) {
      write_all(device, buffer, memory.contents);
    } else if (memory.start == Memory::Start::Zeroes) {
      device.fill(buffer, std::byte{0});
    } else if (options.poison) {
      device.fill(buffer, std::byte{0xff});
    }
  }
  for (const Launch& launch : plan_.launches) {
    std::vector<DeviceBuffer> arguments;
    for (const int memory : launch.memories)
      arguments.push_back(memory == Launch::kArena ? arena : memories_[memory]);
    kernels_.push_back(launch.exchange    ? nullptr
                       : launch.transform ? device.kernel(*launch.transform, arguments.front())
                                          : device.kernel(program, kernel_name(launch.kernel), arguments));
    times_.push_back({.label = launch.label});
    values_.emplace_back(2 * last_step_.size() + sizeof(Turn))
        .append_range(std::as_bytes(std::span(launch.offsets)));
  }
  turns_.resize(kernels_.size());
  // PoCL finishes compiling at the first launch; a CPU's kernels return at once from an empty batch.
  if (plan_.target.on_cpu()) run({});
  device.finish();
  untimed_.clear();
}

void Executable::write_weights(const Weights& weights, const WeightChanges& changes) {
  const bool has_reals = plan_.ports.contains(Port::Parameters);
  const bool has_rounded = plan_.ports.contains(Port::RoundedParameters);
  with_real(plan_, [&](auto real) {
    // A parameter at a time, so that the same few pages serve them all.
    std::vector<decltype(real)> reals;
    std::vector<std::uint16_t> rounded;
    for (ParameterId id = 0; id < std::ssize(weights); ++id) {
      const ParameterSlot& slot = plan_.parameters[id];
      reals.assign(has_reals ? slot.layout.size() : 0, 0);
      rounded.assign(has_rounded ? slot.layout.size() : 0, 0);
      lay_out(slot.layout, id, weights, changes, [&](std::int64_t at, double value) {
        if (has_reals) reals[at] = static_cast<decltype(real)>(value);
        if (has_rounded) rounded[at] = to_bf16(value);
      });
      if (has_reals) write_all(device_, port(Port::Parameters), reals, slot.offset);
      if (has_rounded) write_all(device_, port(Port::RoundedParameters), rounded, slot.offset);
    }
  });
}

void Executable::write_reals(Port which, std::span<const double> values) {
  with_real(plan_, [&](auto real) {
    write_all(device_, port(which), std::vector<decltype(real)>(values.begin(), values.end()));
  });
}

void Executable::write_samples(const Samples& samples) {
  if (plan_.batching.window_batches > 0) {
    feed_ = std::make_unique<Feed>(device_, port(Port::Samples), plan_, samples, rank_);
  } else if (const auto* bytes = std::get_if<std::vector<std::uint8_t>>(&samples.values)) {
    write_all(device_, port(Port::Samples), *bytes);
  } else {
    write_reals(Port::Samples, std::get<std::vector<double>>(samples.values));
  }
  if (!plan_.ports.contains(Port::Targets)) return;
  if (samples.targets.empty()) {
    write_all(device_, port(Port::Targets), samples.labels);
  } else {
    write_reals(Port::Targets, samples.targets);
  }
}

void Executable::set_order(std::vector<std::uint32_t> order) {
  // The loop stays less than two epochs ahead of the device, so the oldest has long been sent.
  constexpr std::size_t kOrdersKept = 3;
  if (orders_.size() == kOrdersKept) orders_.pop_front();
  auto& transfer = orders_.emplace_back(std::make_shared<const std::vector<std::uint32_t>>(std::move(order)));
  transfer.done = device_.write(port(Port::Order), std::as_bytes(std::span(*transfer.values)));
  if (feed_) feed_->set_order(transfer.values);
}

std::vector<std::byte> Executable::step_bytes(const StepArguments& arguments) {
  const Share share =
      exchanger_ ? share_of(plan_.batching, rank_, arguments.count) : Share{0, arguments.count};
  const bool streams = feed_ && arguments.count > 0;
  StructWriter step(plan_.target.precision);
  step.real(arguments.rate_factor).real(arguments.first_correction).real(arguments.second_correction).real(0);
  step.index(arguments.first + share.first).index(share.count).index(arguments.index).index(arguments.seed);
  step.index(arguments.count).index(share.first);
  return step.index(streams).index(streams ? feed_->supply(arguments.first) : 0).bytes();
}

void Executable::queue(std::size_t launches, const StepArguments& arguments) {
  std::vector<std::byte> step = step_bytes(arguments);
  for (std::size_t i = 0; i < launches; ++i) {
    const Launch& launch = plan_.launches[i];
    if (launch.exchange) {
      if (arguments.count > 0) exchanger_->run(*launch.exchange, memories_[launch.memories.front()]);
      continue;
    }
    const auto after_steps =
        std::ranges::copy(last_step_, std::ranges::copy(step, values_[i].begin()).out).out;
    std::ranges::copy(std::as_bytes(std::span(&++turns_[i], 1)), after_steps);
    Event event = device_.launch(kernels_[i], launch.groups, launch.group_size, values_[i]);
    if (event) untimed_.emplace_back(i, std::move(event));
  }
  if (plan_.updates_late) {
    last_step_ = std::move(step);
    unsettled_ = arguments.count > 0;
  }
  count_launches(kMostUntimedLaunches);
}

void Executable::run(const StepArguments& arguments) {
  queue(kernels_.size(), arguments);
}

void Executable::settle() {
  if (unsettled_) queue(1, {});
}

void Executable::run_pass(std::size_t samples, int batch_size, std::int64_t pass, std::size_t width,
                          const RowReader& read) {
  Transfer<std::span<std::byte>> room(*room_.get());
  const std::span bytes = room.values;
  // A CPU has no core to spare, so it takes all the samples as one window.
  const std::size_t most_windows =
      plan_.target.on_cpu() ? 1 : std::clamp<std::size_t>(bytes.size() / kLeastWindowBytes, 1, kMostWindows);
  const std::size_t window = round_up(ceil_div(samples, most_windows), batch_size);
  const std::size_t window_bytes = window * ceil_div(bytes.size(), samples);

  std::vector<std::shared_future<void>> arrived;
  std::future<void> reading;
  // These go first after a failure, which ends the wait of the threads that read.
  std::vector<std::promise<void>> arrivals(ceil_div(samples, window));
  for (std::promise<void>& arrival : arrivals) arrived.emplace_back(arrival.get_future());
  reading = std::async(arrivals.size() > 1 ? std::launch::async : std::launch::deferred, [&] {
    with_real(plan_, [&]<typename Real>(Real /*zero*/) {
      // NOLINTNEXTLINE(*-reinterpret-cast): the device wrote reals.
      read_in_ranges<Real>({reinterpret_cast<const Real*>(bytes.data()), bytes.size() / sizeof(Real)}, width,
                           read,
                           [&](std::size_t last) { arrived[last * sizeof(Real) / window_bytes].get(); });
    });
  });

  // The device always has the next window's batches while the host waits for the last one's outputs.
  for (std::size_t index = 0; index <= arrivals.size(); ++index) {
    const std::size_t end = std::min(samples, (index + 1) * window);
    for (std::size_t first = index * window; first < end; first += batch_size) {
      run({.first = first,
           .count = static_cast<int>(std::min<std::size_t>(batch_size, end - first)),
           .index = pass});
    }
    wait(room.done);
    if (index > 0) arrivals[index - 1].set_value();
    if (const std::size_t at = index * window_bytes; index < arrivals.size())
      room.done =
          device_.read(port(Port::Outputs), bytes.subspan(at, std::min(window_bytes, bytes.size() - at)), at);
  }
  reading.get();
}

std::vector<double> Executable::run_pass(std::size_t samples, int batch_size, std::int64_t pass) {
  std::vector<double> outputs(plan_.memories[plan_.ports.at(Port::Outputs)].bytes /
                              plan_.target.real_bytes());
  run_pass(samples, batch_size, pass, 1,
           [&](std::size_t first, std::span<const double> own) { std::ranges::copy(own, &outputs[first]); });
  return outputs;
}

void Executable::count_launches(std::size_t unfinished) {
  for (; untimed_.size() > unfinished; untimed_.pop_front()) {
    const auto& [index, event] = untimed_.front();
    wait(event);
    ++times_[index].launches;
    times_[index].seconds += seconds(event);
  }
}

std::vector<KernelTime> Executable::profile() {
  settle();
  count_launches(0);
  return device_.profiling() ? times_ : std::vector<KernelTime>{};
}

void Executable::keep_only(Port which) {
  device_.finish();
  feed_.reset();
  kernels_.clear();
  for (int index = 0; index < std::ssize(memories_); ++index) {
    if (!plan_.ports.contains(which) || index != plan_.ports.at(which)) memories_[index].reset();
  }
}

}  // namespace clcnn
