/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The math functions of floats that PTX has no instruction for, within the errors that OpenCL C
 * allows. Those that nets use on every pixel keep to floats; the rest take the short way, through
 * doubles. Valid as C too, for its test. The includer defines PTX_INLINE and ptx_exp2(). */
#pragma once

#define ptx_ceil __builtin_ceilf
#define ptx_copysign __builtin_copysignf
#define ptx_floor __builtin_floorf
#define ptx_rint __builtin_rintf
#define ptx_round __builtin_roundf
#define ptx_sqrt __builtin_sqrtf
#define ptx_trunc __builtin_truncf

#define PTX_PI 3.141592653589793
#define PTX_PI_REST 1.2246467991473532e-16
#define PTX_LN2 0.6931471805599453
#define PTX_LOG2E 1.4426950408889634

/* The rounding error of the exponent is made up for by a factor, which is bounded for the sake of
 * infinite arguments. */
PTX_INLINE float
ptx_exp (float x)
{
  const float high = (float) PTX_LOG2E, low = (float) (PTX_LOG2E - (double) (float) PTX_LOG2E);
  float exponent = __builtin_fmaf (x, high, 0.0f);
  float error = __builtin_fmaf (x, low, __builtin_fmaf (x, high, -exponent));
  float factor = __builtin_fmaf (error, (float) PTX_LN2, 1.0f);

  return ptx_exp2 (exponent) * __builtin_fminf (__builtin_fmaxf (factor, 0.5f), 2.0f);
}

/* Near 0, where the difference would cancel, it is Taylor's series. */
PTX_INLINE float
ptx_expm1 (float x)
{
  float series = 1.0f;

  for (int n = 9; n > 1; n--)
    series = 1.0f + series * x * (1.0f / (float) n);
  return __builtin_fabsf (x) < 0.7f ? series * x : ptx_exp (x) - 1.0f;
}

PTX_INLINE float
ptx_tanh (float x)
{
  float less = ptx_expm1 (-2.0f * __builtin_fabsf (x));

  return ptx_copysign (less / (less + 2.0f), x);
}

/* Least-squares fits: of erf (x) / x below 1, and of log2 (1 - erf (x)) from there to 4. */
PTX_INLINE float
ptx_erf (float x)
{
  const float inner[] = { 7.88249735e-05f, -0.000801885506f, 0.00518931195f, -0.0268543288f,
    0.112835975f, -0.376126269f, 1.12837917f };
  const float outer[] = { 0.000213335042f, -0.00370495912f, 0.0293143889f, -0.144189004f,
    -0.925869468f, -1.62292829f, -0.00125273912f };
  float size = __builtin_fminf (__builtin_fabsf (x), 4.0f), near = inner[0], far = outer[0];

  for (int i = 1; i < 7; i++) {
    near = __builtin_fmaf (near, x * x, inner[i]);
    far = __builtin_fmaf (far, size, outer[i]);
  }
  return __builtin_fabsf (x) >= 1.0f ? ptx_copysign (1.0f - ptx_exp2 (far), x) : near * x;
}

/* z + z^3 / 3 + z^5 / 5 ... is atanh (z), and with alternating signs atan (z). For |z| < 0.42. */
PTX_INLINE double
ptx_odd_series (double z, double sign, int terms)
{
  double sum = 0.0;

  for (int n = 2 * terms - 1; n > 0; n -= 2)
    sum = sum * (sign * z * z) + 1.0 / n;
  return sum * z;
}

/* Of x >= 0, which is taken apart into a power of two and a factor between sqrt (1/2) and sqrt (2).
 */
PTX_INLINE double
ptx_precise_log2 (float x)
{
  union
  {
    float value;
    int bits;
  } factor = { x };

  if (!(x > 0.0f && x < __builtin_inff ()))
    return x == 0.0f ? -__builtin_inff () : x > 0.0f ? x : __builtin_nanf ("");

  const int lowest_factor = 0x3f3504f3, exponent = (factor.bits - lowest_factor) >> 23;
  factor.bits -= exponent * (1 << 23);
  return exponent +
      2.0 * PTX_LOG2E * ptx_odd_series ((factor.value - 1.0) / (factor.value + 1.0), 1.0, 6);
}

