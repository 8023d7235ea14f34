/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* patchmatchflow, visiondetect and flowtrack on clips with true tracks, scored by HOTA (Luiten et
 * al., 2021). Needs tracks/ and detectors/yolox_nano of OCLVISION_TEST_DATA, and opencv-doc. */
#include <math.h>

#include "ocl/track/assignment.h"
#include "tests/support/chain.h"
#include "tests/support/results.h"
#include "tests/support/tracks.h"

#define PETS_VIDEO "/usr/share/doc/opencv-doc/examples/data/vtest.avi"

/* The mean HOTA of ByteTrack on PETS and TUD-Campus with the same detector on every frame, as
 * tests/bench/tracking.py measures it. */
#define BYTETRACK 48.9

#define N_THRESHOLDS 19

static const guint intervals[] = { 1, 5, 10, 0 };
#define N_RUNS G_N_ELEMENTS (intervals)

static void
take_frame (GstElement *sink, GstBuffer *buffer, GstPad *pad, TestTracks *tracks)
{
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);

  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];

    test_tracks_add (
        tracks, tracks->n_frames, object->id, object->x, object->y, object->w, object->h);
  }
  tracks->n_detected += gst_buffer_get_ocl_vision_detection_meta (buffer, 0) != NULL;
  tracks->n_frames++;
}

/* The tracks for each of the intervals. */
static TestTracks *
run (const gchar *clip, const gchar *label)
{
  g_autofree gchar *relative = g_strdup_printf ("tracks/%s/video.mp4", clip);
  g_autofree gchar *video =
      g_str_has_prefix (clip, "PETS") ? g_strdup (PETS_VIDEO) : test_data_path (relative);
  g_autofree gchar *model = test_data_path ("detectors/yolox_nano");
  g_autoptr (GString) branches = g_string_new (NULL);
  TestTracks *runs = g_new0 (TestTracks, N_RUNS);

  for (guint i = 0; i < N_RUNS; i++) {
    g_string_append_printf (branches,
        " t. ! queue ! visiondetect model-file=\"%s\" classes=%s inference-interval=%u ! flowtrack "
        "! fakesink name=sink%u signal-handoffs=true",
        model, label, intervals[i], i);
  }

  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "filesrc location=\"%s\" ! decodebin ! patchmatchflow ! tee name=t %s", video, branches->str);

  for (guint i = 0; i < N_RUNS; i++) {
    g_autofree gchar *name = g_strdup_printf ("sink%u", i);
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), name);

    g_signal_connect (sink, "handoff", G_CALLBACK (take_frame), &runs[i]);
  }
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless_equals_string (GST_MESSAGE_TYPE_NAME (end), "eos");
  return runs;
}

/* For each pair of a true and a found id */
typedef struct
{
  gdouble affinity[TEST_MAX_TRUE_IDS][TEST_MAX_IDS]; /* on how many frames they might be the same */
  guint hits[N_THRESHOLDS][TEST_MAX_TRUE_IDS][TEST_MAX_IDS]; /* and are, at each least IoU */
} Tally;

static void
add_affinities (Tally *tally, const TestBoxes *marked, const TestBoxes *found)
{
  gfloat ious[TEST_MAX_BOXES][TEST_MAX_BOXES], rows[TEST_MAX_BOXES] = { 0 },
                                               columns[TEST_MAX_BOXES] = { 0 };

  for (guint m = 0; m < marked->count; m++) {
    for (guint f = 0; f < found->count; f++) {
      ious[m][f] = ocl_bounds_get_iou (marked->boxes[m], found->boxes[f]);
      rows[m] += ious[m][f];
      columns[f] += ious[m][f];
    }
  }
  for (guint m = 0; m < marked->count; m++) {
    for (guint f = 0; f < found->count; f++) {
      if (ious[m][f] > 0)
        tally->affinity[marked->ids[m]][found->ids[f]] +=
            ious[m][f] / (rows[m] + columns[f] - ious[m][f]);
    }
  }
}

static void
add_hits (Tally *tally, const TestTracks *truth, const TestTracks *tracks, guint index)
{
  const TestBoxes *marked = &truth->frames[index], *found = &tracks->frames[index];
  OclPair pairs[TEST_MAX_BOXES * TEST_MAX_BOXES];
  gint owners[TEST_MAX_BOXES];
  guint n_pairs = 0;

  for (guint m = 0; m < marked->count; m++) {
    for (guint f = 0; f < found->count; f++) {
      const gdouble common = tally->affinity[marked->ids[m]][found->ids[f]];
      const gdouble all = truth->lengths[marked->ids[m]] + tracks->lengths[found->ids[f]] - common;
      const gfloat iou = ocl_bounds_get_iou (marked->boxes[m], found->boxes[f]);

      /* Scaled so that the assignment's tolerance does not matter */
      pairs[n_pairs++] = (OclPair){ m, f, 1000 * iou * (gfloat) (common / all) };
    }
  }
  ocl_assign (pairs, n_pairs, owners, found->count);
  for (guint f = 0; f < found->count; f++) {
    for (guint t = 0; owners[f] >= 0 && t < N_THRESHOLDS; t++) {
      tally->hits[t][marked->ids[owners[f]]][found->ids[f]] +=
          ocl_bounds_get_iou (marked->boxes[owners[f]], found->boxes[f]) >= (gfloat) (t + 1) / 20;
    }
  }
}

