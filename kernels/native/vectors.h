/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Built-ins for every element type: loads, stores, comparisons, selection and shuffles. */
#pragma once

/* clang-format off */

/* DEFINE (type, the signed integer of its size) */
#define FOR_TYPES(FOR_EACH, DEFINE) \
  FOR_EACH (DEFINE, char, char) FOR_EACH (DEFINE, uchar, char) \
  FOR_EACH (DEFINE, short, short) FOR_EACH (DEFINE, ushort, short) \
  FOR_EACH (DEFINE, int, int) FOR_EACH (DEFINE, uint, int) FOR_EACH (DEFINE, float, int)

#define DEFINE_ORDER(T, I, N) \
  BUILTIN T##N min (T##N a, T##N b) { return MINIMUM (a, b); } \
  BUILTIN T##N max (T##N a, T##N b) { return MAXIMUM (a, b); } \
  BUILTIN T##N clamp (T##N x, T##N low, T##N high) { return min (max (x, low), high); } \
  BUILTIN T##N select (T##N a, T##N b, I##N choice) { return choice ? b : a; } \
  BUILTIN T##N select (T##N a, T##N b, u##I##N choice) { return as_##I##N (choice) ? b : a; } \
  BUILTIN T##N bitselect (T##N a, T##N b, T##N mask) \
  { \
    I##N bits = (as_##I##N (a) & ~as_##I##N (mask)) | (as_##I##N (b) & as_##I##N (mask)); \
    return as_##T##N (bits); \
  }
FOR_TYPES (FOR_WIDTHS, DEFINE_ORDER)

#define DEFINE_VECTOR(T, I, N) \
  typedef T##N unaligned_##T##N __attribute__ ((aligned (sizeof (T)), may_alias)); \
  BUILTIN T##N vload##N (size_t index, const T *p) \
  { \
    return *(const unaligned_##T##N *) (p + index * N); \
  } \
  BUILTIN T##N vload##N (size_t index, constant T *p) \
  { \
    return *(constant unaligned_##T##N *) (p + index * N); \
  } \
  BUILTIN void vstore##N (T##N value, size_t index, T *p) \
  { \
    *(unaligned_##T##N *) (p + index * N) = value; \
  } \
  BUILTIN T##N min (T##N a, T b) { return min (a, (T##N) b); } \
  BUILTIN T##N max (T##N a, T b) { return max (a, (T##N) b); } \
  BUILTIN T##N clamp (T##N x, T low, T high) { return clamp (x, (T##N) low, (T##N) high); } \
  BUILTIN T##N shuffle (T##N x, u##I##N order) \
  { \
    T##N result; \
    FOR_LANES (i, N) result[i] = x[order[i] % N]; \
    return result; \
  } \
  BUILTIN T##N shuffle2 (T##N x, T##N y, u##I##N order) \
  { \
    T##N result; \
    FOR_LANES (i, N) result[i] = order[i] & N ? y[order[i] % N] : x[order[i] % N]; \
    return result; \
  }
FOR_TYPES (FOR_VECTORS, DEFINE_VECTOR)

#define DEFINE_TRUTH(T, N) \
  BUILTIN int any (T##N x) { return any ((__typeof__ (x.lo)) (x.lo | x.hi)); } \
  BUILTIN int all (T##N x) { return all ((__typeof__ (x.lo)) (x.lo & x.hi)); }
#define DEFINE_TRUTHS(T) \
  BUILTIN int any (T x) { return x < 0; } \
  BUILTIN int all (T x) { return x < 0; } \
  FOR_VECTORS (DEFINE_TRUTH, T)
DEFINE_TRUTHS (char)
DEFINE_TRUTHS (short)
DEFINE_TRUTHS (int)

/* clang-format on */
