/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element that holds frames, on a driver that fails. */
#include <math.h>

#include "tests/support/driver.h"
#include "tests/support/shaky.h"

#define N_FRAMES 5

/* Each trial opens a device, so by default only so many of a frame's calls are failed. */
#define N_TRIALS 3

static guint fault; /* the calls to let pass; G_MAXUINT for no fault */

static TestShot
get_shot (guint index)
{
  if (index == 3 && fault < G_MAXUINT)
    test_driver_fail_calls (NULL, fault, 1, CL_OUT_OF_RESOURCES);
  return (TestShot){ 3 * test_shaky_get_noise (index, 0), 3 * test_shaky_get_noise (index, 1) };
}

/* Notes where each frame's middle lies, and returns the calls that the run made. */
static guint
run (const gchar *properties, guint count, gdouble places[2 * N_FRAMES])
{
  gint objects = test_driver_count_objects ();

  test_driver_reset ();

  GPtrArray *frames = test_shaky_run (properties, get_shot, count);
  for (guint i = 0; i < 2 * count; i++)
    places[i] = test_shaky_locate (frames->pdata[i / 2], 90, 70, i % 2);
  g_ptr_array_unref (frames);
  fail_unless (test_driver_count_objects () == objects, "fault %u leaks", fault);
  return test_driver_count_calls (NULL);
}

GST_START_TEST (held_frames_survive_a_recovery)
{
  static const gchar *const settings[] = { "lookahead=2 zoom=1.2", "lookahead=0 mode=lock" };

  for (guint i = 0; i < G_N_ELEMENTS (settings); i++) {
    gdouble expected[2 * N_FRAMES], places[2 * N_FRAMES];

    /* The first run may compile. */
    fault = G_MAXUINT;
    run (settings[i], 1, expected);

    guint fewer = run (settings[i], N_FRAMES - 1, expected);
    guint per_frame = run (settings[i], N_FRAMES, expected) - fewer;
    guint stride = g_getenv ("OCLVISION_TEST_FULL") != NULL ? 1 : per_frame / N_TRIALS + 1;

    for (guint before_end = 1; before_end <= per_frame; before_end += stride) {
      fault = per_frame - before_end;
      run (settings[i], N_FRAMES, places);
      fail_unless_equals_int (test_driver_count_faults (), 1);
      for (guint k = 0; k < 2 * N_FRAMES; k++)
        fail_unless (fabs (places[k] - expected[k]) < 0.1, "frame %u is astray after fault %u",
            k / 2, fault);
    }
  }
}
GST_END_TEST

TEST_GST_MAIN (filter_faults, held_frames_survive_a_recovery)
