// The parts of the float epilogue: a scale and a bias for each column, an activation, a gate and a residual. A build
// has only those that its problem asks for. A Final is an element of C, of the bias, of the gate or of the residual.

#if !HAS_EPILOGUE
#define EPILOGUE_PARAMETERS
#define EPILOGUE
#else

#if QUANTIZED
typedef float Final;
#define FETCH_FINALS(width, to, from)                              \
  {                                                                \
    const WIDE(float, width) loaded = WIDE(vload, width)(0, from); \
    SCATTER(width, loaded, to);                                    \
  }
#define STORE_FINALS(width, from, to) WIDE(vstore, width)(GATHER(float, width, from), 0, to)
#else
typedef Element Final;
#define FETCH_FINALS FETCH
#define STORE_FINALS STORE
#endif

// The kernel parameters that "@epilogue" in a manifest's argument list fills, straight after those of "@C". `shifts`
// says how much further into their buffers the residual and the gate lie than C does in its own.
#if HAS_GATE
#define SHIFTED_PARAMETERS , const __global Final *restrict gate, const long2 shifts
#define SHIFTED residual + shifts.x, gate + shifts.y
#elif HAS_RESIDUAL
#define SHIFTED_PARAMETERS , const long2 shifts
#define SHIFTED residual + shifts.x, 0
#else
#define SHIFTED_PARAMETERS
#define SHIFTED 0, 0
#endif
#define EPILOGUE_PARAMETERS                                                             \
  , const __global Final *restrict float_bias, const __global Final *restrict residual, \
      const __global float *restrict channel_scales, const float3 scale_and_bounds SHIFTED_PARAMETERS
#define EPILOGUE , float_bias, SHIFTED, channel_scales, scale_and_bounds.x, scale_and_bounds.y, scale_and_bounds.z

// ACTIVATE changes `x`, which is a float or a vector of them. Unlike fmax and fmin, AT_LEAST and BETWEEN let a NaN
// through.
#if NVIDIA_SM >= 80
// Each is one instruction. The first is good to two units in the last place.
INLINE float EXP2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

INLINE float AT_LEAST(float x, const float low) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(low));
  return x;
}

#define ACTIVATE_VECTOR(width, x, out)                        \
  {                                                           \
    float lanes[width];                                       \
    SCATTER(width, x, lanes);                                 \
    UNROLLED(lane, width, ACTIVATE(float, lanes[lane], out)); \
    x = GATHER(float, width, lanes);                          \
  }
#else
#ifndef EXP2
#define EXP2 exp2
#endif
#define AT_LEAST(x, low) (x < (low) ? (low) : x)
#define ACTIVATE_VECTOR(width, x, out) ACTIVATE(WIDE(float, width), x, out)
#endif
#define BETWEEN(x, low, high) (x > (high) ? (high) : AT_LEAST(x, low))

#if defined(ACTIVATION_RELU)
#define ACTIVATE(Type, x, out) x = AT_LEAST(x, 0.0f)
#elif defined(ACTIVATION_RELU6)
#define ACTIVATE(Type, x, out) x = BETWEEN(x, 0.0f, 6.0f)
#elif defined(ACTIVATION_CLAMP)
#define ACTIVATE(Type, x, out) x = BETWEEN(x, out.low, out.high)
#elif defined(ACTIVATION_SILU)
#define ACTIVATE(Type, x, out) x /= 1.0f + EXP2(-M_LOG2E_F * x)
#elif defined(ACTIVATION_GELU_TANH)
// (1 + tanh u) / 2 is the logistic function of 2u.
#define ACTIVATE(Type, x, out) x /= 1.0f + EXP2(x * (-2.3022082f - 0.10294324f * x * x))
#elif defined(ACTIVATION_GELU)
// x P(x) = max(x, 0) - t P(-t), for t = |x| and the normal distribution P. The polynomial is a fit of log2 P(-t) that
// leaves an error under 5e-7, at a fraction of the cost of erf.
#define ACTIVATE(Type, x, out)                                                                          \
  {                                                                                                     \
    const Type t = fmin(fabs(x), 6.0f);                                                                 \
    const Type upper = (-0.000473306922f * t + 0.00708452752f) * t - 0.0518272705f;                     \
    x = AT_LEAST(x, 0.0f) - t * EXP2(((upper * t - 0.459992617f) * t - 1.15078771f) * t - 1.00003767f); \
  }
#else
#define ACTIVATE(Type, x, out)
#endif

#endif
