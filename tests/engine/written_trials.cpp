// Each network costs seconds of compiling under each schedule, so give a new feature a place in one of these
// before adding another. Adam's `eps` is large, or it would magnify the rounding of gradients that should be
// 0.

#include "engine/problem.h"

namespace clcnn {
namespace {

constexpr const char* kClassifier = R"({
  "input": [1, 14, 17], "batch_size": 37, "augment": {"flip": true, "shift": 2},
  "optimizer": {"type": "sgd", "learning_rate": 0.05, "momentum": 0.9},
  "layers": [
    {"type": "conv", "filters": 5, "size": [3, 5], "activation": "relu"},
    {"type": "max_pool", "size": 2},
    {"type": "conv", "filters": 7, "size": 3},
    {"type": "max_pool", "size": 2, "activation": "leaky_relu"},
    {"type": "dense", "units": 19, "activation": "relu"},
    {"type": "dropout", "rate": 0.3},
    {"type": "dense", "units": 10}]})";

constexpr const char* kTables = R"({
  "input": [2, 13, 12], "batch_size": 1, "loss": "squared_error",
  "optimizer": {"type": "sgd", "learning_rate": 0.1},
  "layers": [
    {"type": "conv", "filters": 4, "size": 3, "activation": "scaled_tanh", "learning_rate": 0.3},
    {"type": "subsample", "size": [2, 3], "activation": "sigmoid"},
    {"type": "conv", "filters": 5, "size": [3, 2], "connections": [[3, 0], [], [1, 1, 3], [0], [0, 1, 3]],
     "activation": "tanh"},
    {"type": "subsample", "size": 2, "learning_rate": 0},
    {"type": "dense", "units": 3, "activation": "sigmoid"}]})";

constexpr const char* kWindows = R"({
  "input": [3, 15, 11], "batch_size": 5, "label_smoothing": 0.1,
  "optimizer": {"type": "adam", "learning_rate": 0.01, "weight_decay": 0.05, "betas": [0.8, 0.95], "eps": 1e-3},
  "layers": [
    {"type": "conv", "filters": 6, "size": [4, 2], "padding": "same", "groups": 3, "activation": "gelu",
     "learning_rate": 0},
    {"type": "conv", "filters": 9, "size": 3, "stride": [2, 1], "padding": [1, 3], "dilation": [1, 2],
     "groups": 3, "bias": false, "activation": "silu"},
    {"type": "max_pool", "size": 3, "stride": 2, "padding": 1},
    {"type": "conv", "filters": 9, "size": 3, "padding": 1, "groups": 9, "activation": "leaky_relu",
     "slope": 0.2},
    {"type": "avg_pool", "size": [2, 3], "stride": 1, "padding": 1},
    {"type": "conv", "filters": 5, "size": 2, "stride": 3, "algorithm": "direct"},
    {"type": "dense", "units": 7, "bias": false, "activation": "softmax"}]})";

constexpr const char* kBranches = R"({
  "input": [3, 7, 6], "batch_size": 5, "test_views": "mirror_shift",
  "augment": {"flip": "alternate", "shift": 7, "border": "reflect", "cutout": 3},
  "optimizer": {"type": "sgd", "learning_rate": 0.02, "momentum": 0.8, "nesterov": true, "weight_decay": 0.01},
  "layers": [
    {"type": "activation", "activation": "linear", "name": "image"},
    {"type": "conv", "filters": 3, "size": 3, "padding": 1, "name": "mixed"},
    {"type": "add", "from": ["mixed", "image", "mixed"], "activation": "tanh", "name": "sum"},
    {"type": "concat", "from": ["sum", "image", "sum"], "name": "joined"},
    {"type": "conv", "filters": 5, "size": 3, "stride": 2, "padding": 1, "bias": false, "algorithm": "gemm"},
    {"type": "batchnorm", "activation": "relu", "name": "main"},
    {"type": "conv", "from": "joined", "filters": 5, "size": 1, "stride": 2},
    {"type": "batchnorm", "momentum": 0.3, "learning_rate": 0, "name": "shortcut"},
    {"type": "add", "from": ["main", "shortcut"], "activation": "relu"},
    {"type": "dropout", "rate": 0.2},
    {"type": "avg_pool", "size": "global"},
    {"type": "dense", "units": 4}]})";

