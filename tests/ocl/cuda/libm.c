/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The math functions of the PTX kernels, compiled as C, against the C library's in double. */
#include <float.h>
#include <math.h>

#include "tests/support/suite.h"

#define PTX_INLINE G_GNUC_UNUSED static
#define ptx_exp2 exp2f
#include "kernels/cuda/libm.h"

#define N_RANDOM 20000

static const gfloat special[] = { 0.0f, -0.0f, 1, -1, 0.5f, -0.5f, 2, -2, 3, -3, 0.7f, 88, -80,
  1e-30f, -1e-30f, 1e30f, -1e30f, FLT_MAX, -FLT_MAX, INFINITY, -INFINITY, NAN };

/* The special values, then random ones whose sizes spread evenly from 2^-12 to 2^12. */
static gfloat
get_argument (GRand *random, guint index)
{
  if (index < G_N_ELEMENTS (special))
    return special[index];
  return (gfloat) exp2 (g_rand_double_range (random, -12, 12)) * (g_rand_boolean (random) ? 1 : -1);
}

/* The kernels flush denormals, so those count as 0. */
static void
compare (const gchar *name, gfloat x, gfloat y, gfloat ours, gdouble right, gdouble ulps)
{
  gfloat rounded = (gfloat) right;
  gboolean is_good = isnan (right) ? isnan (ours)
      : isinf (rounded)            ? ours == rounded
                        : fabs (ours - right) <= MAX (ulps * FLT_EPSILON * fabs (right), FLT_MIN);

  if (!is_good)
    ck_abort_msg ("%s (%.9g, %.9g) is %.9g, not %.9g", name, x, y, ours, right);
}

#define COMPARE(name, ulps) compare (#name, x, 0, ptx_##name (x), name ((gdouble) x), ulps)
#define COMPARE_PAIR(name, ulps) \
  compare (#name, x, y, ptx_##name (x, y), name ((gdouble) x, y), ulps)

START_TEST (functions_of_one_argument_are_accurate)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < N_RANDOM; i++) {
    gfloat x = get_argument (random, i);

    COMPARE (exp, 2);
    COMPARE (expm1, 3);
    COMPARE (tanh, 3);
    COMPARE (erf, 3);
    COMPARE (log, 1);
    COMPARE (log2, 1);
    if (fabsf (x) < 1e15f || !isfinite (x)) {
      COMPARE (sin, 1);
      COMPARE (cos, 1);
    } else {
      ck_assert (fabsf (ptx_sin (x)) <= 1);
    }
  }
}
END_TEST

START_TEST (functions_of_two_arguments_are_accurate)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  const guint n_special = G_N_ELEMENTS (special);

  for (guint i = 0; i < N_RANDOM; i++) {
    gfloat x = get_argument (random, i / n_special), y = get_argument (random, i % (2 * n_special));

    if (i < n_special * n_special)
      y = special[i % n_special];
    COMPARE_PAIR (pow, 2);
    COMPARE_PAIR (atan2, 1);
    COMPARE_PAIR (fmod, 0);
    if (!isnan (x) && !isnan (y))
      COMPARE_PAIR (hypot, 1);
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("libm");

  tcase_add_test (cases, functions_of_one_argument_are_accurate);
  tcase_add_test (cases, functions_of_two_arguments_are_accurate);
  return test_run ("cuda-libm", cases);
}
