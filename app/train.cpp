#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "assessment.h"
#include "commands.h"
#include "output.h"
#include "run_files.h"
#include "runner.h"
#include "support/display.h"
#include "support/error.h"
#include "team.h"
#include "train/setup.h"
#include "training.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

fs::path find_data(const Options& options, const Start& start) {
  if (!options.data.empty()) return locate_data(options.data, {});
  if (start.earlier && start.config.data.path.empty()) return locate_data(start.earlier->path, {});
  return configured_data(start.config);
}

RunSchedule make_schedule(const Options& options, const Config& config, std::size_t samples) {
  RunSchedule schedule{.samples = samples,
                       .batch_size = static_cast<int>(std::min<std::size_t>(config.step.batch_size, samples)),
                       .seed = config.seed,
                       .shuffle = config.shuffle,
                       .rate = config.schedule};
  schedule.steps = options.steps.value_or(config.epochs * schedule.steps_per_epoch());
  return schedule;
}

// The test set, or the training set where nothing is held out.
std::pair<const Samples&, std::string> scored_set(const TrainingSetup& setup) {
  if (setup.test.count > 0) return {setup.test, "test"};
  return {setup.train, "training"};
}

std::string scores_text(const TrainingSetup& setup, double accuracy, double loss) {
  const auto [samples, name] = scored_set(setup);
  return fmt::format("{} {}loss {:.4f}", name,
                     has_classes(samples) ? fmt::format("accuracy {}, ", percent_text(accuracy)) : "", loss);
}

// From the fields, so that a finished run's record gives the same line.
ExitStatus print_summary(const Options& options, const TrainingSetup& setup, const Fields& summary) {
  const auto field = [&]<typename T>(std::string_view name, const T& fallback) {
    const T* value = find_field<T>(summary, name);
    return value == nullptr ? fallback : *value;
  };
  const double accuracy = field("test_accuracy", 0.0);
  const auto* rms_error = find_field<double>(summary, "test_rms_error");
  print_result(options, summary,
               fmt::format("{}{}, after {} steps in {}; wrote {}",
                           scores_text(setup, accuracy, field("test_loss", 0.0)),
                           rms_error == nullptr ? "" : fmt::format(", RMS error {:.6g}", *rms_error),
                           field("steps", std::int64_t{0}), duration_text(field("train_seconds", 0.0)),
                           field("model", std::string())));
  return check_accuracy(options, {.accuracy = accuracy});
}

void print_first_score(const Options& options, Runner& runner, const TrainingSetup& setup) {
  const Score first = assess(runner, setup.model, scored_set(setup).first).score;
  print_result(options, {{"start_accuracy", first.accuracy}, {"start_loss", first.loss}},
               "starting from " + scores_text(setup, first.accuracy, first.loss));
}

// Scores the trained model, completes the record and writes both.
Assessment finish(Runner& runner, Training& training, RunFiles& files, const Config& config,
                  const TrainingSetup& setup, const Progress& end, RunRecord& record) {
  const auto [samples, name] = scored_set(setup);
  // A CPU has no cores to spare while it scores, and would hold the text and the scoring's buffers at once.
  const std::launch when = runner.device().traits().is_cpu ? std::launch::deferred : std::launch::async;
  std::future<std::string> writing = std::async(when, model_text, std::cref(setup.model));
  Assessment assessment;
  const Score& score = assessment.score;
  try {
    const auto guard = training.keep_safe(end);
    assessment = assess(runner, setup.model, samples);
    writing.wait();
  } catch (const SystemError& error) {
    if (end.steps == 0) throw;
    record.summary.clear();
    files.save(writing.get(), record, config);
    throw SystemError(
        fmt::format("{} was written, but scoring it failed: {}", files.model_name(), error.what()));
  }
  if (!std::isfinite(score.loss)) {
    throw DivergedError(fmt::format(
        "training diverged by step {}, the last: the test loss is not finite; lower optimizer.learning_rate",
        end.steps));
  }
  record.summary.insert(record.summary.begin(), {{"device", runner.device().traits().name},
                                                 {"test_accuracy", score.accuracy},
                                                 {"test_loss", score.loss},
                                                 {"scored_on", name},
                                                 {"steps", end.steps},
                                                 {"whitening_seconds", setup.whitening_seconds},
                                                 {"train_seconds", end.seconds},
                                                 {"score_seconds", score.seconds},
                                                 {"model", files.model_name()}});
  if (score.rms_error) record.summary.emplace_back("test_rms_error", *score.rms_error);
  files.save(writing.get(), record, config);
  return assessment;
}

