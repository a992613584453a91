// The built program, run as a user runs it. Most cases share one network, since each takes seconds to
// compile.

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "app/workspace.h"
#include "data/generated.h"
#include "support/files.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kNoDriver = "export OCL_ICD_VENDORS=\"$PWD\"";
constexpr const char* kConfig = R"({
  "data": {"path": "../data"},
  "layers": [{"type": "dense", "units": 8, "activation": "relu"}, {"type": "dense", "units": 3, "activation": "softmax"}],
  "optimizer": {"type": "sgd", "learning_rate": 0.05, "momentum": 0.9},
  "batch_size": 16,
  "epochs": 3
})";

bool has(const std::string& text, std::string_view part) {
  return text.contains(part);
}

std::vector<double> numbers_in(std::string csv) {
  std::ranges::replace(csv, ',', ' ');
  std::istringstream stream(csv);
  return {std::istream_iterator<double>(stream), {}};
}

class Commands : public testing::Test {
 protected:
  Commands() {
    here.write("configs/net.json", kConfig);
    write_part("train", 100);
    write_part("t10k", 30);
  }

  // Noise of 3 x 5 pixels, in which the row of the label is bright.
  void write_part(const std::string& part, unsigned count) {
    std::string pixels;
    std::string labels;
    for (unsigned sample = 0; sample < count; ++sample) {
      labels += static_cast<char>(sample % 3);
      for (unsigned i = 0; i < 15; ++i)
        pixels += static_cast<char>(random() % 100 + (i / 5 == sample % 3 ? 150 : 0));
    }
    here.write("data/" + part + "-images-idx3-ubyte", idx_bytes({count, 3, 5}, pixels));
    here.write("data/" + part + "-labels-idx1-ubyte", idx_bytes({count}, labels));
  }

  // Runs a command that must succeed.
  [[nodiscard]] std::vector<Json> lines(const std::string& arguments,
                                        const std::string& setup = "true") const {
    const Outcome outcome = here.run(arguments + " --json", setup);
    if (outcome.status != 0 || outcome.out.empty()) throw std::runtime_error(arguments + ": " + outcome.err);
    std::vector<Json> parsed;
    std::istringstream stream(outcome.out);
    for (std::string line; std::getline(stream, line);) parsed.push_back(Json::parse(line));
    return parsed;
  }

