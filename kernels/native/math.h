/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Built-ins for floats. Those that are no plain arithmetic call LIBM, one lane at a time. */
#pragma once

/* clang-format off */

#define DEFINE_UNARY_VECTOR(name, N) \
  BUILTIN float##N name (float##N x) \
  { \
    FOR_LANES (i, N) x[i] = name (x[i]); \
    return x; \
  }
#define DEFINE_UNARY(name) \
  BUILTIN float name (float x) { return LIBM (name) (x); } \
  FOR_VECTORS (DEFINE_UNARY_VECTOR, name)

DEFINE_UNARY (ceil)
DEFINE_UNARY (cos)
DEFINE_UNARY (erf)
DEFINE_UNARY (exp)
DEFINE_UNARY (exp2)
DEFINE_UNARY (expm1)
DEFINE_UNARY (floor)
DEFINE_UNARY (log)
DEFINE_UNARY (log2)
DEFINE_UNARY (rint)
DEFINE_UNARY (round)
DEFINE_UNARY (sin)
DEFINE_UNARY (sqrt)
DEFINE_UNARY (tanh)
DEFINE_UNARY (trunc)

#define DEFINE_BINARY_VECTOR(name, N) \
  BUILTIN float##N name (float##N x, float##N y) \
  { \
    FOR_LANES (i, N) x[i] = name (x[i], y[i]); \
    return x; \
  }
#define DEFINE_BINARY(name) \
  BUILTIN float name (float x, float y) { return LIBM (name) (x, y); } \
  FOR_VECTORS (DEFINE_BINARY_VECTOR, name)

DEFINE_BINARY (atan2)
DEFINE_BINARY (copysign)
DEFINE_BINARY (fmod)
DEFINE_BINARY (hypot)
DEFINE_BINARY (pow)

/* fma() is fused only where the CPU can: done in software it would be a hundred times slower. */
#define DEFINE_ARITHMETIC(F, N) \
  BUILTIN F##N fabs (F##N x) { return as_float##N (as_int##N (x) & 0x7fffffff); } \
  BUILTIN F##N fmin (F##N a, F##N b) { return MINIMUM_NUMBER (a, b); } \
  BUILTIN F##N fmax (F##N a, F##N b) { return MAXIMUM_NUMBER (a, b); } \
  BUILTIN F##N fdim (F##N a, F##N b) { return a <= b ? (F##N) 0 : a - b; } \
  BUILTIN F##N mad (F##N a, F##N b, F##N c) { return a * b + c; } \
  BUILTIN F##N fma (F##N a, F##N b, F##N c) { return a * b + c; } \
  BUILTIN F##N mix (F##N a, F##N b, F##N t) { return a + (b - a) * t; } \
  BUILTIN F##N step (F##N edge, F##N x) { return x < edge ? (F##N) 0 : (F##N) 1; } \
  BUILTIN F##N sign (F##N x) { return x > 0 ? (F##N) 1 : x < 0 ? (F##N) -1 : (F##N) 0; } \
  BUILTIN F##N rsqrt (F##N x) { return 1.0f / sqrt (x); } \
  BUILTIN F##N powr (F##N x, F##N y) { return pow (x, y); } \
  BUILTIN F##N native_divide (F##N a, F##N b) { return a / b; } \
  BUILTIN F##N native_recip (F##N x) { return 1.0f / x; } \
  BUILTIN F##N native_sqrt (F##N x) { return sqrt (x); } \
  BUILTIN F##N native_rsqrt (F##N x) { return rsqrt (x); } \
  BUILTIN F##N native_exp (F##N x) { return exp (x); } \
  BUILTIN int##N isnan (F##N x) { return x != x; } \
  BUILTIN int##N isfinite (F##N x) { return fabs (x) < INFINITY; }
FOR_WIDTHS (DEFINE_ARITHMETIC, float)

#define DEFINE_WITH_SCALAR(F, N) \
  BUILTIN F##N fmin (F##N a, F b) { return fmin (a, (F##N) b); } \
  BUILTIN F##N fmax (F##N a, F b) { return fmax (a, (F##N) b); } \
  BUILTIN F##N mix (F##N a, F##N b, F t) { return mix (a, b, (F##N) t); }
FOR_VECTORS (DEFINE_WITH_SCALAR, float)

BUILTIN float dot (float2 a, float2 b) { return a.x * b.x + a.y * b.y; }
BUILTIN float dot (float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BUILTIN float dot (float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
BUILTIN float length (float2 x) { return sqrt (dot (x, x)); }
BUILTIN float distance (float2 a, float2 b) { return length (a - b); }

/* clang-format on */