// No spatial axes, and a last batch of one sample, in which batch norm sees no variance.
constexpr const char* kVectors = R"({
  "input": [13], "batch_size": 37, "loss": "squared_error",
  "optimizer": {"type": "adamw", "learning_rate": 0.01, "weight_decay": 0.1, "eps": 1e-3},
  "layers": [
    {"type": "dropout", "rate": 0.1},
    {"type": "dense", "units": 67},
    {"type": "batchnorm", "epsilon": 0.01, "activation": "silu", "name": "hidden"},
    {"type": "dense", "units": 9, "activation": "softmax", "learning_rate": 0.03, "name": "gate"},
    {"type": "dense", "from": "hidden", "units": 5, "learning_rate": 0, "name": "frozen"},
    {"type": "concat", "from": ["gate", "frozen"]},
    {"type": "dense", "units": 3, "activation": "softmax"}]})";

constexpr const char* kSignal = R"({
  "input": [2, 41], "batch_size": 5, "loss": "squared_error", "augment": {"flip": true, "shift": 3},
  "optimizer": {"type": "sgd", "learning_rate": 0.01, "weight_decay": 0.1},
  "layers": [
    {"type": "batchnorm"},
    {"type": "conv", "filters": 5, "size": 4, "dilation": 3, "padding": "same", "activation": "softmax"},
    {"type": "max_pool", "size": 2, "stride": 3},
    {"type": "conv", "filters": 3, "size": 7, "stride": 2, "padding": 2}]})";

constexpr const char* kVolume = R"({
  "input": [2, 5, 6, 7], "batch_size": 3,
  "augment": {"shift": 1, "cutout": 5, "affine": {"rotate": 1}, "color": {"ramp": 9}},
  "optimizer": {"type": "sgd", "learning_rate": 0.05},
  "layers": [
    {"type": "conv", "filters": 3, "size": [2, 3, 3], "padding": [0, 1, 1], "stride": [1, 1, 2]},
    {"type": "batchnorm", "activation": "relu"},
    {"type": "max_pool", "size": [2, 2, 1]},
    {"type": "conv", "filters": 2, "size": 2}]})";

constexpr const char* kFourAxes = R"({
  "input": [1, 4, 5, 3, 6], "batch_size": 2, "augment": {"flip": true},
  "optimizer": {"type": "sgd", "learning_rate": 0.05},
  "layers": [
    {"type": "conv", "filters": 3, "size": 2, "padding": "same", "activation": "tanh"},
    {"type": "avg_pool", "size": [1, 2, 1, 2]},
    {"type": "conv", "filters": 4, "size": [3, 1, 2, 2]},
    {"type": "max_pool", "size": "global"}]})";

// All four variants; then gaps on one axis and a single region on the other; then 1, 4 and 3 axes.
constexpr const char* kFractional = R"({
  "input": [2, 37, 29], "batch_size": 3, "test_views": "mirror",
  "augment": {"flip": true, "shift": 3, "affine": true, "color": true},
  "optimizer": {"type": "sgd", "learning_rate": 0.02},
  "layers": [
    {"type": "conv", "filters": 9, "size": 2, "activation": "leaky_relu", "slope": 0.333},
    {"type": "fractional_max_pool", "ratio": 1.414},
    {"type": "fractional_max_pool", "ratio": 1.26, "regions": "random", "overlap": false},
    {"type": "conv", "filters": 5, "size": 2},
    {"type": "fractional_max_pool", "ratio": 1.5, "regions": "random", "size": [3, 2]},
    {"type": "fractional_max_pool", "ratio": 2.2, "overlap": false, "size": 3},
    {"type": "fractional_max_pool", "ratio": 3.4, "size": [2, 5]},
    {"type": "fractional_max_pool", "ratio": 1.4, "input_shape": [1, 10], "regions": "random"},
    {"type": "dense", "units": 108},
    {"type": "fractional_max_pool", "ratio": 1.3, "input_shape": [1, 3, 4, 3, 3], "regions": "random"},
    {"type": "fractional_max_pool", "ratio": 1.3, "input_shape": [2, 2, 3, 2], "overlap": false},
    {"type": "dense", "units": 4}]})";