  // What a run of 200 steps reports and writes, but for the times.
  [[nodiscard]] Json results(const std::string& setup) const {
    Json reported = lines("train configs/net.json --force --device cpu --steps 200", setup);
    for (Json& line : reported) {
      for (const char* time : {"seconds", "train_seconds", "score_seconds", "whitening_seconds"})
        line.erase(time);
    }
    return {reported, here.read("model.txt")};
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  Json summary(const std::string& arguments, const std::string& setup = "true") const {
    return lines(arguments, setup).back();
  }

  void expect_refusal(const std::string& arguments, std::string_view message) const {
    const auto before = here.snapshot();
    const Outcome outcome = here.run(arguments, kNoDriver);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(has(outcome.err, message)) << arguments << ": " << outcome.err;
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    EXPECT_TRUE(here.snapshot() == before) << arguments;
  }

  Workspace here;
  std::mt19937 random{1};
};

TEST_F(Commands, TunesOnceAfterAKillAndStillLearns) {
  // A network of its own, with few candidates, and a tuning cache that starts empty.
  const std::string train =
      R"(train configs/net.json --tune --force --json --set 'layers=[{"type":"dense","units":3}]')";
  const std::string empty_cache = "export XDG_CACHE_HOME=\"$PWD/cache\"";
  const Outcome killed = here.run(train, empty_cache + " && " + with_fault("kill at the third build"));
  EXPECT_EQ(killed.status, -SIGKILL);
  EXPECT_TRUE(has(killed.err, "tuning: candidate")) << killed.err;

  const Outcome first = here.run(train, empty_cache);
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_TRUE(has(first.err, "tuning: candidate 2")) << first.err;
  EXPECT_FALSE(has(first.err, "dropped")) << first.err;
  EXPECT_TRUE(has(first.out, "\"test_accuracy\":1.0")) << first.out;
  const std::string model = here.read("model.txt");

  const Outcome second = here.run(train, empty_cache);
  EXPECT_FALSE(has(second.err, "tuning")) << second.err;
  EXPECT_EQ(here.read("model.txt"), model);
}

TEST_F(Commands, TrainThenEvalAgreeFromAnyFolder) {
  const std::vector<Json> trained = lines("train configs/net.json");
  ASSERT_EQ(trained.size(), 4);
  EXPECT_EQ(trained[2]["epoch"], 3);
  EXPECT_LT(trained[2]["train_loss"], trained[0]["train_loss"]);
  EXPECT_EQ(trained[2]["train_accuracy"], 1);
  EXPECT_EQ(trained[3]["steps"], 21);
  EXPECT_EQ(trained[3]["test_accuracy"], 1);
  EXPECT_GT(trained[3]["train_seconds"], 0);
  EXPECT_EQ(Json::parse(here.read("model.txt.run.json"))["summary"], trained[3]);

  const Json scored = summary("eval ../model.txt --min-accuracy 1", "cd configs");
  EXPECT_EQ(scored["accuracy"], trained[3]["test_accuracy"]);
  EXPECT_EQ(scored["loss"], trained[3]["test_loss"]);
  EXPECT_EQ(scored["samples"], 30);
  EXPECT_NEAR(summary("eval model.txt --batch-size 7")["loss"], scored["loss"], 1e-6);
  EXPECT_NE(summary("eval model.txt --normalize unit")["loss"], scored["loss"]);
  Json moved = summary("eval model.txt", "mkdir moved && mv data model.txt* moved && cd moved");
  moved.at("score_seconds") = scored["score_seconds"];
  EXPECT_EQ(moved, scored);
}

TEST_F(Commands, EvalNoticesChangedDataAndGatesOnAccuracy) {
  summary("train configs/net.json");
  EXPECT_FALSE(has(here.run("eval model.txt").err, "changed"));
  here.write("data/t10k-labels-idx1-ubyte", idx_bytes({30}, std::string(30, 0)));
  const Outcome outcome = here.run("eval model.txt --min-accuracy 0.5");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(has(outcome.err, "has changed")) << outcome.err;
  EXPECT_TRUE(has(outcome.out, "accuracy 33.33%")) << outcome.out;
}

TEST_F(Commands, EvalAndReportsShowEachClassAndNoFolder) {
  summary("train configs/net.json -o \"$PWD/model.txt\" --report train.html");
  here.write("data/t10k-labels-idx1-ubyte", idx_bytes({30}, std::string(30, 0)));
  const std::vector<Json> classes = lines("eval \"$PWD/model.txt\" --report eval.html");
  EXPECT_EQ(classes.at(0)["confusion"], (Json{10, 10, 10}));
  EXPECT_EQ(classes.at(0)["precision"], 1);
  EXPECT_TRUE(classes.at(1)["recall"].is_null());
  EXPECT_FALSE(classes.back().contains("top5_accuracy"));
  EXPECT_TRUE(has(here.run("eval model.txt").out, "\n0  10  10  10\n"));
  for (const char* name : {"train.html", "eval.html"}) {
    const std::string html = here.read(name);
    EXPECT_TRUE(has(html, "<polyline") && has(html, "<img") && has(html, "momentum")) << name;
    EXPECT_FALSE(has(html, here.path().filename().string())) << name;
  }
  expect_refusal("eval model.txt --report eval.html", "use --report eval-2.html");
  expect_refusal("eval model.txt --force --report model.txt.run.json", "its run record");
  expect_refusal("train configs/net.json -o new.txt --report ./new.txt", "also the model");
  expect_refusal("train configs/net.json -o new.txt --force --report configs/net.json", "also an input");
  fs::remove(here / "model.txt.run.json");
  summary("eval model.txt --data data --report eval.html --force --no-pictures");
  EXPECT_FALSE(has(here.read("eval.html"), "<img"));
}

TEST_F(Commands, TheSameSeedGivesTheSameBytes) {
  summary("train configs/net.json -o a.txt");
  EXPECT_GT(lines("train configs/net.json -o b.txt --steps 21 --profile").at(3)["launches"], 0);
  summary("train --set seed=1 configs/net.json -o c.txt --seed 2");
  EXPECT_EQ(here.read("a.txt"), here.read("b.txt"));
  EXPECT_NE(here.read("a.txt"), here.read("c.txt"));
}

TEST_F(Commands, WaitingForEachKernelChangesNoLoss) {
  EXPECT_EQ(results(with_fault("wait for each kernel")), results("true"));
}

TEST_F(Commands, ALocaleWithDecimalCommasChangesNothing) {
  const std::string czech = "export LOCPATH=\"$PWD\" LC_ALL=commas";
  if (here.run("--version", "localedef -i cs_CZ -f ISO-8859-2 ./commas").status != 0)
    GTEST_SKIP() << "needs the package locales";
  EXPECT_EQ(results(czech + " && test $(locale decimal_point) = ,"), results("export LC_ALL=C"));
}

TEST_F(Commands, ASecondRunCompilesNothingAndRepeatsTheFirst) {
  const std::string own_cache = "export XDG_CACHE_HOME=\"$PWD/cache\" && unset POCL_CACHE_DIR";
  const auto compiled_files = [&] {
    std::map<fs::path, fs::file_time_type> files;
    for (const auto& entry : fs::recursive_directory_iterator(here / "cache")) {
      if (entry.path().extension() == ".so" || entry.path().extension() == ".bc")
        files[entry] = entry.last_write_time();
    }
    return files;
  };
  const Json cold = results(own_cache);
  const auto compiled = compiled_files();
  EXPECT_FALSE(compiled.empty());
  EXPECT_EQ(results(own_cache), cold);
  EXPECT_TRUE(compiled_files() == compiled);
}

TEST_F(Commands, TrainGoesOnFromAModel) {
  const Json first = summary("train configs/net.json --epochs 1");
  const std::vector<Json> second = lines("train model.txt -o more.txt --epochs 2");
  EXPECT_EQ(second.front()["start_loss"], first["test_loss"]);
  EXPECT_LT(second.back()["test_loss"], first["test_loss"]);
  write_part("train", 40);  // other statistics, which must not replace the model's own
  summary("train model.txt --data data -o same.txt --steps 0");
  EXPECT_EQ(here.read("same.txt"), here.read("model.txt"));
}

TEST_F(Commands, TrainGoesOnFromAModelOfTheOriginal) {
  std::string weights = "0";
  for (int i = 1; i < (7 * 9 + 1) * 3; ++i) weights += ";0";
  here.write("old.net", "FullFeedforwardLayer:63:3:SigmoidActivationFunction:0.500000:" + weights + "\n");
  const std::vector<Json> trained = lines("train old.net --data data --epochs 2");
  EXPECT_EQ(trained.front()["start_loss"], 0.375);
  EXPECT_EQ(trained.back()["steps"], 200);
  EXPECT_GT(trained.back()["test_accuracy"], 0.9);
  EXPECT_EQ(summary("eval model.txt")["loss"], trained.back()["test_loss"]);
}

TEST_F(Commands, InspectAndExportNeedNoDevice) {
  const std::vector<Json> layers = lines("inspect configs/net.json --set layers.0.units=4", kNoDriver);
  EXPECT_EQ(layers.at(0)["output"], Json{4});
  EXPECT_EQ(layers.at(2)["parameters"], 16 * 4 + 5 * 3);
  EXPECT_EQ(summary("train configs/net.json --steps 0")["steps"], 0);
  EXPECT_EQ(summary("inspect model.txt", kNoDriver)["input"], (Json{1, 3, 5}));
  summary("export model.txt -o model.safetensors", kNoDriver);
  EXPECT_TRUE(has(here.read("model.safetensors"), "layers.1.bias"));
  expect_refusal("export model.txt -o model.safetensors", "exists already");
  expect_refusal("export model.txt -o model.zip", ".safetensors");
  expect_refusal("train model.txt --force", "also an input");
  expect_refusal("predict model.txt --raw configs/net.json", "net.json");
}

TEST_F(Commands, BadInputIsRefusedWithoutADriverAndChangesNoFile) {
  here.write("model.txt", "precious");
  expect_refusal("", "name a command");
  expect_refusal("trian configs/net.json", "trian");
  expect_refusal("train configs/net.json", "use -o model-2.txt");
  expect_refusal("train none.json --force", "no such file");
  expect_refusal("train configs --force", "is a folder");
  expect_refusal("eval model.txt", "model.txt");
  const std::string train = "train configs/net.json --force ";
  expect_refusal(train + "-o configs/net.json", "also an input");
  expect_refusal(train + "-o data/t10k-labels-idx1-ubyte", "also an input");
  expect_refusal(train + "-o none/model.txt", "no folder");
  expect_refusal(train + "--data none", "no such data");
  expect_refusal(train + "--steps -1", "--steps");
  expect_refusal(train + "--steps 1 --epochs 1", "excludes");
  expect_refusal(train + "--min-accuracy 99", "from 0 to 1");
  expect_refusal(train + "--set epohcs=1", "epochs");
  expect_refusal(train + "--set layers.1.units=2", "has the label 2");
  expect_refusal(train + "--set input=[2,3,5]", "samples of 1x3x5");
  here.write("data/t10k-images-idx3-ubyte", idx_bytes({30, 3, 5}, std::string(449, 0)));
  expect_refusal(train, "t10k-images-idx3-ubyte: is cut short");
}

TEST_F(Commands, DevicesAreListedOrADriverIsNamed) {
  const std::vector<Json> devices = lines("devices");
  EXPECT_EQ(devices.at(devices.back()["default_index"])["default"], true);
  const Outcome outcome = here.run("train configs/net.json", kNoDriver);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(has(outcome.err, "install")) << outcome.err;
  EXPECT_FALSE(fs::exists(here / "model.txt"));
}

TEST_F(Commands, AnEmptyPlatformIsSkippedAndTheChosenDeviceIsNamed) {
  const std::vector<Json> devices = lines("devices", with_fault("empty first platform"));
  EXPECT_EQ(devices.size(), lines("devices").size());
  const std::string name = devices.front()["name"];
  const std::string train = "train configs/net.json --force --device ";
  const Outcome chosen = here.run(train + "0", with_fault("empty first platform"));
  EXPECT_EQ(chosen.status, 0);
  EXPECT_TRUE(has(chosen.err, "device: " + name)) << chosen.err;
  const Outcome refused = here.run(train + "99");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(has(refused.err, "0: " + name)) << refused.err;
}

TEST_F(Commands, BatchNormTakesALoneImageAndScoresAlikeAtEveryBatchSize) {
  // Noise of 20 x 36 pixels, with a constant second channel. The last batch is one image.
  for (const auto& [part, count] : {std::pair<std::string, unsigned>{"train", 129}, {"t10k", 300}}) {
    std::string pixels;
    std::string labels;
    for (unsigned sample = 0; sample < count; ++sample) {
      labels += static_cast<char>(sample % 3);
      for (int i = 0; i < 20 * 36; ++i) pixels += static_cast<char>(random() % 200 + 2 * (sample % 3));
      pixels.append(std::size_t{20} * 36, 7);
    }
    here.write("data/" + part + "-images-idx3-ubyte", idx_bytes({count, 2, 20, 36}, pixels));
    here.write("data/" + part + "-labels-idx1-ubyte", idx_bytes({count}, labels));
  }
  here.write("norm.json", R"({"data": {"path": "data"}, "epochs": 3,
    "layers": [{"type": "dense", "units": 3}, {"type": "batchnorm"}]})");
  // A model is written only if it is finite.
  const Json trained = summary("train norm.json");
  EXPECT_EQ(trained["steps"], 6);

