#pragma once

// The compiler's middle form: tasks, which are uses of kernel templates, over values and buffers.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/exchange.h"
#include "compiler/target.h"
#include "device/fourier.h"

namespace clcnn {

using BufferId = int;
using ValueId = int;
using TaskId = int;
constexpr int kNone = -1;

enum class Format { Real, Bf16, Byte, Index };

struct Buffer {
  Format format = Format::Real;
  std::int64_t count = 0;
  std::int64_t per_block = 0;  // the elements of each block, if blocks lie one after another
  bool persistent = false;     // keeps its contents, at first `contents` or else zeroes, between steps
  bool uploaded = false;       // the host fills it, so it needs no zeroes
  BufferId parent = kNone;     // the buffer that this is a part of, from `offset` on
  std::int64_t offset = 0;
  std::vector<std::byte> contents;
  TaskId writer = kNone;
};

// A use of kernel templates: their constants, buffers and load hooks.
struct Instance {
  struct Binding {
    std::string name;
    BufferId buffer = kNone;
    bool written = false;
    bool address_only = false;  // neither read nor written
  };

  std::vector<std::string> files;
  std::vector<std::pair<std::string, std::string>> constants;
  std::vector<Binding> bindings;
  std::optional<ValueId> loaded;  // what FN(load) returns
  BufferId used_rows = kNone;     // if its rows are sparse, what counts those in use

  Instance& define(std::string name, std::int64_t value);
  Instance& define_text(std::string name, std::string text);
  Instance& define_real(std::string name, double value);
  // NAME(a) is the value for axis a.
  Instance& define_axes(const std::string& name, const std::vector<int>& values);
  Instance& reads(std::string name, BufferId buffer);
  Instance& writes(std::string name, BufferId buffer);
  Instance& updates(const std::string& name, BufferId buffer);  // after what an earlier task wrote
  // Takes on the templates, constants and buffers of another.
  Instance& append(const Instance& other);
  // Defines USED_ROWS, unless `counts` is kNone.
  Instance& limit_rows(BufferId counts);
};

// A tensor, or a vector with a number per channel. Formulas and gathers are computed wherever they are
// read, until they are pinned to a task; that task stores them if a later one reads them.
struct Value {
  enum class Kind {
    Stored,   // a task writes its buffer directly
    Channel,  // a number per channel, in its buffer
    Result,   // what a task hands to its store hook, perhaps in parts that its readers add up
    Formula,  // an expression of its operands, $0, $1..., at the same place
    Gather,   // a template's FN(value), which reads other places
  } kind = Kind::Stored;
  Shape shape;
  int pitch = 0;  // the channels with their padding
  int parts = 1;
  int samples = 0;  // of the batch that it was made in, with their padding
  std::string formula;
  std::vector<ValueId> operands;
  Instance gather;
  BufferId buffer = kNone;
  TaskId writer = kNone;
  BufferId used_rows = kNone;  // set if it is sparse: its rows then belong to the batch, not to blocks
};

struct Task {
  Instance instance;
  std::string label;
  bool fused = false;       // runs per block, inside a kernel that gives each group a block
  std::int64_t count = 0;   // calls of FN(run): per block if fused
  int threads = 0;          // if not 0, a group of this many threads makes each call together
  std::size_t scratch = 0;  // bytes of local memory, as SCRATCH
  int registers = 48;       // of a GPU's thread, roughly
  bool heavy = false;       // long enough to deserve a launch of its own
  bool any_stage = false;   // it depends on nothing that a step computes
  bool new_stage = false;   // it and all later tasks follow every earlier one
  // If set, the device's library does this to the one buffer, in place of a template. Such a task is heavy.
  std::optional<FourierTransform> transform;
  std::optional<Exchange> exchange;  // likewise, by the host

  // The store hook, if the template calls one.
  bool has_hook = false;
  int folded_positions = 1;  // the template sees this many positions as the channels of one row
  int sum_parts = 0;         // if not 0, the template can sum values over its rows, in this many parts
  std::size_t scratch_per_sum = 0;
  std::vector<ValueId> outputs;
  std::vector<ValueId> sums;
  int sum_sets = 0;  // each has a reader of its own

  bool is_map = false;  // it only calls its store hook, at every element
  // If a map gives the template this tensor, the template can call the map's hook itself, as FN(map_store).
  BufferId mappable = kNone;
  TaskId absorbed_map = kNone;
  bool is_absorbed = false;

  // Every buffer that the task touches, known once the program is complete.
  std::vector<BufferId> read_buffers;
  std::vector<BufferId> written_buffers;
  std::vector<BufferId> addressed_buffers;

  // Those that it reads or writes.
  [[nodiscard]] std::vector<BufferId> buffers() const {
    std::vector<BufferId> all = read_buffers;
    all.append_range(written_buffers);
    return all;
  }
};

struct TaskList {
  Target target;
  std::vector<Buffer> buffers;
  std::vector<Value> values;
  std::vector<Task> tasks;  // each after those that it depends on

  [[nodiscard]] std::size_t element_bytes(Format format) const;
  [[nodiscard]] BufferId root(BufferId buffer) const;
  // The task that writes the value, or kNone.
  [[nodiscard]] TaskId writer(ValueId value) const;
  // Whether `task` finds the value in memory, and need not compute it.
  [[nodiscard]] bool in_memory(ValueId value, TaskId task) const;
};

// Hands short maps to the tasks that read their results first, where those can run them.
void absorb_maps(TaskList& list);

// As OpenCL C of the plan's precision.
std::string real_literal(double value);

}  // namespace clcnn
