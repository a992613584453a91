// Types and memory access for every template.
//
// A tensor is rows of channels: [block][position][channel][LANES], where a block is LANES samples and a
// row is one position of one block. A `vec` holds WIDTH numbers: one channel of a block's samples, or,
// when LANES is 1, WIDTH channels of one sample. Channels that pad a row to whole vecs hold zero.
//
// The generator defines FN(name), which makes a name unique to one use of a template, and for each
// buffer X the pointer X, its address space X_SPACE and its element type X_FORMAT.

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define INLINE static inline __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(unroll times)
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#define INTEGER long
#define R(literal) literal
#else
#define REAL float
#define INTEGER int
#define R(literal) literal##f
#endif

#define VEC_CHANNELS (WIDTH / LANES)

typedef REAL real;
typedef PASTE(REAL, WIDTH) vec;
typedef PASTE(uchar, WIDTH) byte_vec;
typedef PASTE(int, WIDTH) int_vec;
typedef uchar byte;
typedef ushort bf16;

typedef union {
  vec all;
  real at[WIDTH];
} Lanes;

// What changes from one launch to the next. Where ranks share a batch, this one's part is "the batch".
typedef struct {
  real rate_factor;
  real first_correction;  // Adam's bias corrections
  real second_correction;
  real unused;
  uint first;  // where the batch starts in the order of samples
  uint count;  // its samples; the slots after them are computed, but count for nothing
  uint index;
  uint seed;
  uint whole_count;    // the samples of all ranks
  uint slots_before;   // those of earlier ranks
  uint is_streamed;    // if so, the device has only a window of the samples, in their order,
  uint window_offset;  // and the batch starts here
} Step;

// Coordinates in a tensor, or offsets from them.
typedef struct {
  int block;
  int at[4];
  global const int* rules;  // in a sparse tensor, only this: the row's entries in a rule book
} Place;

// One position in a window: its index among the weights (-1 if it does not exist) and its offset.
typedef struct {
  int index;
  int shift[4];
} Tap;

// The place in the batch of a row's first sample. In a fused kernel, rows count from the group's block.
#define SLOT(k, row, positions) (((k)->block + (int)((uint)(row) / (positions))) * LANES)

#define read_real(space, pointer) (*(space const vec*)(pointer))
#define write_real(space, pointer, value) (*(space vec*)(pointer) = (value))
#define widen_real(value) (value)
#define narrow_real(value) (value)

#define read_byte(space, pointer) PASTE(convert_, PASTE(REAL, WIDTH))(*(space const byte_vec*)(pointer))
#define write_byte(space, pointer, value) \
  (*(space byte_vec*)(pointer) = PASTE(convert_uchar, WIDTH)(PASTE(convert_int, WIDTH)(value)))
#define widen_byte(value) ((real)(value))

#define READ(X, index) PASTE(read_, X##_FORMAT)(X##_SPACE, X + (index))
#define WRITE(X, index, value) PASTE(write_, X##_FORMAT)(X##_SPACE, X + (index), value)
// Zero unless `wanted`. It reads either way, since a GPU would not overlap loads that stand behind branches.
#define READ_IF(wanted, X, index) \
  or_zero(wanted, PASTE(read_, X##_FORMAT)(X##_SPACE, X + ((wanted) ? (index) : 0)))
#define READ_ONE(X, index) PASTE(widen_, X##_FORMAT)(X[index])
#define WRITE_ONE(X, index, value) (X[index] = PASTE(narrow_, X##_FORMAT)(value))

// A vec of numbers that the samples share, such as biases.
#if LANES > 1
#define read_channels(space, pointer) ((vec)(*(pointer)))
#else
#define read_channels(space, pointer) read_real(space, pointer)
#endif

INLINE vec or_zero(bool wanted, vec value) {
  return wanted ? value : (vec)0;
}

INLINE real lane_of(vec value, int lane) {
  Lanes lanes;
  lanes.all = value;
  return lanes.at[lane];
}

INLINE vec lane_numbers(void) {
  Lanes lanes;
#pragma unroll
  for (int lane = 0; lane < WIDTH; ++lane) lanes.at[lane] = lane;
  return lanes.all;
}

// Zeroes all but the first `count` lanes.
INLINE vec keep_first(vec value, int count) {
  return lane_numbers() < (vec)count ? value : (vec)0;
}

// Zeroes the samples from `slot` on that lie past the batch's end.
INLINE vec keep_samples(vec value, Step step, int slot) {
#if LANES > 1
  return keep_first(value, (int)step.count - slot);
#else
  return slot < (int)step.count ? value : (vec)0;
#endif
}

// One step of a maximum that notes which tap holds it. The first of equals wins, and NaN stays.
INLINE void keep_larger(vec* largest, vec* winner, vec x, int tap) {
  *winner = x > *largest ? (vec)tap : *winner;
#if NVIDIA && !DOUBLE
  Lanes lanes;
#pragma unroll
  for (int lane = 0; lane < WIDTH; ++lane)
    asm("max.NaN.f32 %0, %1, %2;"
        : "=f"(lanes.at[lane])
        : "f"(lane_of(x, lane)), "f"(lane_of(*largest, lane)));
  *largest = lanes.all;
#else
  *largest = x > *largest || x != x ? x : *largest;
#endif
}

#define FOLDED(value) ((value).lo + (value).hi)

INLINE real sum_of_lanes(vec value) {
#if WIDTH == 16
  const PASTE(REAL, 2) pair = FOLDED(FOLDED(FOLDED(value)));
#elif WIDTH == 8
  const PASTE(REAL, 2) pair = FOLDED(FOLDED(value));
#elif WIDTH == 4
  const PASTE(REAL, 2) pair = FOLDED(value);
#else
  const vec pair = value;
#endif
  return pair.s0 + pair.s1;
}

// Exchanges the lanes that are `span` apart.
INLINE vec swap_lanes(vec v, int span) {
#if WIDTH == 16
  return span == 1   ? v.s1032547698badcfe
         : span == 2 ? v.s23016745ab89efcd
         : span == 4 ? v.s45670123cdef89ab
                     : v.s89abcdef01234567;
#elif WIDTH == 8
  return span == 1 ? v.s10325476 : span == 2 ? v.s23016745 : v.s45670123;
#elif WIDTH == 4
  return span == 1 ? v.s1032 : v.s2301;
#else
  return v.s10;
#endif
}

// Transposes WIDTH vecs by exchanging ever smaller corners. A CPU's compiler would take code that moves
// single lanes at its word.
INLINE void transpose(vec* square) {
#pragma unroll
  for (int span = WIDTH / 2; span > 0; span /= 2) {
    const vec numbers = lane_numbers(), partners = swap_lanes(numbers, span);
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      if (i & span) continue;
      const vec upper = square[i], lower = square[i + span];
      square[i] = numbers < partners ? upper : swap_lanes(lower, span);
      square[i + span] = numbers < partners ? swap_lanes(upper, span) : lower;
    }
  }
}
