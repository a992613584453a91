#include "formats/model.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>

#include "formats/safetensors.h"
#include "support/expect_error.h"
#include "support/files.h"
#include "support/replaced.h"
#include "support/text.h"

namespace clcnn {
namespace {

std::string fixture(const std::string& name) {
  return read_file(CLCNN_SOURCE_DIR "/tests/fixtures/" + name, 1 << 20);
}

// Every parameter counts up from its own index, so that each value can be told from the others.
Model counting_model(std::string_view text, const Overrides& overrides = {}) {
  const Config config = parse_config(text, overrides);
  Model model{.network = build_network(config.layers, *config.input), .step = config.step};
  for (const Parameter& parameter : model.network.graph.parameters) {
    std::vector<double> values(parameter.elements());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = model.weights.size() + i / 4.0;
    model.weights.push_back(values);
  }
  return model;
}

Model every_layer() {
  Model model = counting_model(fixture("every-layer.json"));
  model.step.preprocessing = {.scale = {0.1, 1.0 / 3}, .offset = {-1, 2}, .background = 3, .delay = 8};
  model.class_names = {"T-shirt: \"top\"\n", "čaj & 100%"};
  return model;
}

std::string without_header(const std::string& text) {
  return text.substr(0, text.find(' ')) + text.substr(text.find('\n'));
}

constexpr std::string_view kTinyConv =
    R"({"input": [3, 1, 2], "optimizer": {"learning_rate": 0.7}, "layers": [
    {"type": "conv", "filters": 2, "size": [1, 2], "connections": [[2, 0], [0]], "name": "c", "activation": "sigmoid"}]})";

TEST(Model, VersionOneOpensWhole) {
  const Model expected = every_layer();
  const Model model = parse_model(fixture("every-layer.v1.txt"));
  EXPECT_FALSE(model.from_original);
  EXPECT_EQ(model.weights, expected.weights);
  EXPECT_EQ(model.class_names, expected.class_names);
  EXPECT_EQ(model.step.preprocessing, expected.step.preprocessing);
  // The original's lines spell out their input's shape, and a size for each axis.
  const Overrides spelt_out{"layers.0.input_shape=[2,7,6]", "layers.7.input_shape=[8,3,3]",
                            "layers.8.input_shape=[8,2,3]", "layers.8.size=[2,2]"};
  EXPECT_EQ(config_json(training_config(model)), config_json(training_config(expected, spelt_out)));
}

TEST(Model, WritesVersionOne) {
  const std::string golden = fixture("every-layer.v1.txt");
  EXPECT_EQ(model_text(every_layer()), golden);
  EXPECT_EQ(model_text(parse_model(golden)), golden);
}

TEST(Model, WritesTheOriginalsFormWhereItCan) {
  EXPECT_EQ(
      without_header(model_text(counting_model(kTinyConv))),
      "ConvolutionalLayer:6:2:SigmoidActivationFunction:0.7:3:2:2:1:2:1:2;0;0:0;2;3:0;1;0:0;2;2;3:2;5;0:"
      "0;0;0;0;0;1;1;1:0;0.25;0.5;0.75;1;1;1.25;1.25\n");
  for (const char* change :
       {"layers.0.activation=tanh", "layers.0.bias=false", "layers.0.padding=1", "input.0=4"}) {
    EXPECT_TRUE(model_text(counting_model(kTinyConv, {change})).starts_with("ConvLayer:")) << change;
  }
}

TEST(Model, KeepsEveryBitOfTheWeights) {
  for (const char* precision : {"precision=fp32", "precision=fp64"}) {
    Model model =
        counting_model(R"({"input": [500], "layers": [{"type": "dense", "units": 1}]})", {precision});
    std::mt19937_64 random(1);
    for (double& weight : model.weights[0]) {
      weight = std::ldexp(static_cast<double>(random()) - 0x1p63, static_cast<int>(random() % 270) - 210);
      if (model.step.precision == Precision::Fp32) weight = static_cast<float>(weight);
    }
    model.weights[1][0] = std::numeric_limits<float>::denorm_min();
    EXPECT_EQ(parse_model(model_text(model)).weights, model.weights);
  }
}

TEST(Model, NeverWritesWhatIsNotFinite) {
  for (const double bad : {std::nan(""), HUGE_VAL, 1e39}) {
    Model model = counting_model(kTinyConv);
    model.weights[1][0] = bad;
    EXPECT_ERROR(model_text(model), DivergedError, "layers.0.bias");
  }
}

TEST(Model, RewritesTheOriginalsFilesFieldForField) {
  for (const std::string name : {"xor", "dense-activations", "conv-sparse", "conv-nonsquare",
                                 "subsample-ceil", "subsample-wide", "dense-conv", "mini-lenet"}) {
    const std::string text = fixture("compat/" + name + ".net");
    const Model model = parse_model(text, name);
    EXPECT_TRUE(model.from_original);
    EXPECT_EQ(model.normalization, Normalization::Clneural);
    const std::string again = without_header(model_text(model));
    EXPECT_EQ(parse_model(again).weights, model.weights) << name;
    const auto before = split(text, ':');
    const auto after = split(again, ':');
    ASSERT_EQ(before.size(), after.size()) << name;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (before[i].contains('.')) continue;  // floats are spelt shorter
      EXPECT_EQ(before[i], after[i]) << name;
    }
  }
}

TEST(Model, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = "FullFeedforwardLayer:2:1:TanhActivationFunction:0.5:1;2e0;3\n";
  for (const std::string& text : {"\xEF\xBB\xBF" + clean, replaced(clean, "\n", "\r\n"),
                                  "\n" + clean + "\r\n ", replaced(clean, "\n", "\tmy note\n")}) {
    const Model model = parse_model(text);
    EXPECT_EQ(model.weights, (Weights{{1, 2}, {3}}));
    EXPECT_EQ(model.step.optimizer.learning_rate, 0.5);
    EXPECT_EQ(model.network.summary[0].activation, "scaled_tanh");
  }
}

