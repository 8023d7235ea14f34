/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search for overlaps and the assignment, against trying everything. */
#include "ocl/track/assignment.h"
#include "tests/support/suite.h"

#define SIDE 6

static void
fill_boxes (GRand *random, OclBounds *boxes, guint count)
{
  for (guint i = 0; i < count; i++) {
    const gint x = g_rand_int_range (random, -50, 900), y = g_rand_int_range (random, -50, 500);
    const gint width = g_rand_int_range (random, 1, 90), height = g_rand_int_range (random, 1, 90);

    boxes[i] = (OclBounds){ (gfloat) x, (gfloat) y, (gfloat) (x + width), (gfloat) (y + height) };
  }
}

START_TEST (finds_every_overlap)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (_i);
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (OclPair));
  const guint n_second = 1 + _i * 40;
  OclBounds first[200], second[200];
  guint expected = 0;

  fill_boxes (random, first, 200);
  fill_boxes (random, second, n_second);
  ocl_find_overlaps (first, 200, second, n_second, pairs);
  for (guint i = 0; i < 200 * n_second; i++)
    expected += ocl_bounds_get_iou (first[i % 200], second[i / 200]) > 0;
  ck_assert_uint_eq (pairs->len, expected);
  for (guint i = 0; i < pairs->len; i++) {
    const OclPair pair = g_array_index (pairs, OclPair, i);

    ck_assert (ocl_bounds_get_iou (first[pair.first], second[pair.second]) > 0);
  }
}
END_TEST

START_TEST (keeps_the_closest_of_a_pile)
{
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (OclPair));
  OclBounds pile[100];

  for (guint i = 0; i < 100; i++)
    pile[i] = ocl_bounds_move ((OclBounds){ 0, 0, 200, 200 }, (gfloat) i, 0);
  ocl_find_overlaps (&pile[99], 1, pile, 100, pairs);
  ck_assert_uint_eq (pairs->len, OCL_MAX_OVERLAPS);
  for (guint i = 0; i < pairs->len; i++)
    ck_assert_uint_ge (g_array_index (pairs, OclPair, i).second, 100 - OCL_MAX_OVERLAPS);
}
END_TEST

static gfloat
get_best_sum (const gfloat *gains, guint row, guint taken)
{
  gfloat best = row < SIDE ? get_best_sum (gains, row + 1, taken) : 0;

  for (guint column = 0; row < SIDE && column < SIDE; column++) {
    if (!(taken >> column & 1) && gains[row * SIDE + column] > 0) {
      gfloat sum = gains[row * SIDE + column] + get_best_sum (gains, row + 1, taken | 1U << column);

      best = MAX (best, sum);
    }
  }
  return best;
}

START_TEST (assigns_as_well_as_any_choice)
{
  g_autofree gfloat *gains = test_random_floats (_i, (gsize) SIDE * SIDE, -12, 12);
  OclPair pairs[SIDE * SIDE];
  gint owners[SIDE];
  guint n_pairs = 0, used = 0;
  gfloat sum = 0;

  for (guint i = 0; i < SIDE * SIDE; i++) {
    if (gains[i] > -6)
      pairs[n_pairs++] = (OclPair){ i / SIDE, i % SIDE, gains[i] };
  }
  ocl_assign (pairs, n_pairs, owners, SIDE);
  for (gint column = 0; column < SIDE; column++) {
    if (owners[column] < 0)
      continue;
    ck_assert (!(used >> owners[column] & 1));
    used |= 1U << owners[column];
    sum += gains[owners[column] * SIDE + column];
  }
  ck_assert_float_ge (sum, get_best_sum (gains, 0, 0) - SIDE * OCL_ASSIGNMENT_TOLERANCE);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("matching");

  tcase_add_loop_test (cases, finds_every_overlap, 0, 5);
  tcase_add_test (cases, keeps_the_closest_of_a_pile);
  tcase_add_loop_test (cases, assigns_as_well_as_any_choice, 0, 100);
  return test_run ("track-matching", cases);
}
