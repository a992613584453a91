// Instructions that only Hopper has. The driver's compiler refuses them, so they stand behind a marked
// comment that the host removes from the compiled PTX.

#define HOPPER "//hopper "
// The host removes this too. Until then the rest of the kernel is dead code, which the driver's first,
// useless pass to machine code drops at once.
#define LEAVE_UNLESS_PATCHED asm volatile("exit; //unpatched")

// Before the first use of a map that tensor_map.cl wrote.
INLINE void acquire_map(global const byte* map) {
  asm volatile(HOPPER "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

// An arrival is a barrier in local memory that opens once per round, when so many copies have said what bytes
// to expect, and those are there.
INLINE void start_arrivals(local ulong* arrival, uint copies) {
  asm volatile(HOPPER "mbarrier.init.shared::cta.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(
                   local_address(arrival)),
               "r"(copies)
               : "memory");
}

INLINE void expect_bytes(uint arrival, uint bytes) {
  asm volatile(HOPPER "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrival), "r"(bytes)
               : "memory");
}

INLINE void await_arrival(local ulong* arrival, uint round) {
  asm volatile(HOPPER
               "{ .reg .pred open; again: mbarrier.try_wait.parity.shared::cta.b64 open, [%0], %1; @!open "
               "bra again; }" ::"r"(local_address(arrival)),
               "r"(round)
               : "memory");
}

INLINE void copy_box(uint to, global const byte* map, int4 at, uint arrival) {
  asm volatile(HOPPER
               "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
               "%3, %4, %5}], [%6];" ::"r"(to),
               "l"(map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), "r"(arrival)
               : "memory");
}