TEST(Model, RefusesEveryCut) {
  const std::string text = fixture("every-layer.v1.txt");
  for (std::size_t length = 0; length < text.size(); ++length) {
    EXPECT_THROW(parse_model(text.substr(0, length)), InputError) << length;
  }
}

TEST(Model, NamesTheLineAndFieldOfDamage) {
  const std::string text = fixture("every-layer.v1.txt");
  const std::vector<std::array<std::string_view, 3>> cases{
      {"clcnn=1", "clcnn=2", "line 1, header field clcnn: format version 2 is newer"},
      {"clcnn=1", "clcmn=1", "does not start with its version"},
      {"&delay=8", "", "header field delay: missing"},
      {"&delay=8", "&delay=%8", "not a percent-encoded"},
      {"&delay=8", "&delay=8&delay=8", "given twice"},
      {"scale=[0.1,", "scale=[", "each of the input's 2 channels"},
      {"layers.2.slope", "layers.2.slop", "line 3, field slop: unknown key"},
      {"BatchNormLayer", "GroupNormLayer", "line 3, field 1 (kind)"},
      {"BatchNormLayer:144", "BatchNormLayer:145",
       "line 3, field 2 (nIn): 145 values, but the layer has 144"},
      {":0.2:0.001:", ":0.2:", "line 3, field 8 (weights): missing"},
      {":0.2:0.001:", ":0.2:0.001:1:", "only 8 fields"},
      {":0.2:0.001:", ":7:0.001:", "line 3, field momentum: must be"},
      {":0.001:3;", ":0.001:nan;", R"(line 3, field 8 (weights): number 1, "nan")"},
      {":0.001:3;", ":0.001:1e39;", "not a finite number"},
      {":0.001:3;", ":0.001:3,5;", "number 1"},
      {":0.001:3;", ":0.001:", "15 values, but the layer has 16"},
      {":0;1;2;3;4:", ":0;2;1;3;4:", "line 1, field 13 (B)"},
      {":0;2;4:", ":0;1;4:", "line 1, field 15 (D): does not follow"},
  };
  for (const auto& each : cases)
    EXPECT_ERROR(parse_model(replaced(text, each[0], each[1])), InputError, each[2]);
  EXPECT_ERROR(parse_model(without_header(text)), InputError, "needs the header");
  EXPECT_ERROR(parse_model("{}\n"), InputError, "not a model file");
  EXPECT_ERROR(parse_model("FullFeedforwardLayer:40000:40000:LinearActivationFunction:1:1\n"), InputError,
               "1 values, but the layer has 1600040000");
}

TEST(Model, TakesAnotherInputShapeOfTheSameSize) {
  Model dense = parse_model(fixture("compat/dense-conv.net"));
  reshape_input(dense, {1, {2, 3}});
  EXPECT_EQ(std::get<Contraction>(dense.network.graph.ops[1].kind).window.size(), 2U);
  EXPECT_EQ(parse_model(model_text(dense)).network.graph.input(), (Shape{1, {2, 3}}));
  EXPECT_ERROR(reshape_input(dense, {7, {}}), InputError, "the model takes 1x2x3");

  Model conv = counting_model(kTinyConv);
  reshape_input(conv, {6, {}});
  EXPECT_EQ(conv.network.summary[0].input, (Shape{3, {1, 2}}));
}

TEST(Model, GoesOnTrainingAtItsOwnRates) {
  const Model model = parse_model(fixture("compat/dense-activations.net"));
  const Config config = training_config(model, {"epochs=2"});
  EXPECT_EQ(config.epochs, 2);
  EXPECT_EQ(config.step.loss.kind, Loss::Kind::SquaredError);
  const std::string text = fixture("compat/dense-activations.net");
  for (const Parameter& parameter : build_network(config.layers, *config.input).graph.parameters) {
    EXPECT_EQ(parameter.learning_rate.value_or(config.step.optimizer.learning_rate),
              parse_number<double>(split(split(text, '\n')[parameter.layer], ':')[4]));
  }
  EXPECT_ERROR(training_config(model, {"layers.0.units=9"}), InputError, "may not change");
}

template <typename Real>
void expect_exported(const Overrides& overrides, std::string_view dtype) {
  const std::string bytes = safetensors_bytes(counting_model(kTinyConv, overrides));
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  EXPECT_EQ(length % 8, 0U);
  const auto header = nlohmann::json::parse(bytes.substr(8, length));
  EXPECT_EQ(header["layers.0.weight"]["dtype"].get<std::string>(), dtype);
  EXPECT_EQ(header["layers.0.weight"]["shape"], nlohmann::json({2, 3, 1, 2}));
  EXPECT_EQ(header["layers.0.bias"]["data_offsets"], nlohmann::json({12 * sizeof(Real), 14 * sizeof(Real)}));
  std::vector<Real> values((bytes.size() - 8 - length) / sizeof(Real));
  std::memcpy(values.data(), bytes.data() + 8 + length, values.size() * sizeof(Real));
  EXPECT_EQ(values, (std::vector<Real>{0, 0, 0, 0, 0.5, 1, 1, 1.25, 0, 0, 0, 0, 1, 1.25}));
}

TEST(Safetensors, ExpandsAConnectionTable) {
  expect_exported<float>({"layers.0.connections.0=[2,2]"}, "F32");
  expect_exported<double>({"layers.0.connections.0=[2,2]", "precision=fp64"}, "F64");
}

}  // namespace
}  // namespace clcnn
