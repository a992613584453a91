#include "device/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace clcnn {
namespace {

// Longer numbers are model numbers, such as 4090.
bool is_index(std::string_view choice) {
  return !choice.empty() && choice.size() <= 2 &&
         std::ranges::all_of(choice, [](char c) { return c >= '0' && c <= '9'; });
}

bool fits(const DeviceEntry& device, std::size_t index, const std::string& choice) {
  if (choice == "cpu") return device.kind == DeviceEntry::Kind::Cpu;
  if (choice == "gpu") return device.kind >= DeviceEntry::Kind::IntegratedGpu;
  if (is_index(choice)) return std::stoul(choice) == index;
  return lower_case(device.traits.name).contains(choice) || lower_case(device.platform).contains(choice);
}

auto strength(const DeviceEntry& device) {
  return std::pair(device.kind, std::int64_t{device.traits.compute_units} * std::max(device.clock_mhz, 1));
}

auto identity(const DeviceEntry& device) {
  return std::pair(device.platform, device.traits.name);
}

}  // namespace

std::size_t choose_device(std::span<const DeviceEntry> devices, std::string_view choice,
                          std::string_view origin, int turn) {
  const std::string wanted = lower_case(choice);
  std::vector<std::size_t> best;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (!fits(devices[i], i, wanted)) continue;
    if (!best.empty() && strength(devices[i]) > strength(devices[best.front()])) best.clear();
    if (best.empty() || identity(devices[i]) == identity(devices[best.front()])) best.push_back(i);
  }
  if (!best.empty()) return best[turn % best.size()];

  std::string list;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    list += fmt::format("{}{}: {}", i == 0 ? "" : "; ", i, devices[i].traits.name);
  }
  throw InputError(fmt::format(
      "{}: no device matches \"{}\"; give the index or part of the name of one of {}", origin, choice, list));
}

}  // namespace clcnn
