// The portable kernels before a compiler that forgives less than the drivers do.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "data/points.h"
#include "engine/problem.h"
#include "support/temp_folder.h"
#include "train/executable.h"

namespace clcnn {
namespace {

// Warnings count, since one of them is for a literal in double precision.
constexpr const char* kStrictCompiler =
    "clang-22 -x cl -cl-std=CL1.2 -target spir -Xclang -cl-ext=-all -pedantic-errors -Werror "
    "-Wno-constant-logical-operand -ferror-limit=3 -fsyntax-only";

constexpr const char* kListedPoints = R"({"input": [1, 9, 9], "sparse": true, "batch_size": 2, "layers": [
    {"type": "conv", "filters": 2, "size": 2}, {"type": "max_pool", "size": 2}, {"type": "max_pool", "size": "global"}]})";

void expect_strict(const Trial& trial, CompileOptions::Schedule schedule, bool training) {
  constexpr std::size_t kMemory = std::size_t{1} << 30;
  const DeviceTraits device{.is_cpu = false,
                            .vector_width = 8,
                            .max_group_size = 256,
                            .local_memory = 32 << 10,
                            .global_memory = kMemory,
                            .max_allocation = kMemory};
  Problem problem = make_problem(trial, trial.also_bf16 ? Precision::Bf16 : Precision::Fp32);
  if (problem.settings.sparse) {
    problem.settings.preprocessing.background = 0;
    auto& values = std::get<std::vector<std::uint8_t>>(problem.samples.values);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 50 == 0 ? 1 : 0;
    problem.samples = to_points(problem.samples, problem.settings.preprocessing);
  }
  const Plan plan = make_plan({problem.graph, problem.settings, format_of(problem.samples), training}, device,
                              {}, {.schedule = schedule, .preferred = "skipping"});
  const TempFolder folder;
  const std::string command =
      fmt::format("{} '{}'", kStrictCompiler, folder.write("step.cl", plan.source()).string());
  EXPECT_EQ(std::system(command.c_str()), 0)
      << trial.name << " under schedule " << static_cast<int>(schedule);
}

TEST(StrictSource, IsOpenClC12WithoutExtensions) {
  using enum CompileOptions::Schedule;
  if (std::system("command -v clang-22 >/dev/null") != 0) GTEST_SKIP() << "needs the package clang-22";
  std::vector<Trial> trials = written_trials();
  trials.push_back({.name = "sparse", .config = kListedPoints});
  for (const Trial& trial : trials) {
    for (const auto schedule : {BatchLanes, ChannelLanes, Fused, Tiled}) expect_strict(trial, schedule, true);
  }
  expect_strict(trials.front(), Auto, false);
}

}  // namespace
}  // namespace clcnn