  std::vector<Json> expected = lines("eval model.txt --batch-size 256");
  expected.pop_back();  // what is left is the confusion matrix
  for (const std::string size : {"1", "7"}) {
    std::vector<Json> scored = lines("eval model.txt --batch-size " + size);
    EXPECT_NEAR(scored.back()["loss"], trained["test_loss"], 1e-5);
    scored.pop_back();
    EXPECT_EQ(scored, expected);
  }
}

TEST_F(Commands, EveryCommandHasHelpAndAVersion) {
  for (const std::string command : {"", "init", "train", "eval", "predict", "inspect", "export", "devices"}) {
    EXPECT_TRUE(has(here.run(command + " --help").out, "Example:\n  clcnn " + command)) << command;
    EXPECT_TRUE(here.run(command + " --version").out.starts_with("clcnn ")) << command;
  }
}

TEST_F(Commands, DivergenceNamesTheStepAndWritesNothing) {
  const auto before = here.snapshot();
  const Outcome outcome = here.run("train configs/net.json --set optimizer.learning_rate=1e30");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_TRUE(has(outcome.err, "diverged at step")) << outcome.err;
  EXPECT_EQ(here.run("train configs/net.json --set optimizer.learning_rate=1e30 --steps 1").status, 4);
  EXPECT_TRUE(here.snapshot() == before);
}

