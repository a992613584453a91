// Lets one launch run kernels that depend on each other. Each link of such a chain has its own groups, which
// wait until those of the link before have all counted themselves done. NVIDIA's GPUs start groups in the
// order of their numbers, so a waiting group never keeps one that it waits for from running.
//
// A counter is never reset: after a launch's n-th turn it holds n times its link's groups.

INLINE void await_link(global const uint* counter, uint wanted) {
  if (get_local_id(0) == 0) {
    uint count;
#pragma unroll 1
    for (uint polls = 1;; ++polls) {
      asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
      if (count == wanted) break;
      // After minutes, an error is better than a hang.
      if (polls == 1u << 29) asm volatile("trap;");
    }
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
#ifdef HOPPER
  // The copy engine must see what the link has written too.
  asm volatile(HOPPER "fence.proxy.async.global;" ::: "memory");
#endif
}

INLINE void finish_link(global uint* counter) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

// A link may need fewer threads than its launch has. Barriers do not wait for warps that have left.
INLINE void keep_threads(uint threads) {
  if (get_local_id(0) >= threads) asm volatile("exit;");
}
