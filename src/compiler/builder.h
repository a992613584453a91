#pragma once

// Collects tasks, and fuses element-wise work into the loads and stores of its neighbours.

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/plan.h"
#include "compiler/tasks.h"

namespace clcnn {

// Partial sums, `stride` elements apart, that a reader adds up.
struct Parts {
  BufferId buffer = kNone;
  int count = 0;
  std::int64_t stride = 0;
};

// Provides room for `count` parts, or that many per block if they come from a fused task.
using PartsSink = std::function<Parts(int count, bool fused)>;

class Builder {
 public:
  // While it lives, tensors have `samples` samples in place of the batch's, and no task is fused.
  class Batch {
   public:
    Batch(Builder& builder, int samples);
    ~Batch() { builder_.list_.target = outer_; }
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;

   private:
    Builder& builder_;
    Target outer_;
  };

  Builder(const Target& target, CompileOptions options);

  [[nodiscard]] const Target& target() const { return list_.target; }
  [[nodiscard]] const Value& value(ValueId id) const { return list_.values[id]; }
  [[nodiscard]] Buffer& buffer(BufferId id) { return list_.buffers[id]; }
  [[nodiscard]] int pitch(int channels) const;
  [[nodiscard]] Format tensor_format() const;
  // The rows of a tensor that one run of a task covers.
  [[nodiscard]] std::int64_t rows(const Shape& shape, bool fused) const;

  // Names the tasks that follow.
  void set_label(std::string label) { label_ = std::move(label); }
  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] const CompileOptions& options() const { return options_; }
  // Which of the candidates, given best first by the cost rule, to use for the task whose own label is
  // `what`.
  std::size_t choose(const std::string& what, std::vector<std::string> candidates);

  BufferId add_buffer(Buffer buffer);
  BufferId add_indices(std::span<const std::uint32_t> constants);
  BufferId tensor_buffer(const Shape& shape, int pitch, Format format);
  // Room for parts of `size` numbers each that lasts only until they are read.
  PartsSink temporary_parts(std::int64_t size);

  ValueId stored_value(const Shape& shape, int pitch, BufferId buffer, BufferId used_rows = kNone);
  ValueId channel_value(BufferId buffer);
  // The first operand gives the shape. The text may also use `k`, `row` and `c`.
  ValueId formula(std::string text, std::vector<ValueId> operands);
  ValueId gather(const Shape& shape, Instance instance);

  // The tasks added from now on follow all those added so far.
  void begin_stage() {
    new_stage_ = true;
    maps_over_.clear();
  }
  // The tasks added from now on share the device with others: see Target.
  void set_share(int units, int group_size) {
    list_.target.units = units;
    list_.target.shared_group_size = group_size;
  }
  TaskId add(Task task);
  // Adds a task that hands a tensor to its store hook.
  ValueId add_producer(Task task, const Shape& shape, int parts);

  // Has the value computed once: by the task that produces its last ingredient if possible, else by a new
  // one.
  ValueId pin(ValueId id);
  // Pins the value if that needs no new task, or if it is too dear to compute at every read.
  ValueId pin_if_worthwhile(ValueId id);
  BufferId stored(ValueId id) { return stored(id, tensor_format()); }
  BufferId stored(ValueId id, Format format);
  // Sums each value over all rows and samples: [part][value][channel].
  Parts sum_rows(const std::vector<ValueId>& values, const PartsSink& sink);

  // Gives a buffer to each value that is read from memory, and notes what each task touches.
  TaskList finish();
  [[nodiscard]] const std::vector<Decision>& decisions() const { return decisions_; }

 private:
  struct Ingredients;

  [[nodiscard]] std::string task_label(const std::string& detail) const;
  ValueId add_value(Value value);
  void collect(ValueId id, bool in_place, Ingredients& found) const;
  [[nodiscard]] Ingredients ingredients(const std::vector<ValueId>& values) const;
  TaskId add_map(ValueId over, std::string label);
  [[nodiscard]] bool takes_sums(const Task& task, std::size_t count) const;
  void attach(ValueId id, TaskId task);
  void note_writes(const Instance& instance, TaskId task);
  void allocate(ValueId id, Format format);
  void resolve(const Instance& instance, TaskId task, std::vector<bool>& seen);
  void resolve(ValueId id, TaskId task, std::vector<bool>& seen);

  TaskList list_;
  std::map<ValueId, TaskId> maps_over_;  // the last map that reads each tensor in place
  std::string label_;
  bool new_stage_ = false;
  CompileOptions options_;
  std::vector<Decision> decisions_;
};

}  // namespace clcnn