// The run may have been killed between its model and its report.
void add_missing_report(const Options& options, Runner& runner, const RunFiles& files,
                        const TrainingSetup& setup, const std::vector<fs::path>& inputs) {
  if (std::error_code ignored; options.report.empty() || fs::exists(options.report, ignored)) return;
  ReportFile report(options, files.model_name(), inputs);
  const Model model = load_model(files.model_name());
  const auto [samples, name] = scored_set(setup);
  report.write(model, samples, assess(runner, model, samples), name, runner.device().traits().name);
}

// Has options of its own, since a checkpoint may add to them.
ExitStatus train(Options options) {
  set_quiet(own_place().rank > 0);
  Ranks ranks = Ranks::join();
  Start start = load_start(options.input, options.overrides);
  if (!options.init.empty()) add_pretrained(start, options.init);
  const fs::path data_path = find_data(options, start);
  const std::unique_ptr<Dataset> dataset = open_dataset(data_path, with_user(read_options(start), options));
  std::vector<fs::path> inputs = dataset->files();
  inputs.insert(inputs.end(), {options.input, options.init});
  std::optional<RunFiles> files;
  if (ranks.leads()) files.emplace(options, inputs);
  // With --resume, a report that is there may be that of this run, finished before.
  std::optional<ReportFile> report;
  if (files && !options.resume) report.emplace(options, files->model_name(), inputs);

  Runner runner(options);
  Config config = start.config;
  const bool continues = start.model.has_value();
  const bool from_original = continues && start.model->from_original;
  const auto check_large = [&](const TrainingSetup& large) {
    const RunSchedule planned = make_schedule(options, config, large.train.count);
    check_fits(runner.device(), large.model.network.graph, training_settings(runner, large.model, planned),
               large.train, options.compile);
  };
  TrainingSetup setup = set_up_training(std::move(start), *dataset, data_path.string(), check_large);
  config.data.path = data_path.string();
  config.data.normalize = setup.model.normalization;
  const RunSchedule schedule = make_schedule(options, config, setup.train.count);
  RunRecord record{.data = setup.data,
                   .run = identify(config, schedule.steps, setup, continues ? options.input : options.init)};
  record.data.path = data_path;
  if (!files) {
    follow(options, runner, ranks, setup, schedule, record.run);
    ranks.leave();
    return ExitStatus::Done;
  }
  if (const std::optional<Fields> summary = files->claim(record.run)) {
    dismiss_followers(ranks);
    note("note: this run has finished before, so nothing is trained");
    add_missing_report(options, runner, *files, setup, inputs);
    return print_summary(options, setup, *summary);
  }
  if (!report) report.emplace(options, files->model_name(), inputs);

  for (const std::string& line : setup.notes) note("note: " + printable(line));
  if (from_original) note_original(options, setup.model.normalization);
  Training training(options, runner, ranks, *files, config, setup, record);
  Assessment assessment;
  try {
    if (continues && !training.resumes()) print_first_score(options, runner, setup);
    const Progress end = training.run(schedule);
    if (setup.test.count > 0) setup.train = {};
    assessment = finish(runner, training, *files, config, setup, end, record);
  } catch (const DivergedError& error) {
    throw DivergedError(error.what() + training.what_is_kept());
  } catch (const SystemError& error) {
    throw SystemError(error.what() + training.what_is_kept());
  }
  const auto [samples, name] = scored_set(setup);
  report->write(setup.model, samples, assessment, name, runner.device().traits().name);
  return print_summary(options, setup, record.summary);
}

}  // namespace

ExitStatus run_train(const Options& options) {
  return train(options);
}

}  // namespace clcnn
