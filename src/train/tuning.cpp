#include "train/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <sstream>

#include "data/points.h"
#include "device/program_cache.h"
#include "support/error.h"
#include "train/executable.h"
#include "train/probes.h"

namespace clcnn {
namespace {

using Choices = std::map<std::string, int>;

// Each round compiles the whole step once.
constexpr int kMostRounds = 8;
constexpr double kSecondsPerRound = 0.2;
// A candidate must beat the rule's choice by more than the clock's noise.
constexpr double kWorthwhile = 0.97;
// How the names of two kinds of decision end. The third kind is tiles.
constexpr std::string_view kAlgorithm = " algorithm";
constexpr std::string_view kZeroes = " zeroes";

struct Trial {
  Weights weights;                // after one step
  std::vector<KernelTime> times;  // of one step
};

std::string_view kind_of(std::string_view decision) {
  return decision.ends_with(kAlgorithm) ? kAlgorithm : decision.ends_with(kZeroes) ? kZeroes : "";
}

// The time of the launches that a decision affects: its pass's, or for an algorithm all its layer's.
double seconds_for(const Trial& trial, std::string_view decision) {
  const std::string_view kind = kind_of(decision);
  const std::string subject(decision.substr(0, decision.size() - kind.size()));
  double total = 0;
  for (const KernelTime& time : trial.times) {
    const bool affected = kind == kAlgorithm ? (time.label + " ").starts_with(subject + " ")
                                             : time.label == subject || time.label == subject + " marks";
    if (decision.empty() || affected) total += time.seconds;
  }
  return total;
}

class Tuner {
 public:
  Tuner(Device& device, const TuningJob& job, const CompileOptions& options,
        std::function<void(const std::string&)> note)
      : device_(device), job_(job), options_(options), note_(std::move(note)) {}

  [[nodiscard]] Plan plan(const Choices& choices) const {
    const std::optional<Samples> listed = listed_for(job_.settings, job_.samples);
    return make_plan({job_.graph, job_.settings, format_of(listed ? *listed : job_.samples), true},
                     device_.traits(), abilities_of(device_, options_), with(choices, false));
  }

  Choices tune() {
    const Trial by_rule = run({}, false);
    expected_ = by_rule.weights;
    // Each kind decides which tasks there are for the next.
    const Choices best = improve(improve(improve({}, kAlgorithm), kZeroes), "");
    const Trial chosen = run(best, false);
    const double before = seconds_for(by_rule, "");
    const double after = agrees(chosen) ? std::min(before, seconds_for(chosen, "")) : before;
    note_(fmt::format("tuning: a step's kernels take {:.1f} us, and took {:.1f}", 1e6 * after, 1e6 * before));
    return after < before ? best : Choices{};
  }

 private:
  [[nodiscard]] CompileOptions with(const Choices& choices, bool separate) const {
    CompileOptions options = options_;
    options.choices = choices;
    options.separate = separate;
    return options;
  }

  [[nodiscard]] Trial run(const Choices& choices, bool separate) const {
    TrainingEngine engine(device_, job_.graph, job_.settings, job_.weights, job_.samples, 1,
                          with(choices, separate));
    std::vector<std::uint32_t> order(job_.settings.batch_size);
    std::ranges::iota(order, 0);
    engine.set_order(std::move(order));
    engine.step(0, 0, job_.settings.batch_size, 1);
    Trial trial{engine.weights(), engine.profile()};
    // Each kernel's best time counts, since disturbances only ever add to it.
    std::vector<KernelTime> before = trial.times;
    for (int step = 1; step < 3 || (step < 200 && step * seconds_for(trial, "") < kSecondsPerRound); ++step) {
      engine.step(step, 0, job_.settings.batch_size, 0);
      const std::vector<KernelTime> after = engine.profile();
      for (std::size_t i = 0; i < after.size(); ++i) {
        trial.times[i].seconds = std::min(trial.times[i].seconds, after[i].seconds - before[i].seconds);
      }
      before = after;
    }
    return trial;
  }

