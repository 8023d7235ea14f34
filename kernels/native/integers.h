/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Built-ins for integers. The forms are those that LLVM turns into single instructions. */
#pragma once

/* clang-format off */

#define DEFINE_INTEGER(T, U, N) \
  BUILTIN U##N abs (T##N x) \
  { \
    U##N bits = as_##U##N (x); \
    return x < (T##N) 0 ? (U##N) ((U##N) 0 - bits) : bits; \
  } \
  BUILTIN U##N abs_diff (T##N a, T##N b) \
  { \
    return as_##U##N (max (a, b)) - as_##U##N (min (a, b)); \
  }

/* Through WIDE, which holds any sum or difference of two T. */
#define DEFINE_NARROW(T, WIDE, N) \
  BUILTIN T##N add_sat (T##N a, T##N b) \
  { \
    return convert_##T##N##_sat ((WIDE##N) (convert_##WIDE##N (a) + convert_##WIDE##N (b))); \
  } \
  BUILTIN T##N sub_sat (T##N a, T##N b) \
  { \
    return convert_##T##N##_sat ((WIDE##N) (convert_##WIDE##N (a) - convert_##WIDE##N (b))); \
  } \
  BUILTIN T##N hadd (T##N a, T##N b) \
  { \
    return convert_##T##N ((convert_##WIDE##N (a) + convert_##WIDE##N (b)) >> 1); \
  } \
  BUILTIN T##N rhadd (T##N a, T##N b) \
  { \
    return convert_##T##N ((convert_##WIDE##N (a) + convert_##WIDE##N (b) + (WIDE) 1) >> 1); \
  } \
  BUILTIN T##N mul_hi (T##N a, T##N b) \
  { \
    return convert_##T##N ((convert_uint##N (a) * convert_uint##N (b)) >> (8 * (int) sizeof (T))); \
  }

#define DEFINE_WORD(T, N) \
  BUILTIN T##N mul24 (T##N a, T##N b) { return a * b; } \
  BUILTIN T##N mad24 (T##N a, T##N b, T##N c) { return a * b + c; }

FOR_WIDTHS (DEFINE_INTEGER, char, uchar)
FOR_WIDTHS (DEFINE_INTEGER, uchar, uchar)
FOR_WIDTHS (DEFINE_INTEGER, short, ushort)
FOR_WIDTHS (DEFINE_INTEGER, ushort, ushort)
FOR_WIDTHS (DEFINE_INTEGER, int, uint)
FOR_WIDTHS (DEFINE_INTEGER, uint, uint)
FOR_WIDTHS (DEFINE_NARROW, char, short)
FOR_WIDTHS (DEFINE_NARROW, uchar, short)
FOR_WIDTHS (DEFINE_NARROW, short, int)
FOR_WIDTHS (DEFINE_NARROW, ushort, int)
FOR_WIDTHS (DEFINE_WORD, int)
FOR_WIDTHS (DEFINE_WORD, uint)

BUILTIN uint mul_hi (uint a, uint b) { return (uint) ((ulong) a * b >> 32); }
BUILTIN uint rotate (uint x, uint count) { return __builtin_rotateleft32 (x, count); }
BUILTIN uint clz (uint x) { return x == 0 ? 32 : __builtin_clz (x); }
BUILTIN int clz (int x) { return clz ((uint) x); }

/* clang-format on */
