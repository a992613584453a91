#include "train/probes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/templates.h"
#include "support/error.h"
#include "train/executable.h"

namespace clcnn {
namespace {

constexpr int kAmpere = 80;
constexpr int kHopper = 90;

// A path that fails to build or to launch is simply not there.
template <typename Probe>
bool passes(const Probe& probe) {
  try {
    return probe();
  } catch (const SystemError&) {
    return false;
  }
}

bool has_local_memory(Device& device, std::size_t bytes) {
  const Program program =
      device.build(fmt::format("#define WORDS {}\n{}", bytes / 4, kernel_template("probe_local.cl")));
  std::array<std::uint32_t, 32> wrong{};
  const DeviceBuffer buffer = device.allocate(sizeof wrong);
  device.fill(buffer, std::byte{1});
  device.launch(device.kernel(program, "probe", {buffer}), 1, wrong.size(), {});
  wait(device.read(buffer, std::as_writable_bytes(std::span(wrong))));
  return std::ranges::count(wrong, 0U) == std::ssize(wrong);
}

// A dense layer of small whole numbers, which bf16 multiplies exactly.
bool multiplies(Device& device, const Abilities& abilities) {
  constexpr int kSize = 64;
  Graph graph{.parameters = {{.name = "weight", .dims = {kSize, kSize}}}};
  graph.ops.push_back({Input{}, {}, {kSize, {}}, "probe"});
  graph.ops.push_back({Contraction{}, {0}, {kSize, {}}, "probe"});
  std::vector<double> numbers(std::size_t{kSize} * kSize);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i * i % 61 % 5) - 2;
  std::vector<double> expected(numbers.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t k = 0; k < kSize; ++k)
      expected[i] += numbers[i / kSize * kSize + k] * numbers[i % kSize * kSize + k];
  }

  const Samples samples{.shape = graph.input(), .count = kSize, .values = numbers};
  const StepSettings settings{.precision = Precision::Bf16, .batch_size = kSize};
  const PlanRequest request{graph, settings, format_of(samples)};
  // So small a product would not use the copy engine of its own accord.
  const CompileOptions options{.schedule = CompileOptions::Schedule::Tiled, .preferred = "boxes"};
  Executable executable(device, make_plan(request, device.traits(), abilities, options), options);
  executable.write_weights({numbers});
  executable.write_samples(samples);
  return executable.run_pass(samples.count, kSize, 0) == expected;
}

Abilities probe(Device& device) {
  const int architecture = device.traits().nvidia_architecture;
  if (architecture < kAmpere) return {};
  Abilities found;
  for (const Abilities& paths : {Abilities{true, true, true}, Abilities{true, true}, Abilities{true}}) {
    const bool possible = !found.ptx && (architecture == kHopper || !paths.wgmma);
    if (possible && passes([&] { return multiplies(device, paths); })) found = paths;
  }
  // NVIDIA's driver reports 48 KiB, but lets a kernel declare as much as the chip has.
  for (const std::size_t kibibytes : {224, 160, 96}) {
    if (found.local_memory == 0 && passes([&] { return has_local_memory(device, kibibytes << 10U); }))
      found.local_memory = kibibytes << 10U;
  }
  return found;
}

}  // namespace

Abilities abilities_of(Device& device, const CompileOptions& options) {
  if (options.portable) return {};
  std::optional<Abilities>& known = device.abilities();
  if (!known) known = probe(device);
  Abilities abilities = *known;
  abilities.wgmma &= options.wgmma;
  abilities.boxes &= options.wgmma;
  return abilities;
}

}  // namespace clcnn