static gdouble
get_hota (const TestTracks *truth, const TestTracks *tracks)
{
  g_autofree Tally *tally = g_new0 (Tally, 1);
  gdouble sum = 0;

  for (guint i = 0; i < TEST_MAX_FRAMES; i++)
    add_affinities (tally, &truth->frames[i], &tracks->frames[i]);
  for (guint i = 0; i < TEST_MAX_FRAMES; i++)
    add_hits (tally, truth, tracks, i);
  for (guint t = 0; t < N_THRESHOLDS; t++) {
    gdouble association = 0, total = 0;

    for (guint i = 0; i < TEST_MAX_TRUE_IDS * TEST_MAX_IDS; i++) {
      const guint true_id = i / TEST_MAX_IDS, id = i % TEST_MAX_IDS;
      const gdouble hits = tally->hits[t][true_id][id];

      if (hits > 0)
        association += hits * hits / (truth->lengths[true_id] + tracks->lengths[id] - hits);
      total += hits;
    }
    sum += sqrt (association / (truth->n_boxes + tracks->n_boxes - total));
  }
  return 100 * sum / N_THRESHOLDS;
}

GST_START_TEST (beats_bytetrack_on_a_fraction_of_the_detections)
{
  const gchar *clips[] = { "TUD-Campus", "PETS09-S2L1" };
  const gdouble targets[N_RUNS] = { BYTETRACK + 5, BYTETRACK, 0.9 * BYTETRACK, BYTETRACK };
  const guint n_clips = G_N_ELEMENTS (clips);
  gdouble means[N_RUNS] = { 0 };

  for (guint c = 0; c < n_clips; c++) {
    g_autofree TestTracks *truth = test_tracks_read (clips[c]);
    g_autofree TestTracks *runs = run (clips[c], "person");

    fail_unless_near (get_hota (truth, truth), 100, 1e-6);
    for (guint i = 0; i < N_RUNS; i++) {
      const gdouble hota = get_hota (truth, &runs[i]);

      g_print ("%s, inference-interval=%u: HOTA %.1f with %u detections\n", clips[c], intervals[i],
          hota, runs[i].n_detected);
      means[i] += hota / n_clips;
      fail_unless (intervals[i] != 0 || runs[i].n_detected < runs[i].n_frames / 2);
    }
  }
  for (guint i = 0; i < N_RUNS; i++)
    fail_unless (means[i] >= targets[i], "HOTA is %.1f at interval %u", means[i], intervals[i]);
}
GST_END_TEST

/* On each frame, the box that fits the true one best must have the same id. */
static void
check_one_id (const gchar *clip, const gchar *label)
{
  g_autofree TestTracks *truth = test_tracks_read (clip);
  g_autofree TestTracks *runs = run (clip, label);

  for (guint r = 0; r < N_RUNS; r++) {
    guint covered = 0;
    gint id = 0;

    for (guint i = 0; i < runs[r].n_frames; i++) {
      const TestBoxes *found = &runs[r].frames[i];
      gfloat best = 0.2f;
      gint nearest = 0;

      for (guint f = 0; f < found->count; f++) {
        const gfloat iou = ocl_bounds_get_iou (truth->frames[i].boxes[0], found->boxes[f]);

        nearest = iou > best ? found->ids[f] : nearest;
        best = MAX (best, iou);
      }
      id = id != 0 ? id : nearest;
      fail_unless (nearest == 0 || nearest == id, "%s at interval %u: id %d becomes %d on frame %u",
          clip, intervals[r], id, nearest, i);
      covered += nearest != 0;
    }
    fail_unless (covered >= 0.9 * truth->n_boxes, "%s at interval %u: %u frames are covered", clip,
        intervals[r], covered);
  }
}

GST_START_TEST (keeps_one_id_under_a_moving_camera)
{
  check_one_id ("davis-parkour", "person");
  check_one_id ("davis-car-roundabout", "car");
}
GST_END_TEST

int
main (int argc, char **argv)
{
  const TFun functions[] = { keeps_one_id_under_a_moving_camera,
    beats_bytetrack_on_a_fraction_of_the_detections };

  g_free (test_data_path ("tracks"));
  gst_check_init (&argc, &argv);

  g_autoptr (GstElementFactory) decoder = gst_element_factory_find ("avdec_h264");

  if (decoder == NULL)
    return test_skip ("this GStreamer has no avdec_h264");
  if (!g_file_test (PETS_VIDEO, G_FILE_TEST_EXISTS))
    return test_skip ("opencv-doc is not installed");
  return test_gst_run ("flowtrack-clips", functions,
      "keeps_one_id_under_a_moving_camera, beats_bytetrack_on_a_fraction_of_the_detections");
}
