#include "device/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "device/pocl.h"
#include "support/error.h"

namespace clcnn {
namespace {

// Without -w, some drivers print their count of warnings to the user's terminal.
constexpr const char* kOptions = "-cl-std=CL1.2 -w";

std::filesystem::path programs_folder() {
  const std::filesystem::path base = cache_folder();
  return base.empty() ? base : base / "programs";
}

// The start of a build log, on one line.
std::string log_summary(std::string log) {
  constexpr std::size_t kLength = 1000;
  log.erase(log.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  if (log.size() > kLength) log = log.substr(0, kLength) + "...";
  std::ranges::replace(log, '\n', ' ');
  return log;
}

std::string binary_of(const cl::Program& program) {
  const auto binaries =
      attempt("read a compiled program", [&] { return program.getInfo<CL_PROGRAM_BINARIES>(); });
  return {binaries.at(0).begin(), binaries.at(0).end()};
}

}  // namespace

ProgramBuilder::ProgramBuilder(cl::Context context, cl::Device device, DeviceEntry entry)
    : context_(std::move(context)),
      device_(std::move(device)),
      entry_(std::move(entry)),
      cache_(programs_folder()) {}

cl::Program ProgramBuilder::build(const std::string& source, const BinaryPatch& patch) const {
  if (is_pocl(entry_) && !patch) return from_source(source);

  const std::string key = ProgramCache::key(
      {source, kOptions, patch ? "patched" : "", entry_.traits.name, entry_.platform, entry_.driver});
  if (const auto binary = cache_.load(key)) {
    try {
      return from_binary(*binary);
    } catch (const SystemError&) {
      // The driver has changed without changing its version.
    }
  }
  cl::Program program = from_source(source);
  std::string binary = binary_of(program);
  if (patch) {
    binary = patch(std::move(binary));
    program = from_binary(binary);
  }
  cache_.store(key, binary);
  return program;
}

cl::Program ProgramBuilder::compile(const cl::Program& program) const {
  const cl_int status = clBuildProgram(program(), 1, &device_(), kOptions, nullptr, nullptr);
  if (status == CL_SUCCESS) return program;
  const std::string action = "compile kernels for " + entry_.traits.name;
  const std::string log =
      log_summary(attempt(action, [&] { return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_); }));
  if (log.empty()) throw opencl_failure(action, status);
  throw SystemError(fmt::format("cannot {}: {}", action, log));
}

cl::Program ProgramBuilder::from_source(const std::string& source) const {
  return compile(attempt("create a program", [&] { return cl::Program(context_, source); }));
}

cl::Program ProgramBuilder::from_binary(const std::string& binary) const {
  const cl::Program::Binaries binaries{{binary.begin(), binary.end()}};
  return compile(
      attempt("load a compiled program", [&] { return cl::Program(context_, {device_}, binaries); }));
}

}  // namespace clcnn