// Smooth activations: among this many values, single precision would put some on the wrong side of a kink.
constexpr const char* kWide = R"({
  "input": [3, 7, 9], "batch_size": 5,
  "optimizer": {"type": "sgd", "learning_rate": 0.01, "momentum": 0.9},
  "layers": [
    {"type": "conv", "filters": 64, "size": 3, "padding": 1, "bias": false},
    {"type": "batchnorm", "activation": "gelu", "name": "stem"},
    {"type": "conv", "filters": 64, "size": 3, "padding": 1, "name": "residual"},
    {"type": "add", "from": ["stem", "residual"]},
    {"type": "conv", "filters": 70, "size": 3, "algorithm": "winograd", "activation": "silu"},
    {"type": "max_pool", "size": 2},
    {"type": "dense", "units": 130, "activation": "tanh"},
    {"type": "dense", "units": 11}]})";

// Matrices that are wide, tall, grouped and over a CPU's block of filters.
constexpr const char* kMuon = R"({
  "input": [6, 5, 4], "batch_size": 5, "label_smoothing": 0.2,
  "class_weights": [0.5, 2, 1, 0, 3, 1.5, 0.7, 1, 2, 0.1, 1.2],
  "optimizer": {"type": "muon", "learning_rate": 0.05, "momentum": 0.6, "rounds": 1, "weight_decay": 0.1,
    "clip_norm": 1.5,
    "filters": {"rounds": 2, "rescale": true},
    "norm_biases": {"type": "adamw", "learning_rate": 0.02, "betas": [0.7, 0.9], "eps": 1e-2}},
  "layers": [
    {"type": "conv", "filters": 42, "size": 3, "groups": 2, "bias_learning_rate": 0.3, "bias_until": 0.6},
    {"type": "batchnorm", "scale": false, "activation": "gelu"},
    {"type": "dense", "units": 11, "activation": "scale", "factor": 0.5}]})";

constexpr const char* kEncog = R"({
  "input": [5], "batch_size": "all", "loss": "squared_error",
  "optimizer": {"type": "rprop", "learning_rate": 0.02, "biases": {"type": "quickprop", "growth": 1.5},
    "norm_scales": {"variant": "rprop+"}, "norm_biases": {"type": "manhattan", "learning_rate": 0.01}},
  "layers": [
    {"type": "dense", "units": 6, "activation": "elliott_symmetric", "slope": 1.5},
    {"type": "activation", "activation": "log"},
    {"type": "activation", "activation": "sin"},
    {"type": "activation", "activation": "bipolar_steep_sigmoid"},
    {"type": "subsample", "size": 1, "input_shape": [6, 1], "activation": "clipped_linear"},
    {"type": "activation", "activation": "threshold_relu", "threshold": -0.7, "name": "smooth"},
    {"type": "activation", "activation": "bipolar", "name": "sign"},
    {"type": "activation", "from": "smooth", "activation": "step", "threshold": 0.1, "low": -0.2, "high": 0.3,
     "name": "step"},
    {"type": "add", "from": ["smooth", "sign", "step"], "activation": "ramp", "high_threshold": 2,
     "low_threshold": -1.8, "high": 2.5, "low": -2},
    {"type": "dense", "units": 3, "activation": "elliott", "slope": 0.5},
    {"type": "activation", "activation": "gaussian"},
    {"type": "activation", "activation": "steep_sigmoid"}]})";

