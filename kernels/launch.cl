// How a kernel hands a task's items to its threads.

// wgmma's swizzles repeat every 1024 bytes.
#define LOCAL_MEMORY(name, bytes) local uint4 name[(bytes) / 16] __attribute__((aligned(NVIDIA ? 1024 : 128)))

// Every thread takes every item from `first` to before `end`.
#define RUN_RANGE(run, first, end) \
  _Pragma("unroll 1") for (uint item = (first); item < (end); ++item) run(k, item)

// Each of `groups` groups of one thread takes an equal share.
#define RUN_SHARE(run, items, groups) \
  RUN_RANGE(run, get_group_id(0) * (items) / (groups), (uint)((get_group_id(0) + 1) * (items) / (groups)))

// The group's threads take turns, starting with `first_thread`. PoCL miscompiles a loop that they leave
// apart.
#define RUN_IN_GROUP(run, items, threads, first_thread)                                                    \
  _Pragma("unroll 1") for (uint turn = 0; turn < CEIL_DIV(items, threads); ++turn) {                       \
    const uint item = turn * (threads) + ((uint)get_local_id(0) + (threads) - (first_thread)) % (threads); \
    if (item < (items)) run(k, item);                                                                      \
  }

// Each thread of the task's groups takes one.
#define RUN_ITEM(run, items, group, threads)                 \
  if ((group) * (threads) + (uint)get_local_id(0) < (items)) \
  run(k, (group) * (threads) + (uint)get_local_id(0))
