// Each activation NAME is activate_NAME(x) and backward_NAME(gradient, v), where v is the output if the
// catalogue says that the slope follows from it, and else the input. NaN passes through every one.

#if ON_CPU && !DOUBLE
// 2^power is `scale` * (1 + the result), for powers within 125 of zero. A CPU's library takes several times
// as long over the special cases. Adding 1.5 * 2^23 rounds the power to a whole number in the low bits.
INLINE vec split_power(vec power, vec* scale) {
  const vec limited = power < (vec)-125 ? (vec)-125 : (power > (vec)125 ? (vec)125 : power);
  const vec rounded = limited + R(12582912.0);
  const vec r = (limited - (rounded - R(12582912.0))) * R(0.69314718055994531);
  *scale = PASTE(as_float, WIDTH)((PASTE(as_uint, WIDTH)(rounded) + 127) << 23);
  const vec tail = R(1.0) / 24 + r * (R(1.0) / 120 + r * (R(1.0) / 720 + r * (R(1.0) / 5040)));
  return r + r * r * (R(0.5) + r * (R(1.0) / 6 + r * tail));
}
INLINE vec power_of_two(vec power) {
  vec scale;
  const vec rest = split_power(power, &scale);
  return scale + scale * rest;
}
#else
// NVIDIA's native functions are right to two units in the last place.
INLINE vec power_of_two(vec power) {
#if NVIDIA && !DOUBLE
  return native_exp2(power);
#else
  return exp2(power);
#endif
}
#endif

INLINE vec reciprocal(vec x) {
#if NVIDIA && !DOUBLE
  return native_recip(x);
#else
  return 1 / x;
#endif
}

INLINE vec activate_relu(vec x) {
  return x < (vec)0 ? (vec)0 : x;
}
INLINE vec backward_relu(vec gradient, vec y) {
  return y > (vec)0 ? gradient : (vec)0;
}

INLINE vec activate_leaky_relu(vec x, real slope) {
  return x < (vec)0 ? x * slope : x;
}
INLINE vec backward_leaky_relu(vec gradient, vec y, real slope) {
  return y > (vec)0 ? gradient : gradient * slope;
}

INLINE vec activate_sigmoid(vec x) {
  return reciprocal(1 + power_of_two(R(-1.44269504088896341) * x));
}
INLINE vec backward_sigmoid(vec gradient, vec y) {
  return gradient * y * (1 - y);
}

INLINE vec activate_tanh(vec x) {
#if ON_CPU && !DOUBLE
  // exp(2x) - 1, without cancelling near zero.
  vec scale;
  const vec rest = split_power(R(2.88539008177792681) * x, &scale), grown = scale * rest + (scale - 1);
  return grown / (grown + 2);
#else
  return tanh(x);
#endif
}
INLINE vec backward_tanh(vec gradient, vec y) {
  return gradient * (1 - y * y);
}

#define TANH_HEIGHT R(1.7159)
#define TANH_STEEPNESS (R(2.0) / 3)
INLINE vec activate_scaled_tanh(vec x) {
  return TANH_HEIGHT * activate_tanh(x * TANH_STEEPNESS);
}
INLINE vec backward_scaled_tanh(vec gradient, vec y) {
  return gradient * TANH_STEEPNESS * (TANH_HEIGHT - y * y * (1 / TANH_HEIGHT));
}

INLINE vec activate_silu(vec x) {
  return x * activate_sigmoid(x);
}
INLINE vec backward_silu(vec gradient, vec x) {
  const vec s = activate_sigmoid(x);
  return gradient * s * (1 + x * (1 - s));
}

// exp(-x * x / 2), and the normal distribution function. Drivers' erf takes several times as long.
#if DOUBLE
INLINE vec bell(vec x) {
  return exp(R(-0.5) * x * x);
}
INLINE vec normal_cdf(vec x) {
  return R(0.5) * (1 + erf(x * R(0.70710678118654752)));
}
#else
INLINE vec bell(vec x) {
  return power_of_two(R(-0.72134752044448170) * x * x);
}
// Abramowitz and Stegun's formula 26.2.17, which is right to 7.5e-8.
INLINE vec normal_cdf(vec x) {
  const vec t = reciprocal(1 + R(0.2316419) * fabs(x));
  const vec series = R(0.319381530) + t * (R(-0.356563782) +
                                           t * (R(1.781477937) + t * (R(-1.821255978) + t * R(1.330274429))));
  const vec tail = bell(x) * (R(0.39894228040143268) * t * series);
  return x < (vec)0 ? tail : 1 - tail;
}
#endif
INLINE vec activate_gelu(vec x) {
  return x * normal_cdf(x);
}
INLINE vec backward_gelu(vec gradient, vec x) {
  return gradient * (normal_cdf(x) + x * R(0.39894228040143268) * bell(x));
}

INLINE vec activate_scale(vec x, real factor) {
  return x * factor;
}
INLINE vec backward_scale(vec gradient, vec y, real factor) {
  return gradient * factor;
}
