/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* convert_TYPE(), with _sat for any integer and _rte, _rtn and _rtp from floats. */
#pragma once

/* clang-format off */

#define DEFINE_PLAIN_VECTOR(TO, FROM, N) \
  BUILTIN TO##N convert_##TO##N (FROM##N x) { return __builtin_convertvector (x, TO##N); }
#define DEFINE_PLAIN(TO, FROM) \
  BUILTIN TO convert_##TO (FROM x) { return (TO) x; } \
  FOR_VECTORS (DEFINE_PLAIN_VECTOR, TO, FROM)

/* The range of each type. A float's are the nearest that an int holds. */
#define LOW_char (-128)
#define HIGH_char 127
#define LOW_uchar 0
#define HIGH_uchar 255
#define LOW_short (-32768)
#define HIGH_short 32767
#define LOW_ushort 0
#define HIGH_ushort 65535
#define LOW_int (-2147483647 - 1)
#define HIGH_int 2147483647
#define LOW_uint 0
#define HIGH_uint 4294967295u

#define DEFINE_SATURATED(TO, FROM, N) \
  BUILTIN TO##N convert_##TO##N##_sat (FROM##N x) \
  { \
    FROM low = (FROM) (LOW_##TO > LOW_##FROM ? LOW_##TO : LOW_##FROM); \
    FROM high = (FROM) ((uint) HIGH_##TO < (uint) HIGH_##FROM ? HIGH_##TO : HIGH_##FROM); \
    return convert_##TO##N (clamp (x, (FROM##N) low, (FROM##N) high)); \
  }

/* The largest float that @TO holds: a 32-bit maximum itself rounds up, out of range. */
#define HIGHEST_FLOAT(TO) (sizeof (TO) < 4 ? (float) HIGH_##TO : (float) HIGH_##TO * 0x1.fffffep-1f)

#define DEFINE_ROUNDED(TO, MODE, ROUND, N) \
  BUILTIN TO##N convert_##TO##N##MODE (float##N x) { return convert_##TO##N (ROUND (x)); } \
  BUILTIN TO##N convert_##TO##N##_sat##MODE (float##N x) \
  { \
    return convert_##TO##N##_sat (ROUND (x)); \
  }
#define DEFINE_FROM_FLOAT(TO, N) \
  BUILTIN TO##N convert_##TO##N##_sat (float##N x) \
  { \
    float##N number = x == x ? x : (float##N) 0; \
    return convert_##TO##N ( \
        clamp (number, (float##N) (float) LOW_##TO, (float##N) HIGHEST_FLOAT (TO))); \
  } \
  DEFINE_ROUNDED (TO, _rte, rint, N) \
  DEFINE_ROUNDED (TO, _rtn, floor, N) \
  DEFINE_ROUNDED (TO, _rtp, ceil, N)

#define DEFINE_BETWEEN_INTEGERS(TO, FROM) \
  DEFINE_PLAIN (TO, FROM) FOR_WIDTHS (DEFINE_SATURATED, TO, FROM)
#define DEFINE_CONVERSIONS(TO) \
  DEFINE_BETWEEN_INTEGERS (TO, char) DEFINE_BETWEEN_INTEGERS (TO, uchar) \
  DEFINE_BETWEEN_INTEGERS (TO, short) DEFINE_BETWEEN_INTEGERS (TO, ushort) \
  DEFINE_BETWEEN_INTEGERS (TO, int) DEFINE_BETWEEN_INTEGERS (TO, uint) \
  DEFINE_PLAIN (float, TO) DEFINE_PLAIN (TO, float) FOR_WIDTHS (DEFINE_FROM_FLOAT, TO)

DEFINE_CONVERSIONS (char)
DEFINE_CONVERSIONS (uchar)
DEFINE_CONVERSIONS (short)
DEFINE_CONVERSIONS (ushort)
DEFINE_CONVERSIONS (int)
DEFINE_CONVERSIONS (uint)
DEFINE_PLAIN (float, float)

/* clang-format on */
