// Runs of the built program that are killed, stopped or let down by their machine.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "app/workspace.h"
#include "data/generated.h"
#include "train/checkpoint.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

// Everything that is random or that has a state.
constexpr const char* kRandomNet = R"({
  "data": {"path": "data", "validation_fraction": 0.05},
  "layers": [{"type": "conv", "filters": 3, "size": 2}, {"type": "batchnorm", "activation": "relu"},
             {"type": "fractional_max_pool", "ratio": 1.5}, {"type": "dropout", "rate": 0.1},
             {"type": "dense", "units": 3}],
  "optimizer": {"type": "adamw", "dense_weights": {"type": "sgd", "momentum": 0.9, "nesterov": true}},
  "schedule": {"type": "cosine"}, "augment": {"flip": "alternate", "shift": 1},
  "batch_size": 3, "epochs": 40, "keep_best": true
})";
constexpr const char* kPlainNet = R"({
  "data": {"path": "data"}, "layers": [{"type": "dense", "units": 3}],
  "optimizer": {"type": "sgd", "momentum": 0.9}, "batch_size": 16, "epochs": 2
})";
constexpr const char* kEndless = "train plain.json --epochs 100000000 ";
constexpr const char* kCheckpoint = "model.txt.checkpoint";

testing::AssertionResult ends(const Outcome& outcome, int status, std::string_view text) {
  const std::size_t message = outcome.err.find("clcnn: ");
  const bool one_message =
      status == 0 ? message == std::string::npos : outcome.err.find('\n', message) + 1 == outcome.err.size();
  if (outcome.status == status && one_message && outcome.err.contains(text))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << outcome.status << ", and on stderr:\n" << outcome.err;
}

class Resume : public testing::Test {
 protected:
  Resume() {
    here.write("random.json", kRandomNet);
    here.write("plain.json", kPlainNet);
    write_noise("train", 1000);
    write_noise("t10k", 20);
  }

  void write_noise(const std::string& part, unsigned count) {
    std::string pixels(count * 36, 0);
    std::string labels(count, 0);
    std::ranges::generate(pixels, [&] { return static_cast<char>(random()); });
    std::ranges::generate(labels, [&] { return static_cast<char>(random() % 3); });
    here.write("data/" + part + "-images-idx3-ubyte", idx_bytes({count, 6, 6}, pixels));
    here.write("data/" + part + "-labels-idx1-ubyte", idx_bytes({count}, labels));
  }

