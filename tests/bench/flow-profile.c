/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the flow's time goes, by level and kernel, for frames that are already on the device.
 *
 *   bench-flow-profile FILE WIDTH HEIGHT fast|balanced|best GRID-SIZE [FRAMES [ROUNDS]]
 *
 * FILE holds raw grey frames. Each frame counts with its quickest round, which keeps other work on
 * the machine out of the figures. The checksum of the vectors is the same on every device. */
#include <stdlib.h>

#include "ocl/flow/flow.h"
#include "tests/support/frames.h"
#include "tests/support/support.h"

/* These have no reference or no history, and are not timed. */
#define WARM_UP 2

typedef struct
{
  OclContext *context;
  OclFlowParams params;
  GPtrArray *frames; /* TestFrame */
  guint rounds;
  GChecksum *checksum;
} Bench;

static void
require (const GError *error)
{
  if (error != NULL) {
    g_printerr ("%s\n", error->message);
    exit (EXIT_FAILURE);
  }
}

/* Lowers the times in @least to those of @profile, and takes that over. */
static GArray *
keep_quickest (GArray *least, GArray *profile)
{
  for (guint i = 0; least != NULL && i < MIN (least->len, profile->len); i++) {
    guint64 *time = &g_array_index (profile, OclProfileEntry, i).nanoseconds;

    *time = MIN (*time, g_array_index (least, OclProfileEntry, i).nanoseconds);
  }
  g_clear_pointer (&least, g_array_unref);
  return profile;
}

static void
print_profiles (GArray **profiles, guint count)
{
  gdouble total = 0;

  for (guint i = 0; i < profiles[0]->len; i++) {
    const OclProfileEntry *entry = &g_array_index (profiles[0], OclProfileEntry, i);
    gdouble ms = 0;

    for (guint frame = 0; frame < count; frame++)
      ms += (gdouble) g_array_index (profiles[frame], OclProfileEntry, i).nanoseconds / 1e6 / count;
    g_print ("%-10s %-16s %2u %8.3f\n", entry->label, entry->kernel, entry->count, ms);
    total += ms;
  }
  g_print ("%.3f ms in commands\n", total);
}

/* Returns the ms per frame. */
static gdouble
play (Bench *bench, OclStreamFlags flags)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclStream) stream = ocl_stream_new (bench->context, "bench", flags, &error);
  require (error);
  g_autoptr (OclFlow) flow = ocl_flow_new (stream, &bench->params, &error);
  require (error);
  guint count = bench->frames->len;
  g_autofree OclFrame *frames = g_new (OclFrame, count);
  g_autofree gint64 *times = g_new0 (gint64, count);
  g_autofree GArray **profiles = g_new0 (GArray *, count);
  gdouble ms = 0;

  for (guint i = 0; i < count; i++)
    frames[i] = test_frame_upload (bench->frames->pdata[i], stream);
  for (guint round = 0; round < bench->rounds; round++) {
    ocl_flow_reset (flow);
    for (guint i = 0; i < count; i++) {
      g_auto (OclFlowResult) result = { 0 };
      gint64 start = g_get_monotonic_time ();

      ocl_flow_process (flow, &frames[i], &result, &error);
      require (error);
      times[i] = MIN (g_get_monotonic_time () - start, round > 0 ? times[i] : G_MAXINT64);
      if (flags & OCL_STREAM_PROFILE)
        profiles[i] = keep_quickest (profiles[i], ocl_stream_take_profile (stream));
      else if (round == 0 && result.vectors != NULL)
        g_checksum_update (bench->checksum, g_bytes_get_data (result.vectors, NULL),
            (gssize) g_bytes_get_size (result.vectors));
    }
  }
  if (flags & OCL_STREAM_PROFILE)
    print_profiles (profiles + WARM_UP, count - WARM_UP);
  for (guint i = 0; i < count; i++) {
    ms += i < WARM_UP ? 0 : (gdouble) times[i] / 1e3 / (count - WARM_UP);
    g_clear_pointer (&profiles[i], g_array_unref);
  }
  return ms;
}

int
main (int argc, char **argv)
{
  if (argc < 6) {
    g_printerr (
        "usage: %s FILE WIDTH HEIGHT fast|balanced|best GRID-SIZE [FRAMES [ROUNDS]]\n", argv[0]);
    return EXIT_FAILURE;
  }

  g_autoptr (GError) error = NULL;
  g_autoptr (GMappedFile) file = g_mapped_file_new (argv[1], FALSE, &error);
  require (error);
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) test_frame_free);
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);
  TestFrameParams shape = { .width = MAX (atoi (argv[2]), 1), .height = MAX (atoi (argv[3]), 1) };
  Bench bench = { context,
    { shape.width, shape.height, .grid_size = atoi (argv[5]),
        .quality = g_str_equal (argv[4], "fast") ? OCL_FLOW_QUALITY_FAST
            : g_str_equal (argv[4], "best")      ? OCL_FLOW_QUALITY_BEST
                                                 : OCL_FLOW_QUALITY_BALANCED,
        .scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD },
    frames, argc > 7 ? MAX (atoi (argv[7]), 1) : 3, checksum };
  gsize size = (gsize) shape.width * shape.height;
  gsize count =
      MIN (g_mapped_file_get_length (file) / size, (gsize) (argc > 6 ? atoi (argv[6]) : 12));

  if (count <= WARM_UP) {
    g_printerr ("at least %d frames are needed\n", WARM_UP + 1);
    return EXIT_FAILURE;
  }
  for (gsize i = 0; i < count; i++) {
    const guint8 *pixels = (const guint8 *) g_mapped_file_get_contents (file) + i * size;

    g_ptr_array_add (frames, test_frame_new_from_grey (&shape, pixels));
  }
  play (&bench, OCL_STREAM_PROFILE);
  gdouble ms = play (&bench, OCL_STREAM_DEFAULT);
  g_print ("%.3f ms a frame on %s; checksum %.8s\n", ms, ocl_context_get_device (context)->name,
      g_checksum_get_string (checksum));
  return EXIT_SUCCESS;
}
