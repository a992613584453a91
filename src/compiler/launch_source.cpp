// The OpenCL kernel around a launch's links: its arguments, and the choice of each group's link.

#include <fmt/format.h>

#include <algorithm>

#include "compiler/source.h"
#include "support/text.h"

namespace clcnn {
namespace {

// Links that are alike share one call, and so one copy of their code.
struct Call {
  int threads = 0;
  std::vector<std::string> pointers;  // each an expression of `link`
  std::string cases;
};

class LaunchWriter {
 public:
  LaunchWriter(const TaskList& list, Chain chain, const Plan& plan, const std::map<BufferId, int>& places,
               Launch& launch)
      : list_(list), chain_(chain), plan_(plan), places_(places), launch_(launch) {}

  std::string write() {
    for (const KernelTasks& kernel : chain_) {
      launch_.group_size = std::max(launch_.group_size, kernel.group_size);
      local_bytes_ = std::max(local_bytes_, kernel.local_bytes);
      for (const TaskId id : kernel.tasks()) {
        for (const BufferId buffer : list_.tasks[id].written_buffers) changing_.insert(list_.root(buffer));
      }
    }
    for (std::size_t link = 0; link < chain_.size(); ++link) add_link(link);
    const std::string body =
        launch_.counters ? chained_calls(*launch_.counters) : "  " + call_text(0, "get_group_id(0)");
    std::string text;
    for (std::size_t i = 0; i < sources_.size(); ++i)
      text += replace_all(sources_[i], kLinkName, link_name(i));
    return text + opening() + body + "}\n";
  }

 private:
  static std::string link_name(std::size_t call) { return fmt::format("{}_{}", kKernelName, call); }

  // An address, from the kernel's arguments.
  std::string address(int place, std::optional<std::uint64_t> start = {}) {
    const std::optional<std::size_t>& offset = plan_.memories[place].offset;
    const std::size_t argument = number_in(launch_.memories, offset ? Launch::kArena : place);
    if (!offset && !start) return fmt::format("m{}", argument);
    launch_.offsets.push_back(offset.value_or(0) + start.value_or(0));
    return fmt::format("m{} + arguments.offsets[{}]", argument, launch_.offsets.size() - 1);
  }

  std::string address_of(BufferId id) {
    const Buffer& buffer = list_.buffers[id];
    if (buffer.parent == kNone) return address(places_.at(id));
    return address(places_.at(buffer.parent), buffer.offset * list_.element_bytes(buffer.format));
  }

  void add_link(std::size_t link) {
    const KernelTasks& kernel = chain_[link];
    LinkBuffers own_buffers{changing_};
    const std::size_t number = number_in(sources_, link_source(list_, kernel, own_buffers));
    const std::vector<BufferId>& buffers = own_buffers.used;
    if (number == calls_.size())
      calls_.push_back({kernel.group_size, std::vector<std::string>(buffers.size())});
    Call& call = calls_[number];
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      const std::string own = address_of(buffers[i]);
      call.pointers[i] =
          call.cases.empty() ? own : fmt::format("link == {} ? {} : {}", link, own, call.pointers[i]);
    }
    call.cases += fmt::format("case {}: ", link);
    if (link > 0) {
      choice_ += fmt::format("  if (group >= {0}) link = {1}, first = {0}, awaited = {2};\n", launch_.groups,
                             link, group_count(list_, chain_[link - 1]));
    }
    launch_.groups += group_count(list_, kernel);
  }

  [[nodiscard]] std::string call_text(std::size_t number, const char* group) const {
    std::string pointers;
    for (const std::string& pointer : calls_[number].pointers)
      pointers += fmt::format("(global void*)({}), ", pointer);
    return fmt::format("{}_body({}arguments.step, arguments.before, {}, {});\n", link_name(number), pointers,
                       local_bytes_ > 0 ? "(local byte*)shared" : "0", group);
  }

  std::string chained_calls(int counters) {
    constexpr std::size_t kSpacing = Launch::kCounterBytes / sizeof(std::uint32_t);
    std::string text =
        "  const uint group = get_group_id(0);\n  uint link = 0, first = 0, awaited = 0;\n" + choice_;
    text += fmt::format("  global uint* const counter = (global uint*)({}) + link * {};\n", address(counters),
                        kSpacing);
    text +=
        fmt::format("  if (link > 0) await_link(counter - {}, (uint)arguments.turn * awaited);\n", kSpacing);
    // A turn that only finishes the step before still counts every group.
    if (!chain_.front().late.empty()) text += "  if (link == 0 || arguments.step.whole_count > 0)\n";
    text += "  switch (link) {\n";
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const Call& call = calls_[i];
      text += fmt::format(
          "    {}{}{}      break;\n", call.cases,
          call.threads < launch_.group_size ? fmt::format("keep_threads({}); ", call.threads) : "",
          call_text(i, "group - first"));
    }
    return text + fmt::format("  }}\n  if (link < {}) finish_link(counter);\n", chain_.size() - 1);
  }

  std::string opening() {
    if (launch_.offsets.empty()) launch_.offsets.push_back(0);  // C has no empty arrays
    std::string memories;
    for (std::size_t i = 0; i < launch_.memories.size(); ++i)
      memories += fmt::format("global byte* m{}, ", i);
    std::string text =
        fmt::format("typedef struct {{\n  Step step, before;\n  ulong turn, offsets[{}];\n}} {}_arguments;\n",
                    launch_.offsets.size(), kKernelName);
    text += fmt::format(
        "kernel __attribute__((reqd_work_group_size({0}, 1, 1))) void {1}({2}{1}_arguments arguments) {{\n",
        launch_.group_size, kKernelName, memories);
    if (local_bytes_ > 0) text += fmt::format("  LOCAL_MEMORY(shared, {});\n", local_bytes_);
    if (list_.target.uses_hopper()) text += "  LEAVE_UNLESS_PATCHED;\n";
    if (list_.target.on_cpu()) text += "  if (arguments.step.whole_count == 0) return;\n";
    return text;
  }

  const TaskList& list_;
  Chain chain_;
  const Plan& plan_;
  const std::map<BufferId, int>& places_;
  Launch& launch_;
  std::size_t local_bytes_ = 0;
  std::set<BufferId> changing_;
  std::vector<std::string> sources_;
  std::vector<Call> calls_;
  std::string choice_;
};

}  // namespace

std::string launch_source(const TaskList& list, Chain chain, const Plan& plan,
                          const std::map<BufferId, int>& places, Launch& launch) {
  return LaunchWriter(list, chain, plan, places, launch).write();
}

}  // namespace clcnn