  // Returns once that holds of the command, or it has ended.
  [[nodiscard]] pid_t start_until(const std::string& arguments, const std::function<bool()>& ready,
                                  const std::string& setup = "true") const {
    const pid_t process = here.start(arguments, setup);
    siginfo_t ended{};
    while (!ready() && waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return process;
  }

  [[nodiscard]] pid_t start_training(const std::string& arguments) const {
    return start_until(arguments, [&] { return !here.output_so_far().empty(); });
  }

  [[nodiscard]] Outcome stop(pid_t process, int signal) const {
    kill(process, signal);
    return here.finish(process);
  }

  [[nodiscard]] std::int64_t saved_steps() const {
    const std::string bytes = (std::ostringstream() << std::ifstream(here / kCheckpoint).rdbuf()).str();
    return bytes.empty() ? 0 : parse_checkpoint(bytes).progress.steps;
  }

  // The losses and accuracies in a run record.
  [[nodiscard]] std::string scores(const char* record) const {
    std::string lines;
    std::istringstream text(here.read(record));
    for (std::string line; std::getline(text, line);) {
      if (line.contains("_accuracy") || line.contains("_loss")) lines += line + '\n';
    }
    return lines;
  }

  void expect_refusal(const std::string& arguments, int status, std::string_view text,
                      const std::string& setup = "true") const {
    const auto before = here.snapshot();
    EXPECT_TRUE(ends(here.run(arguments, setup), status, text)) << arguments;
    EXPECT_TRUE(here.snapshot() == before) << arguments;
  }

  Workspace here;
  std::mt19937 random{1};
};

TEST_F(Resume, KillsAndSignalsDoNotChangeTheModel) {
  ASSERT_TRUE(ends(here.run("train random.json -o whole.txt"), 0, ""));
  const std::string train = "train random.json --resume --set checkpoint_seconds=0";
  ASSERT_EQ(stop(start_training(train), SIGTERM).status, 143);
  for (const int signal : {SIGKILL, SIGINT, SIGKILL, SIGKILL}) {
    const std::int64_t before = saved_steps();
    const Outcome outcome = stop(start_until(train, [&] { return saved_steps() > before; }), signal);
    if (fs::exists(here / "model.txt")) break;  // the disk was slower than the whole run
    ASSERT_EQ(outcome.status, signal == SIGKILL ? -signal : 128 + signal) << outcome.err;
    EXPECT_NE(outcome.err.find("resuming from"), std::string::npos) << outcome.err;
    EXPECT_EQ(outcome.err.find("rounding"), std::string::npos) << outcome.err;
  }
  EXPECT_TRUE(ends(here.run("train random.json --resume"), 0, ""));
  EXPECT_EQ(here.read("model.txt"), here.read("whole.txt"));
  // The model is that of the best epoch; these speak for the others.
  EXPECT_EQ(scores("model.txt.run.json"), scores("whole.txt.run.json"));
  EXPECT_EQ(here.snapshot().size(), 6 + 4);  // no checkpoint, lock or part of a file is left
}

TEST_F(Resume, EveryOptimizerAndScheduleEndsWithTheSameModel) {
  // Each optimizer is a program to compile, so the weights and the biases have one each.
  const std::string moments =
      R"('optimizer={"type":"adam","biases":{"type":"sgd","momentum":0.9,"nesterov":true}}')";
  const std::string muon = R"('optimizer={"type":"muon","rounds":1,"biases":{"type":"adamw"}}')";
  const std::string whole_set = "batch_size=all --set epochs=60 --set ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {moments, R"("type":"step","every":0.3)"},
      {moments, R"("type":"exponential","factor":0.5)"},
      {moments, R"("type":"linear","warmup_steps":40)"},
      {muon, R"("type":"one_cycle")"},
      {whole_set + R"('optimizer={"type":"rprop","biases":{"type":"quickprop"}}')", R"("type":"constant")"},
      {whole_set + R"('optimizer={"type":"manhattan"}')", R"("type":"cosine")"}};
  for (const auto& [optimizer, schedule] : cases) {
    const std::string train =
        fmt::format("train plain.json --device cpu --set {} --set 'schedule={{{}}}' ", optimizer, schedule);
    SCOPED_TRACE(train);
    ASSERT_TRUE(ends(here.run(train + "--force -o whole.txt"), 0, ""));
    const pid_t process = start_until(
        train + "--force --set checkpoint_seconds=0", [&] { return saved_steps() > 0; },
        with_fault("slow device"));
    ASSERT_EQ(stop(process, SIGINT).status, 130);
    EXPECT_TRUE(ends(here.run(train + "--force --resume"), 0, "resuming from"));
    EXPECT_EQ(here.read("model.txt"), here.read("whole.txt"));
    EXPECT_EQ(scores("model.txt.run.json"), scores("whole.txt.run.json"));
  }
}

TEST_F(Resume, AFinishedRunPrintsItsSummary) {
  const Outcome first = here.run("train plain.json --resume --json");
  const auto before = here.snapshot();
  const Outcome again = here.run("train plain.json --resume --json", "export OCL_ICD_VENDORS=\"$PWD\"");
  EXPECT_TRUE(ends(again, 0, "finished before"));
  EXPECT_TRUE(again.out.starts_with("{\"device\"") && first.out.ends_with(again.out)) << again.out;
  EXPECT_TRUE(here.snapshot() == before);
  expect_refusal("train plain.json --resume --min-accuracy 1", 1, "--min-accuracy");
  expect_refusal("train plain.json --resume --seed 2", 2, "exists already, from a run with another config");

  for (const char* note : {"wrote report.html", "finished before"})
    EXPECT_TRUE(ends(here.run("train plain.json --resume --report report.html"), 0, note));

  // A kill between the two renames leaves the record alone.
  const std::string model = here.read("model.txt");
  EXPECT_TRUE(ends(here.run("train plain.json --resume", "rm model.txt"), 0, "training on"));
  EXPECT_EQ(here.read("model.txt"), model);
  here.write("model.txt", "precious");
  expect_refusal("train plain.json --resume", 2, "exists already");
}

