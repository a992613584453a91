#include "compiler/window.h"

#include <algorithm>

#include "compiler/geometry.h"
#include "compiler/lowering.h"
#include "compiler/map.h"
#include "compiler/regions.h"
#include "compiler/sparse/sparse_step.h"

namespace clcnn {
namespace {

// Small windows unroll whole.
int tap_unroll(int taps) {
  return std::min(taps, 16);
}

// Whether the gradient is better written out window by window than gathered wherever it is read: the
// windows are small and tile a contraction's result, whose gradient must be stored anyway.
bool scatters(const StepLowering& lowering, const Op& op, const Window& window) {
  TensorId source = op.inputs.front();
  const Shape& input = lowering.op(source).shape;
  int taps = 1;
  for (std::size_t a = 0; a < window.window.size(); ++a) {
    const Axis& axis = window.window[a];
    if (axis.stride != axis.size || axis.padding != 0 || op.shape.sizes[a] * axis.size != input.sizes[a])
      return false;
    taps *= axis.size;
  }
  while (std::holds_alternative<Activation>(lowering.op(source).kind))
    source = lowering.op(source).inputs.front();
  return tap_unroll(taps) == taps && std::holds_alternative<Contraction>(lowering.op(source).kind);
}

// A large window has too few outputs to occupy a GPU, and too many taps for one thread.
bool goes_line_by_line(const Target& target, const Window& window) {
  const std::vector<Axis>& axes = window.window;
  return target.schedule == CompileOptions::Schedule::Tiled && axes.size() == 2 &&
         std::min(axes[0].size, axes[1].size) > 4;
}

Instance window_instance(const Builder& builder, const Geometry& walk, const char* file, ValueId loaded,
                         bool maximum) {
  Instance instance{.loaded = loaded};
  walk.define(instance);
  instance.files.emplace_back(file);
  instance.define("MAXIMUM", maximum)
      .define("PITCH", builder.pitch(builder.value(loaded).shape.channels))
      .define("TAP_UNROLL", tap_unroll(walk.reached_taps()));
  return instance;
}

// The means along the lines, and then theirs. The gradient needs no such detour.
Windowed mean_by_lines(Builder& builder, const std::vector<Axis>& window, ValueId x, const Shape& output) {
  const Shape input = builder.value(x).shape;
  const Shape between{input.channels, {input.sizes[0], output.sizes[1]}};
  x = add_window(builder, {{Axis{}, window[1]}, input.sizes, between.sizes}, x, between, false, false).value;
  x = add_window(builder, {{window[0], Axis{}}, between.sizes, output.sizes}, x, output, false, false).value;
  const Geometry back = Geometry(window, input.sizes, output.sizes).transposed();
  return {x, [&builder, back, input](ValueId gradient) {
            return builder.gather(input,
                                  window_instance(builder, back, "window_gradient.cl", gradient, false));
          }};
}

}  // namespace

BufferId add_winners(Builder& builder, const Shape& output, int taps) {
  return builder.tensor_buffer(output, builder.pitch(output.channels),
                               taps <= 256 ? Format::Byte : Format::Real);
}

ValueId scatter_gradient(Builder& builder, const Geometry& geometry, const Shape& input, ValueId gradient,
                         BufferId winners) {
  const Shape output = builder.value(gradient).shape;
  Instance instance = window_instance(builder, geometry, "window_scatter.cl", gradient, winners != kNone);
  if (winners != kNone) instance.reads("WINNERS", winners);
  // A map over the window's outputs calls the instance.
  Task task = map_task(builder.target(), output, "");
  task.heavy = is_heavy_pass(builder.target(), input);
  task.is_map = false;
  task.instance = instance.append(task.instance);
  return builder.add_producer(std::move(task), input, 1);
}

Windowed add_window(Builder& builder, const Geometry& geometry, ValueId x, const Shape& output, bool maximum,
                    bool for_gradient, bool scattering, BufferId signs) {
  const Shape input = builder.value(x).shape;
  const bool keep_winners = maximum && for_gradient;
  const BufferId winners = keep_winners ? add_winners(builder, output, geometry.taps()) : kNone;
  Instance forward = window_instance(builder, geometry, "window.cl", x, maximum);
  forward.define("KEEP_WINNERS", keep_winners);
  if (keep_winners) forward.writes("WINNERS", winners);
  if (signs != kNone) forward.reads("SIGNS", signs);
  const ValueId result = builder.pin(builder.gather(output, std::move(forward)));

  return {result, [=, &builder](ValueId gradient) {
            if (scattering) return scatter_gradient(builder, geometry, input, gradient, winners);
            Instance backward =
                window_instance(builder, geometry.transposed(), "window_gradient.cl", gradient, maximum);
            if (maximum) backward.reads("WINNERS", winners);
            if (const std::optional<RuleBook>& book = geometry.rule_book()) {
              backward.loaded = builder.pin(gradient);
              backward.reads("BACKGROUND", background_gradient(builder, *book, *backward.loaded, winners))
                  .define("BACKGROUNDS", book->backgrounds);
            }
            return builder.gather(input, std::move(backward));
          }};
}

Lowered lower(StepLowering& lowering, TensorId id, const Window& window) {
  const Op& op = lowering.op(id);
  const TensorId input = op.inputs.front();
  const bool maximum = window.kind == Window::Kind::Max;
  std::optional<Geometry> book;
  if (SparseStep* const sparse = lowering.sparse()) {
    if (const std::optional<Windowed> global = sparse->global_window(id, maximum))
      return unary(lowering, id, global->value, global->input_gradient);
    book = sparse->rule_book(id, Reader::Window);
  }
  if (window.regions && !book) return lower_fractional(lowering, id, window);
  // The op before may have pooled its own result.
  if (!book && lowering.builder().value(lowering.value(input)).shape != lowering.op(input).shape)
    return unary(lowering, id, lowering.value(input), std::identity{});
  if (!book && !maximum && goes_line_by_line(lowering.builder().target(), window)) {
    const Windowed mean = mean_by_lines(lowering.builder(), window.window, lowering.value(input), op.shape);
    return unary(lowering, id, mean.value, mean.input_gradient);
  }
  const Windowed result =
      add_window(lowering.builder(),
                 book.value_or(Geometry(window.window, lowering.op(input).shape.sizes, op.shape.sizes)),
                 lowering.value(input), lowering.stored_shape(id), maximum, lowering.wants_gradient(input),
                 !book && scatters(lowering, op, window));
  return unary(lowering, id, result.value, result.input_gradient);
}

}  // namespace clcnn
