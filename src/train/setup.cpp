#include "train/setup.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <map>
#include <ranges>

#include "data/preprocessing.h"
#include "layers/layer.h"
#include "network/augmentation.h"
#include "network/initialize.h"
#include "network/sparsity.h"
#include "support/error.h"
#include "support/files.h"
#include "support/stopwatch.h"
#include "support/text.h"
#include "train/class_weights.h"
#include "train/matching.h"
#include "train/whitening.h"

namespace clcnn {
namespace {

Normalization normalization_of(const Config& config) {
  return config.data.normalize.value_or(Normalization::Standardize);
}

int border_of(Normalization normalization) {
  return natural_input({1, {0}}, normalization).sizes.front();
}

// Drawing the weights of such a network takes longer than opening a device does.
bool is_large(const Graph& graph) {
  std::int64_t numbers = 0;
  for (const Parameter& parameter : graph.parameters) numbers += parameter.elements();
  return numbers > (1 << 24);
}

// Its preprocessing is empty unless it is inherited, and so are the weights of a large network.
Model first_model(Start& start, const Shape& sample) {
  const Config& config = start.config;
  Model model{.network = build_network(config.layers, input_shape(config, sample)),
              .step = config.step,
              .normalization = normalization_of(config)};
  model.fit = config.data.fit;
  check_augmentation(config.step.augmentation, model.network.graph.input(), config.source);
  if (model.step.sparse) {
    check_runs_sparse(model.network.graph);
    check_moves_points(model.step);
  }
  if (!start.model) {
    if (!is_large(model.network.graph)) model.weights = initial_weights(model.network, config.seed);
    const Model* const earlier = start.keeps_preprocessing ? &*start.pretrained->model : nullptr;
    if (earlier != nullptr &&
        earlier->network.graph.input().channels == model.network.graph.input().channels) {
      model.step.preprocessing = earlier->step.preprocessing;
    }
    return model;
  }
  model.weights = std::move(start.model->weights);
  model.class_names = std::move(start.model->class_names);
  model.columns = std::move(start.model->columns);
  model.normalization = config.data.normalize.value_or(start.model->normalization);
  if (model.normalization == start.model->normalization) {
    model.step.preprocessing = start.model->step.preprocessing;
  }
  return model;
}

// A name per output: spare outputs get their number.
std::vector<std::string> names_by_output(std::vector<std::string> names, std::size_t outputs) {
  while (!names.empty() && names.size() < outputs) names.push_back(fmt::format("output {}", names.size()));
  return names;
}

void name_classes(Model& model, const std::vector<std::string>& names, const std::string& source) {
  const auto outputs = static_cast<std::size_t>(model.network.graph.output().elements());
  if (names.size() > outputs) {
    throw InputError(
        fmt::format("{0}: has {1} classes, but the network has {2} output(s); give its last layer {1}",
                    source, names.size(), outputs));
  }
  model.class_names = names_by_output(names, outputs);
}

// Targets are not normalised, and a bias would take many steps to travel to theirs.
void start_at_mean_targets(Model& model, const Samples& train) {
  const Graph& graph = model.network.graph;
  const auto* last = std::get_if<Contraction>(&graph.ops.back().kind);
  if (last == nullptr || !last->bias || graph.output().positions() > 1) return;
  if (model.network.layers.back()->init.scheme != "auto") return;
  const std::vector<double> means = target_spread(train).means;
  std::vector<double>& biases = model.weights[*last->bias];
  for (std::size_t at = 0; at < biases.size(); ++at) biases[at] = static_cast<float>(biases[at] + means[at]);
}

// Hand-typed labels such as "Cat" and "cat." are probably one class; "A" and "a" are not.
void note_alike_classes(const std::vector<std::string>& names, std::vector<std::string>& notes) {
  std::map<std::string, std::string> seen;
  for (const std::string& name : names) {
    const std::string plain = lower_case(name.substr(0, name.find_last_not_of(". ") + 1));
    const auto [first, is_new] = seen.try_emplace(plain, name);
    if (is_new || plain.size() < 2) continue;
    notes.push_back(
        fmt::format("'{}' and '{}' are two classes; spell them alike if they are one", first->second, name));
  }
}

struct Sides {
  Split split;
  RecordedData data;
  std::size_t seen_before = 0;  // test samples left out
};

// Reads the set and divides it. `data` comes with the fractions, and what earlier runs trained on.
Sides read_sides(const Dataset& dataset, RecordedData data) {
  std::future<Samples> test;
  if (dataset.has_test_part()) {
    data.test_fraction = 0;
    test = std::async(std::launch::async, [&dataset] { return dataset.read(Part::Test); });
  }
  Samples all = dataset.read(Part::Train);
  Samples validation = dataset.read_validation();
  if (validation.count > 0) data.validation_fraction = 0;
  data.train_fingerprint = fingerprint(all);
  Split split = split_samples(std::move(all), data.test_fraction, data.validation_fraction);
  if (validation.count > 0) split.validation = std::move(validation);
  if (test.valid()) split.test = test.get();
  data.test_fingerprint = fingerprint(split.test);
  const std::size_t held_out = split.test.count;
  if (!data.trained_on.empty()) split.test = without(split.test, data.trained_on);
  const std::size_t seen = held_out - split.test.count;
  if (!dataset.has_test_part()) {
    SampleHashes& hashes = data.trained_on;
    for (const Samples* used : {&split.train, &split.validation}) {
      hashes.append_range(sample_hashes(*used));
    }
    std::ranges::sort(hashes);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  }
  return {std::move(split), std::move(data), seen};
}

RecordedData planned_data(const Start& start, const Dataset& dataset) {
  RecordedData data = start.earlier.value_or(RecordedData{});
  // An earlier set that had a test part of its own says nothing about how to divide this one.
  if (data.trained_on.empty()) data.test_fraction = kTestFraction;
  data.test_fraction = start.config.data.test_fraction.value_or(data.test_fraction);
  data.validation_fraction = start.config.data.validation_fraction.value_or(data.validation_fraction);
  if (!dataset.has_test_part() && data.test_fraction + data.validation_fraction >= 1) {
    throw InputError(
        start.config.source +
        ": data.test_fraction and data.validation_fraction leave nothing to train on; lower them");
  }
  return data;
}

void check_sides(TrainingSetup& setup, const Config& config, const std::string& source) {
  if (setup.train.count == 0) {
    throw InputError(source + ": has too few samples to hold any out; set data.test_fraction to 0");
  }
  if ((config.selection.keep_best || config.selection.patience > 0) && setup.validation.count == 0) {
    throw InputError(
        fmt::format("{}: keep_best and early_stopping need validation samples, and there are none; {} "
                    "data.validation_fraction",
                    config.source, setup.data.validation_fraction > 0 ? "raise" : "set"));
  }
  if (setup.data.validation_fraction > 0 && setup.validation.count == 0) {
    setup.notes.emplace_back("there are too few samples for a validation set");
  }
  if (setup.test.count == 0) {
    setup.notes.emplace_back("no sample is held out for testing, so the score is on the training set");
  }
}

}  // namespace

Start load_start(const std::filesystem::path& path, const Overrides& overrides) {
  const std::string head = read_start(path, std::min<std::uintmax_t>(readable_size(path), 4096));
  if (!looks_like_model(head)) return {load_config(path, overrides), std::nullopt};
  Model model = load_model(path);
  Config config = training_config(model, overrides, path.string());
  return {std::move(config), std::move(model), recorded_data(path)};
}

void add_pretrained(Start& start, const std::filesystem::path& path) {
  if (start.model) {
    throw InputError(start.config.source +
                     ": is a model, which has its own weights; give --init a config to train");
  }
  start.pretrained = load_pretrained(path);
  const std::optional<Model>& model = start.pretrained->model;
  if (!model) return;
  DataSettings& data = start.config.data;
  start.keeps_preprocessing = !data.normalize;
  data.normalize = data.normalize.value_or(model->normalization);
  // Images are put on it as they are read, before the model's preprocessing is taken over.
  if (start.keeps_preprocessing && !data.background) data.background = model->step.preprocessing.background;
  if (model->fit == Fit::Center && !start.config.input && !start.config.derives_input) {
    data.fit = Fit::Center;
    start.config.input = model->network.graph.input();
  }
  if (const std::optional<RecordedData> recorded = recorded_data(path)) {
    start.earlier = {
        .path = recorded->path, .test_fraction = kTestFraction, .trained_on = recorded->trained_on};
  }
}

std::filesystem::path configured_data(const Config& config) {
  if (config.data.path.empty()) {
    throw InputError(fmt::format("{}: names no data; add --data PATH", config.source));
  }
  return locate_data(config.data.path, config.folder);
}

Shape input_shape(const Config& config, const Shape& sample) {
  if (config.derives_input) return derived_input(config.layers, sample);
  return config.input.value_or(natural_input(sample, normalization_of(config)));
}

ReadOptions read_options(const Model& model) {
  return {.input = model.network.graph.input(),
          .center = model.fit == Fit::Center,
          .border = border_of(model.normalization),
          .background = model.step.preprocessing.background,
          .columns = model.columns,
          .for_model = true,
          .real_targets = model.step.loss.kind == Loss::Kind::SquaredError};
}

ReadOptions read_options(const Start& start) {
  const Config& config = start.config;
  ReadOptions options = start.model ? read_options(*start.model) : ReadOptions{.input = config.input};
  if (start.pretrained && start.pretrained->model) {
    const Shape& earlier = start.pretrained->model->network.graph.input();
    if (!options.input && !config.derives_input && !earlier.sizes.empty()) options.input = earlier;
    options.columns.inputs = start.pretrained->model->columns.inputs;
  }
  options.center = config.data.fit == Fit::Center;
  options.background = config.data.background.value_or(options.background);
  options.border = border_of(normalization_of(config));
  options.real_targets = config.step.loss.kind == Loss::Kind::SquaredError;
  if (!config.data.target.empty()) {
    options.columns.targets = config.data.target;
    options.for_model = false;
  }
  return options;
}

TrainingSetup set_up_training(Start start, const Dataset& dataset, const std::string& source,
                              const std::function<void(const TrainingSetup&)>& check_large) {
  const Shape sample = dataset.shape(Part::Train);
  const std::optional<double> background = start.config.data.background;
  if (const Shape test = dataset.has_test_part() ? dataset.shape(Part::Test) : sample; test != sample) {
    throw InputError(
        fmt::format("{}: has training samples of {} and test samples of {}; use files of the same set",
                    source, shape_text(sample), shape_text(test)));
  }
  std::future<Sides> reading =
      std::async(std::launch::async, read_sides, std::cref(dataset), planned_data(start, dataset));
  const bool fresh = !start.model;
  const std::string config_name = start.config.source;
  TrainingSetup setup{first_model(start, sample)};
  Model& model = setup.model;
  match_input(model, sample, source);
  const Shape& input = model.network.graph.input();
  if (model.fit == Fit::Center && !std::ranges::equal(sample.sizes, input.sizes, std::less_equal{})) {
    setup.notes.push_back(fmt::format("the input is {}, so the edges of the {} samples are cut off",
                                      shape_text(input), shape_text(sample)));
  }
  Sides sides = reading.get();
  setup.train = std::move(sides.split.train);
  setup.validation = std::move(sides.split.validation);
  setup.test = std::move(sides.split.test);
  setup.data = std::move(sides.data);
  if (sides.seen_before > 0) {
    setup.notes.push_back(
        fmt::format("leaving out {} test samples that the model has trained on before", sides.seen_before));
  }
  check_sides(setup, start.config, source);
  if (model.step.preprocessing.scale.empty()) {
    model.step.preprocessing = make_preprocessing(model.normalization, setup.train);
  }
  if (background) model.step.preprocessing.background = *background;
  if (fresh && is_large(model.network.graph)) {
    if (check_large) check_large(setup);
    model.weights = initial_weights(model.network, start.config.seed);
  }

  if (fresh && takes_targets(model, setup.train)) start_at_mean_targets(model, setup.train);

  const std::vector<std::string> names = dataset.class_names();
  if (start.pretrained) {
    setup.notes.append_range(take_weights(model, *start.pretrained, names) | std::views::as_rvalue);
  }
  const bool classifies = !setup.train.labels.empty() && !takes_targets(model, setup.train);
  if (classifies && model.class_names.empty() && (fresh || !are_output_numbers(names))) {
    name_classes(model, names, source);
    note_alike_classes(names, setup.notes);
  }
  match_classes(model, setup.train, names, source + ", training set");
  match_classes(model, setup.validation, names, source + ", validation set");
  match_classes(model, setup.test, names, source + ", test set");
  if (model.columns.targets.empty()) model.columns = dataset.columns();
  resolve_class_weights(model, setup.train, config_name);
  const Stopwatch clock;
  whiten_input(model, setup.train);
  setup.whitening_seconds = clock.seconds();
  return setup;
}

}  // namespace clcnn