PTX_INLINE float
ptx_log2 (float x)
{
  return (float) ptx_precise_log2 (x);
}

PTX_INLINE float
ptx_log (float x)
{
  return (float) (ptx_precise_log2 (x) * PTX_LN2);
}

PTX_INLINE float
ptx_pow (float x, float y)
{
  const int is_whole = ptx_trunc (y) == y, is_odd = is_whole && ptx_trunc (y * 0.5f) != y * 0.5f;
  const float base = __builtin_fabsf (x);

  if (y == 0.0f || x == 1.0f)
    return 1.0f;
  if (x < 0.0f && base < __builtin_inff () && !is_whole)
    return __builtin_nanf ("");

  double exponent = base == 1.0f ? 0.0 : y * ptx_precise_log2 (base);
  double whole = __builtin_rint (__builtin_fmin (__builtin_fmax (exponent, -200.0), 200.0));
  union
  {
    unsigned long bits;
    double value;
  } scale = { (unsigned long) (1023 + (int) whole) << 52 };
  float power = (float) (ptx_exp2 ((float) (exponent - whole)) * scale.value);

  return is_odd ? ptx_copysign (power, x) : power;
}

/* sin (x + @shift * pi). Past 2^50, where floats are millions of turns apart, it is only bounded.
 */
PTX_INLINE float
ptx_shifted_sin (float x, double shift)
{
  const double turns = __builtin_rint (x * (1.0 / PTX_PI) + shift);
  double rest =
      __builtin_fma (shift - turns, PTX_PI_REST, __builtin_fma (shift - turns, PTX_PI, x));
  double series = 1.0;

  rest = __builtin_fabs (rest) > 2.0 ? 0.0 : rest;
  for (int n = 14; n > 0; n -= 2)
    series = 1.0 - series * (rest * rest) * (1.0 / (n * (n + 1)));
  return (float) (__builtin_rint (turns * 0.5) == turns * 0.5 ? series * rest : -series * rest);
}

#define ptx_sin(x) ptx_shifted_sin (x, 0.0)
#define ptx_cos(x) ptx_shifted_sin (x, 0.5)

PTX_INLINE float
ptx_atan2 (float y, float x)
{
  const double rise = __builtin_fabsf (y), run = __builtin_fabsf (x);
  double slope = rise == run ? (rise > 0.0 ? 1.0 : 0.0) : rise < run ? rise / run : run / rise;
  const int is_steep = slope > 0.414;
  double angle = ptx_odd_series (is_steep ? (slope - 1.0) / (slope + 1.0) : slope, -1.0, 10);

  angle += is_steep ? PTX_PI / 4 : 0.0;
  angle = rise > run ? PTX_PI / 2 - angle : angle;
  return ptx_copysign ((float) (ptx_copysign (1.0f, x) < 0.0f ? PTX_PI - angle : angle), y);
}

/* Long division in digits of 24 bits, whose products a double holds exactly. */
PTX_INLINE float
ptx_fmod (float x, float y)
{
  const double divisor = __builtin_fabsf (y), digit = 1 << 24;
  double rest = __builtin_fabsf (x), unit = divisor;

  if (!(divisor > 0.0 && rest < __builtin_inf ()))
    return __builtin_nanf ("");
  if (rest < divisor)
    return x;
  while (unit * digit <= rest)
    unit *= digit;
  while (unit >= divisor) {
    rest -= __builtin_trunc (rest / unit) * unit;
    unit /= digit;
  }
  return ptx_copysign ((float) rest, x);
}

PTX_INLINE float
ptx_hypot (float x, float y)
{
  return (float) __builtin_sqrt ((double) x * x + (double) y * y);
}
