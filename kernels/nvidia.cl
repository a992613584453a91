// Instructions of NVIDIA GPUs from compute capability 8.0 on, which OpenCL C reaches only as inline PTX.

INLINE uint local_address(local const void* pointer) {
  return (uint)(size_t)pointer;
}

// Starts copying 16 bytes, or zeroes if they do not exist. What will be read again passes through L1.
#define COPY_ASYNC(cache)                                                           \
  asm volatile("{ .reg .pred absent; setp.eq.u32 absent, %2, 0; cp.async." cache    \
               ".shared.global [%0], [%1], 16, absent; }" ::"r"(local_address(to)), \
               "l"(from), "r"((uint)exists)                                         \
               : "memory")
INLINE void copy_async(local void* to, global const void* from, bool exists, bool reread) {
  if (reread) {
    COPY_ASYNC("ca");
  } else {
    COPY_ASYNC("cg");
  }
}

INLINE void commit_copies(void) {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits until at most `pending` committed batches of copies are unfinished.
#define WAIT_FOR_COPIES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

// The value of the warp's first thread, which the compiler then knows all its threads to share.
INLINE uint warp_wide(uint value) {
  asm("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value));
  return value;
}

// Reads of what does not change during the launch. The driver's last pass knows nothing of `restrict`, and
// lets only these overtake a store.
#define READ_FIXED(word, pointer, qualifier)                             \
  asm qualifier("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"            \
                : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w) \
                : "l"(pointer))

INLINE uint4 fixed_word(global const void* pointer) {
  uint4 word;
  READ_FIXED(word, pointer, volatile);
  return word;
}

// The compiler may move this one out of loops, and out of conditions too, so its address must always be
// valid.
INLINE uint4 movable_word(global const void* pointer) {
  uint4 word;
  READ_FIXED(word, pointer, );
  return word;
}

#if WIDTH == 4
#define REALS_OF(word, pointer) as_float4(word(pointer))
#else
#define REALS_OF(word, pointer) as_float8((uint8)(word(pointer), word((pointer) + 4)))
#endif
#define read_fixed_bf16(space, pointer) unpack_bf16(fixed_word(pointer))
#define read_fixed_real(space, pointer) REALS_OF(fixed_word, pointer)
#define read_fixed_channels(pointer, c, channels) \
  REALS_OF(movable_word, (pointer) + min((uint)(c), (uint)(channels) - WIDTH))