TEST_F(Commands, AFailingStdoutDoesNotCostTheModel) {
  EXPECT_EQ(here.run("train configs/net.json >/dev/full").status, 3);
  EXPECT_EQ(summary("eval model.txt")["accuracy"], 1);
}

class Compat : public testing::TestWithParam<const char*> {};

TEST_P(Compat, PredictMatchesTheOriginal) {
  const std::string stem = std::string(CLCNN_SOURCE_DIR "/tests/fixtures/compat/") + GetParam();
  const Outcome outcome = Workspace().run("predict '" + stem + ".net' --raw '" + stem + ".inputs.csv'");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::string expected_text = read_file(stem + ".outputs.csv", 1 << 20);
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), std::ranges::count(expected_text, '\n'));
  const std::vector<double> actual = numbers_in(outcome.out);
  const std::vector<double> expected = numbers_in(expected_text);
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-5) << i;
}

INSTANTIATE_TEST_SUITE_P(Fixtures, Compat,
                         testing::Values("xor", "dense-activations", "conv-sparse", "conv-nonsquare",
                                         "subsample-ceil", "subsample-wide", "dense-conv", "mini-lenet"));

TEST_F(Commands, TheOriginalsLenetKeepsItsScore) {
  const std::string model = CLCNN_SOURCE_DIR "/../shared/compat/lenet-fashion.net";
  if (!fs::exists(model) || !fs::exists("/usr/share/datasets/fashion-mnist")) {
    GTEST_SKIP() << "needs " << model << " and the package dataset-fashion-mnist";
  }
  const double accuracy = summary("eval '" + model + "' --data fashion-mnist")["accuracy"];
  EXPECT_GE(accuracy, 0.823);
  EXPECT_LE(accuracy, 0.824);
}

TEST_F(Commands, FractionalPoolingScoresAlikeAtEveryBatchSize) {
  here.write("fmp.json", R"({
    "data": {"path": "data", "background": 50}, "input": "auto", "test_views": "mirror", "epochs": 1,
    "layers": [{"type": "fractional_max_pool", "ratio": 1.5}, {"type": "conv", "filters": 3, "size": 3}]})");
  const double trained = lines("train fmp.json").back()["test_loss"];
  EXPECT_EQ(lines("eval model.txt").back()["loss"], trained);
  EXPECT_NEAR(lines("eval model.txt --batch-size 7").back()["loss"], trained, 1e-5);
  EXPECT_GT(std::abs(lines("eval model.txt --repeats 12").back()["loss"].get<double>() - trained), 1e-4);

  for (const char* setting :
       {"augment.cutout=5", "augment.flip=often", "augment.affine.zoom=1", "data.fit=exact"}) {
    EXPECT_EQ(here.run(std::string("train fmp.json -o other.txt --set ") + setting).status, 2) << setting;
  }
}

}  // namespace
}  // namespace clcnn
