#include "validation.h"

#include <fmt/core.h>

#include "output.h"

namespace clcnn {

Validation::Validation(Runner& runner, const TrainingSetup& setup, Selection selection)
    : runner_(runner), setup_(setup), best_(selection, !setup.validation.labels.empty()) {}

void Validation::attach(StepQueue& queue, TrainingEngine& engine) {
  const Samples& samples = setup_.validation;
  if (samples.count == 0) return;
  const Model& model = setup_.model;
  const Graph graph = scored_graph(model.network.graph, model.step.loss);
  inference_ = runner_.compile(graph, model.step, samples);
  queue.review_epoch = [this, &engine](Progress& progress) {
    Weights weights = engine.weights();
    inference_->set_weights(weights);
    progress.validation = inference_->judge().score();
    stopped_ = !best_.add(progress.epoch, *progress.validation, std::move(weights));
    return !stopped_;
  };
}

void Validation::choose(Model& model, Fields& summary) const {
  if (stopped_) {
    note(fmt::format("stopping early: the validation score has not improved since epoch {}", best_.epoch()));
  }
  if (!best_.weights()) return;
  model.weights = *best_.weights();
  summary.insert(summary.end(), {{"best_epoch", best_.epoch()},
                                 {"validation_loss", best_.score().loss},
                                 {"validation_accuracy", best_.score().accuracy}});
  note(fmt::format("keeping the model of epoch {}, the best on the validation set", best_.epoch()));
}

}  // namespace clcnn
