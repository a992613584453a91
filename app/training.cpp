#include "training.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "output.h"
#include "progress.h"
#include "support/system.h"
#include "team.h"
#include "train/tuning.h"
#include "validation.h"

namespace clcnn {

Training::Training(Options& options, Runner& runner, Ranks& ranks, RunFiles& files, const Config& config,
                   TrainingSetup& setup, RunRecord& record)
    : options_(options),
      runner_(runner),
      ranks_(ranks),
      files_(files),
      config_(config),
      setup_(setup),
      record_(record),
      resumed_(files.take_checkpoint()),
      checkpointer_(files.checkpoint(), setup.model.network.graph,
                    {.run = record.run, .progress = resumed_ ? resumed_->progress : Progress()},
                    config.checkpoint_seconds) {}

Progress Training::run(const RunSchedule& schedule) {
  if (schedule.steps == 0 || (resumed_ && resumed_->trained)) dismiss_followers(ranks_);
  if (schedule.steps == 0) return {};
  Model& model = setup_.model;
  const bool as_before = resumed_ && adopt_kernel_options();
  const StepSettings settings = training_settings(runner_, model, schedule);
  model.step.precision = available_precision(runner_.device().traits(), model.step);
  if (resumed_) {
    note(fmt::format("resuming from {} after step {} of {}", files_.checkpoint().path().string(),
                     resumed_->progress.steps, schedule.steps));
    model.weights = in_graph_order(model.network.graph, std::move(resumed_->weights));
    record_.history = std::move(resumed_->history);
  }
  if (!resumed_ || !resumed_->trained) return take_steps(schedule, settings, as_before);
  Checkpoint& next = checkpointer_.next();
  next.device = resumed_->device;
  next.compile = resumed_->compile;
  record_.summary = resumed_->summary;
  return resumed_->progress;
}

Progress Training::take_steps(const RunSchedule& schedule, const StepSettings& settings, bool as_before) {
  Model& model = setup_.model;
  note(fmt::format("training on {} samples of {}: {} steps at a batch size of {}{}", setup_.train.count,
                   shape_text(setup_.train.shape), schedule.steps, schedule.batch_size,
                   settings.ranks > 1 ? fmt::format(", shared by {} ranks", settings.ranks) : ""));
  Checkpoint& next = checkpointer_.next();
  next.device = runner_.device().traits().name;
  next.compile = compile_options(settings, as_before);
  if (settings.ranks > 1) brief_followers(ranks_, starting_point());
  TrainingEngine engine(runner_.device(), model.network.graph, settings, model.weights, setup_.train,
                        schedule.seed, next.compile, ranks_);
  check_same_kernels(ranks_, engine, runner_.device());
  if (engine.streams()) note("note: the samples are streamed, since they do not fit in memory");
  next.kernels = engine.kernels_checksum();
  StepQueue queue = step_queue(engine);
  Validation validation(runner_, setup_, config_.selection);
  validation.attach(queue, engine);
  if (resumed_) restore(engine, validation);
  // The device has the weights now. They and what the compiler has freed would add to the run's peak.
  model.weights = Weights();
  return_free_memory();

  RunControl control{
      .start = resumed_ ? resumed_->progress : Progress(), .interrupts = stop_requested, .ranks = ranks_};
  control.checkpoint = [&]() -> RunControl::Save {
    if (!checkpointer_.due()) return nullptr;
    return [&, snapshot = engine.request_snapshot()](const Progress& at) { save(at, validation, snapshot); };
  };
  defer_signals();
  Progress end;
  {
    ProgressDisplay display(options_, schedule, has_classes(setup_.train));
    const auto report = [&](const Progress& progress) {
      display.show(progress);
      if (progress.epoch_ended) record_.history.push_back(epoch_fields(progress));
    };
    const auto watch = watch_followers();
    end = run_steps(queue, schedule, report, control);
  }
  if (end.interrupted) {
    save(end, validation, engine.request_snapshot());
    stop();
  }
  ranks_.leave();
  const std::vector<KernelTime> profile = engine.profile();
  model.weights = std::move(engine).final_weights();
  validation.choose(model, record_.summary);
  check_finite(model.weights, end.steps, schedule.steps);
  print_profile(options_, profile);
  return end;
}

Checkpoint Training::starting_point() {
  Checkpoint start = checkpointer_.next();
  start.weights = by_name(setup_.model.network.graph, setup_.model.weights);
  if (resumed_) start.optimizer = resumed_->optimizer;
  return start;
}

// When a rank dies, mpirun asks the others to stop and kills them a second later. This one then waits in
// vain.
std::unique_ptr<OnStopRequest> Training::watch_followers() const {
  if (ranks_.place().ranks == 1) return nullptr;
  const auto explain = [] {
    note(
        "clcnn: stopping once all ranks have finished their steps; if mpirun ends the job first, --resume "
        "continues from any checkpoint");
  };
  return std::make_unique<OnStopRequest>(explain, std::chrono::milliseconds(600));
}

// Returns whether the checkpoint's choices of kernel hold: they do not on another device, nor where the user
// now asks for other kernels.
bool Training::adopt_kernel_options() {
  if (resumed_->device != runner_.device().traits().name) return false;
  const CompileOptions& before = resumed_->compile;
  CompileOptions& now = options_.compile;
  if (now.schedule == CompileOptions::Schedule::Auto) now.schedule = before.schedule;
  now.portable |= before.portable;
  now.separate |= before.separate;
  now.wgmma = before.wgmma;
  return std::tie(now.schedule, now.portable, now.separate) ==
         std::tie(before.schedule, before.portable, before.separate);
}

CompileOptions Training::compile_options(const StepSettings& settings, bool as_before) {
  CompileOptions compile = options_.compile;
  if (as_before) {
    compile.choices = resumed_->compile.choices;
    compile.other_choices = resumed_->compile.other_choices;
  } else if (options_.tune) {
    const Model& model = setup_.model;
    StepSettings alone = settings;
    alone.batch_size = settings.share();
    alone.ranks = 1;
    compile =
        tuned(options_.device, {model.network.graph, alone, model.weights, setup_.train}, compile, note);
  }
  return compile;
}

void Training::restore(TrainingEngine& engine, Validation& validation) {
  const Model& model = setup_.model;
  Checkpoint& before = *resumed_;
  engine.restore({model.weights, std::move(before.optimizer)});
  if (before.best_epoch > 0) {
    validation.best().add(before.best_epoch, before.best_score,
                          config_.selection.keep_best
                              ? in_graph_order(model.network.graph, std::move(before.best_weights))
                              : Weights());
  }
  if (before.device != runner_.device().traits().name) {
    note(fmt::format("note: the checkpoint comes from {:?}, so the rounding differs from an unbroken run's",
                     before.device));
  } else if (before.kernels != engine.kernels_checksum()) {
    note(
        "note: the kernels, the driver or the number of ranks are not the checkpoint's, so the rounding may "
        "differ from an unbroken run's");
  }
}

// The history only grows, so little is copied while the device waits for more steps.
Checkpoint& Training::next_checkpoint(const Progress& progress) {
  Checkpoint& next = checkpointer_.next();
  next.progress = progress;
  next.history.insert(next.history.end(), record_.history.begin() + std::ssize(next.history),
                      record_.history.end());
  return next;
}

void Training::save(const Progress& progress, const Validation& validation,
                    std::function<Snapshot()> snapshot) {
  Checkpoint& next = next_checkpoint(progress);
  if (const BestEpoch& best = validation.best(); best.epoch() != next.best_epoch) {
    next.best_epoch = best.epoch();
    next.best_score = best.score();
    next.best_weights = by_name(setup_.model.network.graph, best.weights().value_or(Weights()));
  }
  checkpointer_.write(std::move(snapshot));
}

// If this checkpoint cannot be written, the run goes on to write its model.
std::unique_ptr<OnStopRequest> Training::keep_safe(const Progress& end) {
  if (end.steps == 0) return nullptr;
  checkpointer_.abandon();
  defer_signals();
  return std::make_unique<OnStopRequest>([this, end] {
    Checkpoint& last = next_checkpoint(end);
    last.trained = true;
    last.summary = record_.summary;
    last.best_weights.clear();
    checkpointer_.write([this] { return Snapshot{setup_.model.weights}; });
    stop();
  });
}

void Training::stop() {
  checkpointer_.wait();
  stop_as_requested("stopped by a signal" + what_is_kept() + ", from which --resume continues");
}

std::string Training::what_is_kept() {
  const std::int64_t steps = checkpointer_.saved_steps();
  return steps == 0 ? "" : fmt::format("; {} holds step {}", files_.checkpoint().path().string(), steps);
}

}  // namespace clcnn