TEST_F(Resume, ACheckpointServesOnlyItsOwnRun) {
  here.write("model.txt", "precious");
  const std::string train = kEndless;
  const pid_t process = start_training(train + "--force");
  EXPECT_TRUE(ends(Workspace().run(train + "--force", fmt::format("cd '{}'", here.path().string())), 2,
                   "another run is writing"));
  EXPECT_TRUE(ends(stop(process, SIGTERM), 143, "model.txt.checkpoint holds step"));
  EXPECT_EQ(here.read("model.txt"), "precious");
  expect_refusal(train + "--resume", 2, "add --force");
  fs::remove(here / "model.txt");

  expect_refusal(train, 2, "add --resume");
  expect_refusal(train + "--resume --force --set optimizer.momentum=0.8", 2, "optimizer.momentum differs");
  expect_refusal(train + "--resume --set layers.0.units=4", 2, "layers.0.units differs");
  write_noise("train", 1000);
  expect_refusal(train + "--resume", 2, "other data");
  here.write(kCheckpoint, here.read(kCheckpoint).substr(0, 900));
  expect_refusal(train + "--resume", 2, "cut short");
  here.write(kCheckpoint, "some notes\n");
  expect_refusal(train + "--resume", 2, "not a clcnn checkpoint");
  EXPECT_TRUE(ends(here.run("train plain.json --force"), 0, ""));
  EXPECT_FALSE(fs::exists(here / kCheckpoint));
}

TEST_F(Resume, KeepsTheChoicesOfKernel) {
  const std::string train = kEndless;
  ASSERT_EQ(stop(start_training(train), SIGINT).status, 130);
  Checkpoint tuned = load_checkpoint(here / kCheckpoint);
  tuned.compile.other_choices = 1;
  here.write(kCheckpoint, checkpoint_bytes(tuned));
  EXPECT_TRUE(ends(stop(start_training(train + "--resume"), SIGINT), 130, "rounding may differ"));
  const Outcome again = stop(start_training(train + "--resume --tune"), SIGINT);
  EXPECT_EQ(again.err.find("rounding"), std::string::npos) << again.err;
  EXPECT_EQ(again.err.find("tuning"), std::string::npos) << again.err;
}

TEST_F(Resume, ContinuesFormatOneFromAnotherDevice) {
  fs::copy(CLCNN_SOURCE_DIR "/tests/fixtures/checkpoint-v1", here.path());
  const Outcome outcome = here.run("train config.json --resume --json");
  EXPECT_TRUE(ends(outcome, 0, "the rounding differs"));
  EXPECT_NE(outcome.out.find(R"("test_accuracy":1.0)"), std::string::npos) << outcome.out;
  EXPECT_EQ(outcome.out.find(R"({"epoch":1,)"), std::string::npos) << outcome.out;
  EXPECT_NE(here.read("model.txt.run.json").find(R"("epoch": 1,)"), std::string::npos);
}

TEST_F(Resume, ASignalOrAFailureWhileScoringLosesNoStep) {
  const std::string train = "train plain.json --resume --device cpu ";
  ASSERT_TRUE(ends(here.run(train + "-o whole.txt"), 0, ""));
  EXPECT_TRUE(ends(here.run(train, with_fault("signal while scoring")), 143, "holds step 126"));
  const std::string checkpoint = here.read(kCheckpoint);
  EXPECT_TRUE(ends(here.run(train), 0, "after step 126 of 126"));
  EXPECT_EQ(here.read("model.txt"), here.read("whole.txt"));

  EXPECT_TRUE(ends(here.run(train + "-o b.txt", with_fault("build for scoring")), 3, "b.txt was written"));
  EXPECT_EQ(here.read("b.txt"), here.read("whole.txt"));
  EXPECT_NE(here.run(train + "-o b.txt").out.find("test accuracy"), std::string::npos);

  // The same seed gives the same checkpoint, but for the times.
  EXPECT_EQ(here.run(train + "-o c.txt", with_fault("signal while scoring")).status, 143);
  EXPECT_EQ(load_checkpoint(here / "c.txt.checkpoint").weights, parse_checkpoint(checkpoint).weights);
}

