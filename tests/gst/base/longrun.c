/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nothing grows over many frames, state changes, seeks and renegotiations.
 *
 * OCLVISION_TEST_FULL runs 100,000 frames and 1,000 of each cycle. */
#include <malloc.h>

#include "config.h"
#include "tests/support/chain.h"
#ifdef HAVE_OPENCL
#include "tests/support/driver.h"
#endif

#define MAX_GROWTH (2 << 20)

/* A short run would hide a slow leak under that bound, so it gets its share of it, plus this for
 * tables that double now and then. */
#define SLACK (48 << 10)

typedef void (*Step) (TestRig *rig, guint index);

typedef struct
{
  gint64 heap, resident;
  gint objects;
  guint64 device_bytes;
} Footprint;

static Footprint
measure (TestRig *rig)
{
  Footprint footprint = { .device_bytes = test_get_stat (rig->bin, "flow", "bytes-in-use") };
  struct mallinfo2 heap = mallinfo2 ();
  g_autofree gchar *status = NULL;

  footprint.heap = (gint64) (heap.uordblks + heap.hblkhd);
  malloc_trim (0);
  fail_unless (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  footprint.resident = g_ascii_strtoll (strstr (status, "RssAnon:") + 8, NULL, 10) << 10;
#ifdef HAVE_OPENCL
  footprint.objects = test_driver_count_objects ();
#endif
  return footprint;
}

static void
repeat (TestRig *rig, Step step, guint count)
{
  for (guint i = 0; i < count; i++) {
    step (rig, i);
    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless_equals_string (complaints, "");
  }
}

/* The counts are even, as steps may alternate. */
static void
check_steady (const gchar *name, Step step, guint short_count, guint full_count)
{
  guint count = g_getenv ("OCLVISION_TEST_FULL") != NULL ? full_count : short_count;
  g_autofree gchar *chain = test_chain_new ("post-messages=true", "post-messages=true");
  g_autoptr (TestRig) rig = test_rig_new ("%s", chain);

  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_NV12, 16, 16));
  repeat (rig, step, 4);
  Footprint before = measure (rig);
  repeat (rig, step, count);
  Footprint after = measure (rig);

  g_print ("%u %s: heap %+" G_GINT64_FORMAT " bytes, resident %+" G_GINT64_FORMAT
           ", %d OpenCL objects\n",
      count, name, after.heap - before.heap, after.resident - before.resident, after.objects);
  fail_unless_equals_int (after.objects, before.objects);
  fail_unless_equals_uint64 (after.device_bytes, before.device_bytes);
  fail_unless (after.heap - before.heap <=
      MIN (MAX_GROWTH, SLACK + (gint64) MAX_GROWTH * count / full_count));
  fail_unless (after.resident - before.resident <= MAX_GROWTH);
}

static void
push_frame (TestRig *rig, guint index)
{
  test_rig_get_status (rig, index);
}

static void
push_pair (TestRig *rig)
{
  fail_unless_equals_int (test_rig_get_status (rig, 0), GST_OCL_VISION_FLOW_STATUS_NO_REFERENCE);
  fail_unless_equals_int (test_rig_get_status (rig, 1), GST_OCL_VISION_FLOW_STATUS_OK);
}

static void
seek (TestRig *rig, guint index)
{
  test_rig_flush (rig);
  push_pair (rig);
}

static void
renegotiate (TestRig *rig, guint index)
{
  test_rig_set_format (
      rig, index % 2 ? GST_VIDEO_FORMAT_NV12 : GST_VIDEO_FORMAT_RGB, index % 2 ? 16 : 21, 16);
  push_pair (rig);
}

static void
restart (TestRig *rig, guint index)
{
  gst_element_set_state (rig->bin, index % 2 ? GST_STATE_NULL : GST_STATE_READY);
  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_NV12, 16, 16));
  gst_element_set_state (rig->bin, GST_STATE_PAUSED);
  gst_element_set_state (rig->bin, GST_STATE_PLAYING);
  push_pair (rig);
}

GST_START_TEST (frames)
{
  check_steady ("frames", push_frame, 400, 100000);
}
GST_END_TEST

GST_START_TEST (seeks)
{
  check_steady ("seeks", seek, 30, 1000);
}
GST_END_TEST

GST_START_TEST (renegotiations)
{
  check_steady ("renegotiations", renegotiate, 20, 1000);
}
GST_END_TEST

GST_START_TEST (state_changes)
{
  check_steady ("state changes", restart, 6, 1000);
}
GST_END_TEST

TEST_GST_MAIN (longrun, frames, seeks, renegotiations, state_changes)