// For the matrix units: channels that do and do not fill their tiles, in every kind of window.
constexpr const char* kSmooth = R"({
  "input": [3, 9, 11], "batch_size": 19,
  "optimizer": {"type": "sgd", "learning_rate": 0.05},
  "layers": [
    {"type": "conv", "filters": 40, "size": 3, "padding": 1, "activation": "tanh"},
    {"type": "conv", "filters": 96, "size": 3, "stride": 2, "padding": 1, "bias": false},
    {"type": "batchnorm", "activation": "silu"},
    {"type": "conv", "filters": 34, "size": [2, 3], "dilation": [2, 1], "padding": 1, "activation": "tanh"},
    {"type": "avg_pool", "size": 2},
    {"type": "dense", "units": 11}]})";

// A maximum for the matrix units. In one step from coarse numbers, every precision finds the same winners.
constexpr const char* kPooled = R"({
  "input": [24, 10, 13], "batch_size": 11,
  "optimizer": {"type": "sgd", "learning_rate": 0.05},
  "layers": [
    {"type": "conv", "filters": 70, "size": [3, 5], "padding": [1, 2], "algorithm": "gemm"},
    {"type": "max_pool", "size": 2, "activation": "tanh"},
    {"type": "conv", "filters": 70, "size": 3, "padding": 1, "groups": 70, "bias": false},
    {"type": "batchnorm", "activation": "silu"},
    {"type": "avg_pool", "size": "global"},
    {"type": "dense", "units": 37}]})";

// Both FFTs have the length 12x8, since each new one takes seconds to plan.
constexpr const char* kSpectral = R"({
  "input": [3, 9, 6], "batch_size": 5,
  "optimizer": {"type": "sgd", "learning_rate": 0.02},
  "layers": [
    {"type": "conv", "filters": 6, "size": [3, 2], "stride": [2, 1], "dilation": [1, 2], "padding": [2, 1],
     "algorithm": "fft", "activation": "tanh"},
    {"type": "conv", "filters": 10, "size": [5, 3], "stride": [1, 2], "padding": [3, 1], "groups": 2,
     "algorithm": "fft"},
    {"type": "conv", "filters": 6, "size": [3, 2], "stride": 2, "padding": 1, "groups": 2,
     "algorithm": "gemm"}]})";

}  // namespace

std::vector<Trial> written_trials() {
  return {
      {.name = "classifier", .config = kClassifier, .last_batch = 11, .also_fp32 = true},
      {.name = "tables", .config = kTables, .sample_sizes = {10, 8}, .delay = 8},
      {.name = "windows", .config = kWindows, .last_batch = 2},
      {.name = "branches", .config = kBranches, .last_batch = 3},
      {.name = "vectors", .config = kVectors, .real_values = true, .real_targets = true},
      {.name = "signal", .config = kSignal, .sample_sizes = {44}, .real_values = true, .real_targets = true},
      {.name = "volume", .config = kVolume, .last_batch = 2, .sample_sizes = {4, 9, 4}},
      {.name = "four_axes", .config = kFourAxes},
      {.name = "fractional", .config = kFractional, .last_batch = 2, .sample_sizes = {32, 28}},
      {.name = "muon", .config = kMuon, .last_batch = 3, .also_bf16 = true},
      {.name = "encog", .config = kEncog, .last_batch = 6, .real_values = true, .real_targets = true},
      {.name = "smooth", .config = kSmooth, .last_batch = 7, .also_bf16 = true},
      {.name = "pooled",
       .config = kPooled,
       .last_batch = 9,
       .full_batches = 0,
       .real_values = true,
       .coarse = true,
       .also_bf16 = true},
      {.name = "spectral", .config = kSpectral, .last_batch = 2},
      {.name = "wide", .config = kWide, .last_batch = 3, .also_fp32 = true},
  };
}

}  // namespace clcnn
