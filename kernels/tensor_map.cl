// Describes the bf16 tensor X to Hopper's copy engine: four axes of EXTENT elements that are
// PITCH apart, which it copies in boxes of BOX elements, taking every STEP-th. A driver API would build
// this map on the host; OpenCL has none, so one warp builds it in local memory and publishes it as MAP.

#define SET(field, value)                                                                            \
  asm volatile(HOPPER "tensormap.replace.tile." field ".shared::cta.b1024.b32 [%0], %1;" ::"r"(map), \
               "n"(value)                                                                            \
               : "memory")
#define SET_AXIS(field, a, value)                                                                        \
  asm volatile(HOPPER "tensormap.replace.tile." field ".shared::cta.b1024.b32 [%0], %1, %2;" ::"r"(map), \
               "n"(a), "r"(value)                                                                        \
               : "memory")
#define SET_SIZES(a)                    \
  SET_AXIS("global_dim", a, EXTENT(a)); \
  SET_AXIS("box_dim", a, BOX(a));       \
  SET_AXIS("element_stride", a, STEP(a))
#define SET_BYTES(a)                                                                                         \
  asm volatile(HOPPER "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], %1, %2;" ::"r"(map), \
               "n"(a - 1), "l"(2 * (ulong)PITCH(a))                                                          \
               : "memory")

INLINE void FN(run)(Context k, uint group) {
  const uint thread = get_local_id(0), map = local_address(SCRATCH);
  if (thread < 32) ((local uint*)SCRATCH)[thread] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (thread == 0) {
    asm volatile(HOPPER "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;" ::"r"(map),
                 "l"(X)
                 : "memory");
    SET("rank", 3);      // one less than the axes
    SET("elemtype", 1);  // 16 bits
    SET("interleave_layout", 0);
    SET("swizzle_mode", BOX(0) == 64 ? 3 : 2);  // 128 or 64 bytes
    SET("fill_mode", 0);                        // zeroes outside the tensor
    SET_SIZES(0);
    SET_SIZES(1);
    SET_SIZES(2);
    SET_SIZES(3);
    SET_BYTES(1);
    SET_BYTES(2);
    SET_BYTES(3);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (thread < 32) {
    asm volatile(HOPPER
                 "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                 "[%0], [%1], 128;" ::"l"(MAP),
                 "r"(map)
                 : "memory");
  }
}
