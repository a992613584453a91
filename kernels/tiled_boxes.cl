// tiled.cl's product with operands that Hopper's copy engine fetches, through the maps A_MAP and B_MAP.
//
// Rows come in boxes of BOX_DOWN by BOX_ACROSS by BOX_SAMPLES: a tile's in the forward pass and the input
// gradient, a step's in the weight gradient. A tap is a shifted box, and the engine fills what lies outside
// a tensor with zeroes. A tile skips the taps at which its whole box is padding.
//
// To read less from the second cache, a box may have HALO_ROWS more on each of its lines,
// and then serves the SHARED_TAPS of a line of the window, each of which starts a little further in.

#define DOWN(of) (AXES == 2 ? of(0) : 1)
#define BOXES_ACROSS CEIL_DIV(GRID_SIZE(LAST), BOX_ACROSS)
#define BOXES_DOWN CEIL_DIV(DOWN(GRID_SIZE), BOX_DOWN)
#define BOXES (BOXES_ACROSS * BOXES_DOWN * CEIL_DIV(SAMPLES, BOX_SAMPLES))
#define N_TILES CEIL_DIV(N, TILE_N)
#define A_PANEL (A_PANEL_WORDS * WIDTH)
#define B_PANEL (B_PANEL_WORDS * WIDTH)
// Each tap's channels are padded to whole panels.
#define TAP_PANELS CEIL_DIV(DEPTH, A_PANEL)
#define M_TILES (WEIGHT_GRADIENT ? CEIL_DIV(TAPS * TAP_PANELS * A_PANEL, TILE_M) : BOXES)
#define TILE_ACROSS BOX_SAMPLES
#define TILE_DOWN (BOX_SAMPLES * BOX_ACROSS)
#define A_WORDS ((TILE_M + BOX_DOWN * HALO_ROWS) * TILE_K / WIDTH)
#define B_WORDS (TILE_N * TILE_K / WIDTH)
// Where a step's operands lie, and what tells of their arrival.
#define A_STAGES_AT ((local WORD*)SCRATCH + STAGES * B_WORDS)
#define A_STAGE(step) (A_STAGES_AT + (step) / SHARED_TAPS % A_STAGES * A_WORDS)
#define B_STAGE(step) ((local WORD*)SCRATCH + (step) % STAGES * B_WORDS)
#define ARRIVAL(step) ((local ulong*)(A_STAGES_AT + A_STAGES * A_WORDS) + (step) % STAGES)

typedef struct {
  int m_tile, n, group, part, sum_part;
  Place phase;
  Place corner;  // of its box
} FN(Tile);

INLINE Place FN(box_corner)(uint box) {
  Place corner;
  corner.at[0] = box / BOXES_ACROSS % BOXES_DOWN * BOX_DOWN;
  corner.at[LAST] = box % BOXES_ACROSS * BOX_ACROSS;
  corner.block = box / (BOXES_ACROSS * BOXES_DOWN) * BOX_SAMPLES;
  return corner;
}

INLINE FN(Tile) FN(tile_of)(Context k, uint group) {
  FN(Tile) tile;
  tile.n = group % N_TILES * TILE_N;
  const int phase = group / N_TILES % PHASES;
  tile.m_tile = group / (N_TILES * PHASES) % M_TILES;
  tile.part = group / (N_TILES * PHASES * M_TILES);
  tile.group = 0;
  tile.sum_part = tile.m_tile * PHASES + phase;
  tile.phase = FN(phase)(phase);
  tile.corner = FN(box_corner)(tile.m_tile);
  return tile;
}

INLINE int FN(result_row)(FN(Tile) tile, uint line) {
#if WEIGHT_GRADIENT
  const uint m = tile.m_tile * TILE_M + line;
  const int tap = m / (TAP_PANELS * A_PANEL), channel = m % (TAP_PANELS * A_PANEL);
  return !RAGGED || (tap < TAPS && channel < DEPTH) ? tap * DEPTH + channel : -1;
#else
  Place place = tile.corner;
  place.at[0] += line / TILE_DOWN;
  place.at[LAST] += line / BOX_SAMPLES % BOX_ACROSS;
  place.block += line % BOX_SAMPLES;
  const bool inside = place.block < SAMPLES && place.at[0] < GRID_SIZE(0) && place.at[LAST] < GRID_SIZE(LAST);
  const int pooled =
      (place.block * (GRID_SIZE(0) / 2) + place.at[0] / 2) * (GRID_SIZE(LAST) / 2) + place.at[LAST] / 2;
  return RAGGED && !inside ? -1 : POOLS ? pooled : FN(target)(place, tile.phase);
#endif
}

INLINE Tap FN(tap_number)(FN(Tile) tile, uint number) {
  return FN(tap)(tile.phase, number / REACH(LAST), number % REACH(LAST));
}

// Where a box of A starts for a tap.
INLINE int4 FN(shifted)(int channel, Place corner, Tap tap) {
  const int across = corner.at[LAST] * GRID_STEP(LAST) + tap.shift[LAST];
  const int down = AXES == 2 ? corner.at[0] * GRID_STEP(0) + tap.shift[0] : 0;
  return (int4)(channel, corner.block, across, down);
}

// A step's operands come in A_COPIES and B_COPIES boxes. `where` returns the start of one of them, and counts
// the tile's steps.
#if WEIGHT_GRADIENT
#define A_COPIES (TILE_M / A_PANEL)
#define B_COPIES (TILE_N / B_PANEL)