class Faults : public Resume {};

TEST_F(Faults, AFullDiskLeavesTheLastCheckpoint) {
  const pid_t process = start_until(std::string(kEndless) + "--set checkpoint_seconds=0 >/dev/null",
                                    [&] { return saved_steps() > 0; });
  const rlimit little{1000, 1000};
  EXPECT_EQ(prlimit(process, RLIMIT_FSIZE, &little, nullptr), 0);
  const Outcome outcome = here.finish(process);
  EXPECT_TRUE(
      ends(outcome, 3, fmt::format("make room for it; {} holds step {}\n", kCheckpoint, saved_steps())));
  EXPECT_EQ(here.snapshot().size(), 6 + 1);
}

TEST_F(Faults, EachGivesOneMessageAndChangesNoFile) {
  here.write("model.txt", "precious");
  const std::string train = "train plain.json --force ";
  expect_refusal(train, 3, "No space left on device", with_fault("full disk"));
  expect_refusal(train, 3, "the device is out of memory", with_fault("allocation"));
  expect_refusal(train, 3, "cannot compile kernels", with_fault("build"));
  expect_refusal(train, 143, "no file was changed", with_fault("signal while compiling"));
  expect_refusal(train + "-o /proc/model.txt", 2, "cannot be written");  // for root too
}

TEST_F(Faults, AClosedPipeDoesNotCostTheModel) {
  // The pipe's only reader has gone before the command starts.
  const Outcome outcome = here.run("train plain.json >&4", "mkfifo pipe && exec 3<>pipe 4>pipe 3<&-");
  EXPECT_TRUE(ends(outcome, 3, "stdout is closed"));
  EXPECT_TRUE(ends(here.run("train plain.json --resume"), 0, "finished before"));
}

TEST_F(Faults, ALongEpochShowsProgressThroughAPipe) {
  write_noise("train", 20000);
  ASSERT_EQ(mkfifo((here / "pipe").c_str(), 0600), 0);
  const pid_t process = here.start("train plain.json 2>pipe", with_fault("slow device"));
  std::ifstream pipe(here / "pipe");
  std::string line;
  while (std::getline(pipe, line) && !line.starts_with("step ")) {
  }
  EXPECT_NE(line.find("samples/s"), std::string::npos) << line;
  EXPECT_EQ(stop(process, SIGKILL).out, "");  // no epoch has ended, and stdout is for results
}

TEST_F(Faults, ABatchOfOverTwoBillionElementsIsRefused) {
  const std::string layers =
      R"([{"type":"conv","filters":100000,"size":1},{"type":"max_pool","size":"global"},{"type":"dense","units":3}])";
  expect_refusal(fmt::format("train plain.json --set batch_size=1000 --set 'layers={}'", layers), 2,
                 "the limit is 2147483647; set batch_size to 59");
}

TEST_F(Faults, DivergenceLeavesAFiniteCheckpoint) {
  const Outcome outcome = here.run(
      "train plain.json --set checkpoint_seconds=0 --set optimizer.learning_rate=1e6 --set "
      "optimizer.weight_decay=1");
  EXPECT_TRUE(ends(outcome, 4, fmt::format("holds step {}\n", saved_steps())));
  for (const auto& [name, values] : load_checkpoint(here / kCheckpoint).weights) check_finite({values}, 0, 0);
  EXPECT_FALSE(fs::exists(here / "model.txt"));
}

TEST_F(Faults, ANetworkTooLargeIsRefusedBeforeItsWeightsAreMade) {
  // Its weights alone would take a terabyte of the host's memory.
  std::string layers;
  for (int i = 0; i < 100; ++i) layers += R"({"type":"dense","units":40000},)";
  expect_refusal(fmt::format(R"(train plain.json --set 'layers=[{}{{"type":"dense","units":3}}]')", layers),
                 3, "no batch size fits");
}

}  // namespace
}  // namespace clcnn