  // Whether the step moved the weights as the rule's choice did, but for rounding. NaN never does.
  [[nodiscard]] bool agrees(const Trial& trial) const {
    const double tolerance = job_.settings.precision == Precision::Bf16 ? 0.2 : 0.05;
    double error = 0;
    double moved = 0;
    for (std::size_t id = 0; id < expected_.size(); ++id) {
      for (std::size_t i = 0; i < expected_[id].size(); ++i) {
        error += std::pow(trial.weights[id][i] - expected_[id][i], 2);
        moved += std::pow(job_.weights[id][i] - expected_[id][i], 2);
      }
    }
    return error <= tolerance * tolerance * moved;
  }

  // Round r gives every decision of one kind its r-th candidate, with a launch for each task.
  Choices improve(Choices best, std::string_view kind) {
    std::vector<Decision> decisions = plan(best).decisions;
    std::erase_if(decisions, [&](const Decision& decision) { return kind_of(decision.name) != kind; });
    std::map<std::string, double> fastest;
    const Choices settled = best;
    for (int rank = 0; rank < kMostRounds; ++rank) {
      std::erase_if(decisions,
                    [&](const Decision& decision) { return std::ssize(decision.candidates) <= rank; });
      if (decisions.empty()) break;
      note_(fmt::format("tuning: candidate {} for {} {}", rank + 1, decisions.size(),
                        kind == kAlgorithm ? "algorithms" : "tiles"));
      Choices choices = settled;
      for (const Decision& decision : decisions) choices[decision.name] = rank;
      const std::optional<Trial> trial = attempt(choices);
      for (const Decision& decision : decisions) {
        const double seconds =
            trial ? seconds_for(*trial, decision.name) : std::numeric_limits<double>::infinity();
        if (rank > 0 && seconds >= fastest[decision.name]) continue;
        fastest[decision.name] = rank == 0 ? kWorthwhile * seconds : seconds;
        if (rank > 0) best[decision.name] = rank;
      }
    }
    return best;
  }

  // Nothing if the device cannot run these candidates, or if their result differs.
  [[nodiscard]] std::optional<Trial> attempt(const Choices& choices) const {
    try {
      Trial trial = run(choices, true);
      if (agrees(trial)) return trial;
      note_("tuning: these candidates give another result, and are dropped");
    } catch (const SystemError& error) {
      note_(fmt::format("tuning: these candidates are dropped: {}", error.what()));
    }
    return std::nullopt;
  }

  Device& device_;
  const TuningJob& job_;
  const CompileOptions& options_;
  std::function<void(const std::string&)> note_;
  Weights expected_;
};

// A line for each: the candidate, a space and the decision.
std::string choices_text(const Choices& choices) {
  std::string text;
  for (const auto& [name, rank] : choices) text += fmt::format("{} {}\n", rank, name);
  return text;
}

Choices parse_choices(const std::string& text) {
  Choices choices;
  std::istringstream lines(text);
  int rank = 0;
  for (std::string name; lines >> rank && std::getline(lines.ignore(), name);) choices[name] = rank;
  return choices;
}

}  // namespace

CompileOptions tuned(const std::string& device_choice, const TuningJob& job, CompileOptions options,
                     const std::function<void(const std::string&)>& note) {
  Device device(device_choice, true);
  Tuner tuner(device, job, options, note);
  const Plan plan = tuner.plan({});
  std::string candidates;
  for (const Decision& decision : plan.decisions) {
    candidates += decision.name;
    for (const std::string& candidate : decision.candidates) candidates += candidate;
  }
  const std::string key =
      ProgramCache::key({plan.source(), candidates, device.traits().name, device.driver()});
  const ProgramCache cache(cache_folder().empty() ? cache_folder() : cache_folder() / "tuning");
  if (const std::optional<std::string> known = cache.load(key)) {
    options.choices = parse_choices(*known);
  } else {
    options.choices = tuner.tune();
    cache.store(key, choices_text(options.choices));
  }
  return options;
}

}  // namespace clcnn
