// The activations that come from Encog, in the form of activations.cl and with their true derivatives.

INLINE vec activate_threshold_relu(vec x, real threshold) {
  return x < (vec)threshold ? (vec)threshold : x;
}
INLINE vec backward_threshold_relu(vec gradient, vec x, real threshold) {
  return x > (vec)threshold ? gradient : (vec)0;
}

INLINE vec activate_elliott_symmetric(vec x, real slope) {
  return slope * x / (1 + fabs(slope * x));
}
INLINE vec backward_elliott_symmetric(vec gradient, vec x, real slope) {
  const vec divisor = 1 + fabs(slope * x);
  return gradient * slope / (divisor * divisor);
}

INLINE vec activate_elliott(vec x, real slope) {
  return R(0.5) * activate_elliott_symmetric(x, slope) + R(0.5);
}
INLINE vec backward_elliott(vec gradient, vec x, real slope) {
  return R(0.5) * backward_elliott_symmetric(gradient, x, slope);
}

INLINE vec activate_log(vec x) {
  return copysign(log1p(fabs(x)), x);
}
INLINE vec backward_log(vec gradient, vec x) {
  return gradient / (1 + fabs(x));
}

INLINE vec activate_sin(vec x) {
  return sin(2 * x);
}
INLINE vec backward_sin(vec gradient, vec x) {
  return gradient * 2 * cos(2 * x);
}

INLINE vec activate_gaussian(vec x) {
  return exp(R(-6.25) * x * x);
}
INLINE vec backward_gaussian(vec gradient, vec x) {
  return gradient * R(-12.5) * x * activate_gaussian(x);
}

INLINE vec activate_steep_sigmoid(vec x) {
  return activate_sigmoid(R(4.9) * x);
}
INLINE vec backward_steep_sigmoid(vec gradient, vec y) {
  return R(4.9) * backward_sigmoid(gradient, y);
}

INLINE vec activate_bipolar_steep_sigmoid(vec x) {
  return 2 * activate_steep_sigmoid(x) - 1;
}
INLINE vec backward_bipolar_steep_sigmoid(vec gradient, vec y) {
  return R(2.45) * backward_tanh(gradient, y);
}

INLINE vec activate_ramp(vec x, real high_threshold, real low_threshold, real high, real low) {
  const vec inside = x * ((high_threshold - low_threshold) / (high - low));
  return x < (vec)low_threshold ? (vec)low : (x > (vec)high_threshold ? (vec)high : inside);
}
INLINE vec backward_ramp(vec gradient, vec x, real high_threshold, real low_threshold, real high, real low) {
  const vec inside = gradient * ((high_threshold - low_threshold) / (high - low));
  return x < (vec)low_threshold || x > (vec)high_threshold ? (vec)0 : inside;
}

INLINE vec activate_clipped_linear(vec x) {
  return activate_ramp(x, 1, -1, 1, -1);
}
INLINE vec backward_clipped_linear(vec gradient, vec x) {
  return backward_ramp(gradient, x, 1, -1, 1, -1);
}

INLINE vec activate_bipolar(vec x) {
  return x > (vec)0 ? (vec)1 : x <= (vec)0 ? (vec)-1 : x;
}
INLINE vec backward_bipolar(vec gradient, vec x) {
  return 0;
}

INLINE vec activate_step(vec x, real threshold, real low, real high) {
  return x >= (vec)threshold ? (vec)high : x < (vec)threshold ? (vec)low : x;
}
INLINE vec backward_step(vec gradient, vec x, real threshold, real low, real high) {
  return 0;
}
