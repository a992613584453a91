// Prepares a square of A for skipping.cl, from WIDTH channels of a row of the tensor X. A's lines are the
// samples, or in the WEIGHT_GRADIENT the channels. FACTORS is [run][square of lines][RUN][line], and MARKS is
// [square of K][line], with a bit for each number that is not zero.

#define CHANNEL_SQUARES CEIL_DIV(CHANNELS, WIDTH)

INLINE void FN(run)(Context k, uint item) {
  const size_t row = item / CHANNEL_SQUARES, channels = item % CHANNEL_SQUARES;
  vec square[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    const size_t c = channels * WIDTH + i;
    square[i] = CHANNELS % WIDTH == 0 || c < CHANNELS ? READ(X, (row * CHANNELS + c) * WIDTH) : (vec)0;
  }
  if (WEIGHT_GRADIENT) transpose(square);

  const size_t samples = k->block * POSITIONS + row;
  const size_t lines = WEIGHT_GRADIENT ? channels : samples, depths = WEIGHT_GRADIENT ? samples : channels;
  const size_t first = (depths * WIDTH / RUN * M_SQUARES + lines) * RUN + depths * WIDTH % RUN;
  int_vec marks = 0;
#pragma unroll
  for (int i = WIDTH - 1; i >= 0; --i) {
    WRITE(FACTORS, (first + i) * WIDTH, square[i]);
    marks = marks + marks - PASTE(convert_int, WIDTH)(square[i] != 0);
  }
  ((global int_vec*)MARKS)[depths * M_SQUARES + lines] = marks;
}
