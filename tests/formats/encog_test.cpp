#include "formats/encog.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "app/workspace.h"
#include "compiler/plan.h"
#include "data/csv.h"
#include "network/activations.h"
#include "network/initialize.h"
#include "support/expect_error.h"
#include "support/files.h"
#include "support/replaced.h"
#include "train/engine.h"

namespace clcnn {
namespace {

std::string fixture_path(const std::string& name) {
  return CLCNN_SOURCE_DIR "/tests/fixtures/encog/" + name;
}

std::string encog_fixture(const std::string& name) {
  return read_file(fixture_path(name), 1 << 20);
}

void expect_near(const std::vector<double>& actual, const std::vector<double>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 1e-9) << i;
}

Model encog_model_of(const std::string& input, const std::string& layers) {
  Model model{.network = network_from_json(fmt::format(R"({{"input": {}, "layers": [{}]}})", input, layers))};
  model.weights = initial_weights(model.network, 1);
  model.step.precision = Precision::Fp64;
  return model;
}

class Encog : public testing::Test {
 protected:
  static std::vector<double> outputs(const Model& model, const Samples& samples) {
    Device device;
    const StepSettings settings{.precision = model.step.precision, .preprocessing = model.step.preprocessing};
    return infer(device, model.network.graph, settings, model.weights, samples);
  }
};

TEST_F(Encog, FixturesGiveEncogsOutputsAndSurviveBothFormats) {
  for (const std::string name : {"xor-rprop", "regression-tanh", "classifier-softmax", "no-bias"}) {
    SCOPED_TRACE(name);
    const Model model = load_model(fixture_path(name + ".eg"));
    const Graph& graph = model.network.graph;
    const Samples inputs = read_input_rows(fixture_path(name + ".inputs.csv"), graph.input()).samples;
    const Samples expected = read_input_rows(fixture_path(name + ".outputs.csv"), graph.output()).samples;
    expect_near(outputs(model, inputs), std::get<std::vector<double>>(expected.values));

    const Model saved = parse_model(model_text(model));
    EXPECT_EQ(saved.weights, model.weights);
    EXPECT_EQ(saved.step.optimizer, model.step.optimizer);
    EXPECT_EQ(saved.step.batch_size, kWholeSet);
    // Every line but the first is one that Encog wrote.
    const std::string original = encog_fixture(name + ".eg");
    const std::string written = encog_text(saved, name);
    EXPECT_EQ(std::ranges::count(written, '\n'), std::ranges::count(original, '\n'));
    for (std::size_t at = written.find('\n'); at + 1 < written.size(); at = written.find('\n', at + 1)) {
      const std::string line = written.substr(at, written.find('\n', at + 1) - at + 1);
      EXPECT_NE(original.find(line), std::string::npos) << line;
    }
  }
}

TEST_F(Encog, ExportFoldsNormalisationAndWritesLongListsAsBlocks) {
  Model model = encog_model_of("[2, 3]", R"({"type": "dense", "units": 400, "bias": false},
      {"type": "batchnorm", "activation": "relu"}, {"type": "dropout", "rate": 0.5},
      {"type": "dense", "units": 2, "activation": "softmax"})");
  std::ranges::fill(model.weights[3], 0.25);
  model.step.preprocessing = {.scale = {0.01, 1e-3}, .offset = {-1, 0.5}};
  const std::string text = encog_text(model, "model");
  EXPECT_NE(text.find("weights=##0\n##double#3602\n"), std::string::npos);
  EXPECT_EQ(text.find("e-"), std::string::npos);
  const std::vector<double> values{0, 255, 17, 3, 90, 200};
  expect_near(outputs(parse_model(text), {.shape = {6, {}}, .count = 1, .values = values}),
              outputs(model, {.shape = {2, {3}}, .count = 1, .values = values}));
}

TEST_F(Encog, EveryActivationKeepsItsArguments) {
  for (const ActivationInfo& info : element_activations()) {
    if (info.encog_name.empty()) continue;
    std::string keys;
    for (const ActivationArgument& argument : info.arguments)
      keys += fmt::format(R"(, "{}": {})", argument.key, 0.5 + static_cast<double>(keys.size()));
    const Model model = encog_model_of(
        "[2]", fmt::format(R"({{"type": "dense", "units": 1, "activation": "{}"{}}})", info.name, keys));
    const auto last = [](const Model& each) {
      return std::get<Activation>(each.network.graph.ops.back().kind);
    };
    const Activation read = last(parse_model(encog_text(model, "model")));
    EXPECT_EQ(read.name, info.name);
    EXPECT_EQ(read.arguments, last(model).arguments);
  }
}

TEST_F(Encog, ReadsVariantsAndBiasValues) {
  const std::string text = encog_fixture("xor-rprop.eg");
  const Weights weights = parse_model(text).weights;
  std::string variant = "\xEF\xBB\xBF// a comment\n\n" + replaced(text, std::string(kEncogPackage), "");
  for (std::size_t at = variant.find('\n'); at != std::string::npos; at = variant.find('\n', at + 3))
    variant.insert(at, " \r");
  EXPECT_EQ(parse_model(variant).weights, weights);
  EXPECT_EQ(parse_model(replaced(text, "0,1,0,0,1", "0,0.5,0,0,1")).weights[3][0], weights[3][0] / 2);
}

TEST_F(Encog, RefusesByName) {
  const std::string text = encog_fixture("xor-rprop.eg");
  const auto with = [&](const char* from, const char* to) {
    return parse_model(replaced(text, from, to), "x.eg");
  };
  EXPECT_ERROR(with("BasicNetwork", "SVM"), InputError, "x.eg: line 1: it holds a \"SVM\"");
  EXPECT_ERROR(with("3.4.1,1", "3.4.1,2"), InputError, "format version");
  EXPECT_ERROR(with("hasContext=f", "hasContext=t"), InputError, "recurrent");
  EXPECT_ERROR(with("Sigmoid\"", "Competitive\",1"), InputError, "ActivationCompetitive");
  EXPECT_ERROR(with("Sigmoid\"", "Step\",1"), InputError, "takes 3 number");
  EXPECT_ERROR(with("Sigmoid\"", "Ramp\",1,0,2,2"), InputError, "must differ from high");
  EXPECT_ERROR(with("-56.439805236", "NaN"), InputError, "not a finite number");
  EXPECT_ERROR(with("-56.439805236,", ""), InputError, "12 values, but the layers need 13");
  EXPECT_ERROR(with("layerFeedCounts=1,", "layerFeedCounts=2000000000,"), InputError, "layerCounts");
  for (std::size_t size = 1; size <= text.rfind('\n', text.size() - 2); size += 7)
    EXPECT_ERROR(parse_model(text.substr(0, size), "x.eg"), InputError, "x.eg") << size;

  const auto exported = [](const char* layers) { return encog_text(encog_model_of("[1, 4]", layers), "m"); };
  EXPECT_ERROR(exported(R"({"type": "conv", "filters": 1, "size": 2})"), InputError, "0:conv");
  EXPECT_ERROR(exported(R"({"type": "max_pool", "size": 2})"), InputError, "0:max_pool");
  EXPECT_ERROR(exported(R"({"type": "dense", "units": 1, "activation": "gelu"})"), InputError, "gelu");
  Model mirrored = encog_model_of("[1, 4]", R"({"type": "dense", "units": 1})");
  mirrored.step.views = Views::Mirror;
  EXPECT_ERROR(encog_text(mirrored, "m"), InputError, "test_views");
}

TEST_F(Encog, XorIsLearntExportedScoredAndTrainedOn) {
  const Workspace here;
  const std::string config = CLCNN_SOURCE_DIR "/configs/xor.json";
  const std::string data = " --data " CLCNN_SOURCE_DIR "/configs/xor.csv --min-accuracy 1";
  for (const std::string& command : std::vector<std::string>{
           "train --min-accuracy 1 " + config, "export model.txt -o xor.eg", "inspect xor.eg",
           "eval xor.eg" + data, "train xor.eg -o more.txt --set data.test_fraction=0" + data}) {
    const Outcome outcome = here.run(command);
    EXPECT_EQ(outcome.status, 0) << command << ": " << outcome.err;
  }
}

TEST(DoublePrecision, IsRefusedWithoutItUnlessTheFileIsEncogs) {
  const Model model = parse_model(encog_fixture("xor-rprop.eg"));
  const DeviceTraits device{.name = "Small GPU", .has_fp64 = false};
  StepSettings settings{.precision = Precision::Fp64};
  EXPECT_EQ(available_precision(device, settings), Precision::Fp64);
  EXPECT_ERROR(make_plan({model.network.graph, settings, {model.network.graph.input(), 1}}, device, {}, {}),
               InputError, "Small GPU has no double precision; set precision to \"fp32\"");
  EXPECT_EQ(available_precision(device, model.step), Precision::Fp32);
  EXPECT_EQ(available_precision({.has_fp64 = true}, model.step), Precision::Fp64);
}

}  // namespace
}  // namespace clcnn