INLINE int4 FN(where)(FN(Tile) tile, uint step, uint copy, int* steps) {
  const int first = tile.part * CEIL_DIV(BOXES, PARTS);
  *steps = MIN(CEIL_DIV(BOXES, PARTS), BOXES - first);
  const Place corner = FN(box_corner)(first + step);
  if (copy >= A_COPIES)
    return (int4)(tile.n + (copy - A_COPIES) * B_PANEL, corner.block, corner.at[LAST],
                  AXES == 2 ? corner.at[0] : 0);
  const uint panel = tile.m_tile * A_COPIES + copy;
  const int channel = panel < TAPS * TAP_PANELS ? panel % TAP_PANELS * A_PANEL : DEPTH;
  return FN(shifted)(channel, corner, FN(tap_number)(tile, panel / TAP_PANELS));
}
#else
#define A_COPIES 1
#define B_COPIES (B_K_MAJOR ? 1 : TILE_N / B_PANEL)
#define PART_PANELS (TAP_PANELS / PARTS)

// Whether the box reads more than padding at the tap, or at the line of taps that share it.
INLINE bool FN(is_useful)(FN(Tile) tile, Tap tap) {
  bool useful = tap.index >= 0;
#pragma unroll
  for (int a = 0; a < (SHARED_TAPS == 1 ? AXES : LAST); ++a) {
    const int last = MIN(tile.corner.at[a] + (a == LAST ? BOX_ACROSS : BOX_DOWN), GRID_SIZE(a)) - 1;
    useful &= last * GRID_STEP(a) + tap.shift[a] >= 0 &&
              tile.corner.at[a] * GRID_STEP(a) + tap.shift[a] < FROM_SIZE(a);
  }
  return useful;
}

INLINE int4 FN(where)(FN(Tile) tile, uint step, uint copy, int* steps) {
  uint useful_taps = 0, number = 0;
#pragma unroll
  for (int other = 0; other < REACHED_TAPS; other += SHARED_TAPS) {
    number = useful_taps == step / (SHARED_TAPS * PART_PANELS) ? other : number;
    useful_taps += FN(is_useful)(tile, FN(tap_number)(tile, other));
  }
  *steps = useful_taps * (PART_PANELS * SHARED_TAPS);
  const int depth = (step / SHARED_TAPS % PART_PANELS * PARTS + tile.part) * TILE_K;
  const Tap tap =
      FN(tap_number)(tile, number + (TRANSPOSED ? SHARED_TAPS - 1 - step % SHARED_TAPS : step % SHARED_TAPS));
  if (copy == 0) return FN(shifted)(depth, tile.corner, tap);
  return B_K_MAJOR ? (int4)(depth, tile.n, tap.index, 0)
                   : (int4)(tile.n + (copy - 1) * B_PANEL, depth, tap.index, 0);
}
#endif

typedef struct {
  int4 at;
  uint to, arrival;  // in local memory
  uint bytes;        // none if an earlier step has fetched the box
} FN(Copy);

INLINE FN(Copy) FN(plan_copy)(Context k, FN(Tile) tile, uint step, uint number, int* steps) {
  const bool of_a = number < A_COPIES;
  const uint words = of_a ? A_WORDS / A_COPIES : B_WORDS / B_COPIES;
  FN(Copy)
  copy = {FN(where)(tile, step, number, steps),
          local_address(of_a ? A_STAGE(step) + number * words : B_STAGE(step) + (number - A_COPIES) * words),
          local_address(ARRIVAL(step)), of_a && step % SHARED_TAPS != 0 ? 0 : words * 16};
  // Keeps the compiler from putting this work off until the copy.
  asm volatile("" : "+r"(copy.to), "+r"(copy.arrival), "+r"(copy.bytes));
  return copy;
}

INLINE void FN(start_copy)(global const byte* map, FN(Copy) copy) {
  expect_bytes(copy.arrival, copy.bytes);
  if (SHARED_TAPS == 1 || copy.bytes > 0) copy_box(copy.to, map, copy.at, copy.arrival);
}

// A warp that instructs the engine keeps the matrix unit waiting. So each warp takes one of a step's copies,
// and its 32 threads work out 32 steps at once.
INLINE void FN(multiply_all)(Context k, FN(Tile) tile, FN(Sums) * sums) {
  const uint warp = warp_wide(get_local_id(0) / 32), lane = get_local_id(0) % 32;
  const bool copies = warp < A_COPIES + B_COPIES;
  global const byte* const map = warp < A_COPIES ? A_MAP : B_MAP;
  if (get_local_id(0) < STAGES) start_arrivals(ARRIVAL(get_local_id(0)), A_COPIES + B_COPIES);
  if (copies) acquire_map(map);
  int steps;
  FN(Copy) copy = FN(plan_copy)(k, tile, lane, warp, &steps);
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
  for (int step = 0; step < STAGES; ++step) {
    if (copies && lane == step && step < steps) FN(start_copy)(map, copy);
  }
#pragma unroll 1
  for (uint step = 0; (int)step < steps; ++step) {
    await_arrival(ARRIVAL(step), step / STAGES % 2);
    const int shift = step % SHARED_TAPS * (DILATION(LAST) * BOX_SAMPLES * A_PANEL_WORDS);
    FN(start_product_of)(A_STAGE(step) + shift, B_STAGE(step), sums);
    const uint next = step - 1 + STAGES;
    if (next % 32 == 0) copy = FN(plan_copy)(k, tile, next + lane, warp, &steps);
    // Only this product may still be running, so the stage before it is free once all warps are here.
    FN(multiply)(0, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (copies && lane == next % 32 && step > 0 && (int)next < steps) FN(start_copy)(map, copy);
  }
  FN(finish_products)(sums);
}
