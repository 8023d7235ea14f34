/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What classifyoverlay draws for tracked objects, zones and lines. */
#include "config.h"

#include <math.h>

#include "tests/support/results.h"

#define WIDTH 640
#define HEIGHT 360
#define BLACK 0x000000
#define WHITE 0xffffff

/* A walker's box is 20 by 60 pixels, and its feet stay on this row. */
#define GROUND 300
#define STEP 10

typedef struct
{
  TestRig *rig;
  guint frame;
  guint32 *colors; /* of the last frame */
} Stage;

static void
stage_clear (Stage *stage)
{
  test_rig_free (stage->rig);
  g_free (stage->colors);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Stage, stage_clear)

static Stage
stage_start (const gchar *properties)
{
  g_autofree gchar *description = g_strconcat ("classifyoverlay ", properties, NULL);

  return (Stage){ .rig = test_rig_new_started (description, GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT) };
}

/* A black frame, a tenth of a second after the last. */
static GstBuffer *
new_frame (Stage *stage)
{
  GstBuffer *frame = test_frame_new_plain (&stage->rig->info, BLACK);

  GST_BUFFER_PTS (frame) = stage->frame++ * GST_SECOND / 10;
  return frame;
}

/* Takes @frame, and keeps what a viewer would see of it. */
static void
show (Stage *stage, GstBuffer *frame)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_make_writable (test_rig_push (stage->rig, frame));
  GstVideoOverlayCompositionMeta *meta = gst_buffer_get_video_overlay_composition_meta (buffer);
  GstVideoFrame video;

  if (meta != NULL) {
    fail_unless (gst_video_frame_map (&video, &stage->rig->info, buffer, GST_MAP_READWRITE));
    fail_unless (gst_video_overlay_composition_blend (meta->overlay, &video));
    gst_video_frame_unmap (&video);
  }
  g_free (stage->colors);
  stage->colors = test_frame_get_colors (&stage->rig->info, buffer);
}

static guint32
get_color (const Stage *stage, gint x, gint y)
{
  return stage->colors[y * stage->rig->info.width + x];
}

static guint
count_drawn (const Stage *stage, GstVideoRectangle area)
{
  guint count = 0;

  for (gint i = 0; i < area.w * area.h; i++)
    count += get_color (stage, area.x + i % area.w, area.y + i / area.w) != BLACK;
  return count;
}

static GstOclVisionObject *
new_walker (gint id, const gchar *label, gint x)
{
  GstOclVisionObject *object = gst_ocl_vision_object_new (label, x - 10, GROUND - 60, 20, 60);

  object->id = id;
  object->is_tracked = TRUE;
  object->score = 0.9f;
  return object;
}

/* Takes @object. */
static GstBuffer *
with_object (GstBuffer *frame, GstOclVisionObject *object)
{
  g_autoptr (GPtrArray) objects =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_object_free);

  g_ptr_array_add (objects, object);
  gst_buffer_add_ocl_vision_objects (frame, WIDTH, HEIGHT, objects);
  return frame;
}

static void
walk (Stage *stage, gint from, gint to)
{
  for (gint x = from; x <= to; x += STEP)
    show (stage, with_object (new_frame (stage), new_walker (7, "person", x)));
}

static gboolean
has_trail_at (const Stage *stage, gint x)
{
  return get_color (stage, x, GROUND) != BLACK;
}

GST_START_TEST (an_object_keeps_its_color)
{
  g_auto (Stage) stage = stage_start ("");

  walk (&stage, 100, 100);
  const guint32 own = get_color (&stage, 90, GROUND - 30);
  fail_if (own == BLACK);

  show (&stage,
      with_object (with_object (new_frame (&stage), new_walker (8, "person", 400)),
          new_walker (7, "dog", 200)));
  fail_unless_equals_int (get_color (&stage, 190, GROUND - 30), own);
  fail_unless (test_color_distance (get_color (&stage, 390, GROUND - 30), own) > 50);

  /* Without a tracker the ids are only places in a list. */
  GstBuffer *frame = new_frame (&stage);
  for (gint id = 0; id < 2; id++) {
    GstOclVisionObject *detection = new_walker (id, "person", 100 + 200 * id);
    detection->is_tracked = FALSE;
    with_object (frame, detection);
  }
  show (&stage, frame);
  fail_if (get_color (&stage, 90, GROUND - 30) == BLACK);
  fail_unless_equals_int (
      get_color (&stage, 90, GROUND - 30), get_color (&stage, 290, GROUND - 30));
}
GST_END_TEST

#ifdef HAVE_PANGO
static guint
measure_tag (const gchar *properties, gint id, const gchar *label, gint others)
{
  g_auto (Stage) stage = stage_start (properties);
  GstBuffer *frame = with_object (new_frame (&stage), new_walker (id, label, 100));

  for (gint i = 0; i < others; i++)
    with_object (frame, new_walker (id + 1 + i, label, 500));
  show (&stage, frame);
  return count_drawn (&stage, (GstVideoRectangle){ 0, GROUND - 66, 350, 1 });
}

static void
check_tags (void)
{
  const guint usual = measure_tag ("", 1, "person", 0);

  fail_unless (measure_tag ("", 1234, "person", 0) > usual + 15);
  fail_unless (measure_tag ("", 1, "person on a bicycle", 0) > usual + 40);
  fail_unless_equals_int (measure_tag ("show-ids=false", 1234, "person", 0),
      measure_tag ("show-ids=false", 1, "person", 0));
  fail_unless_near (measure_tag ("", 1, "person", 60), usual / 3.0, usual / 5.0);
}
#endif

GST_START_TEST (a_tag_has_id_and_label_and_in_a_crowd_the_id)
{
#ifdef HAVE_PANGO
  check_tags ();
#else
  g_auto (Stage) stage = stage_start ("");

  walk (&stage, 100, 100);
  fail_unless_equals_int (count_drawn (&stage, (GstVideoRectangle){ 0, GROUND - 66, 350, 1 }), 0);
#endif
}
GST_END_TEST

GST_START_TEST (a_trail_is_as_long_as_its_time)
{
  g_auto (Stage) stage = stage_start ("trail-time=2");
  g_auto (Stage) without = stage_start ("trail-time=0");

  walk (&stage, 100, 400);
  for (gint x = 220; x < 390; x++)
    fail_unless (has_trail_at (&stage, x), "a gap at %d", x);
  fail_if (has_trail_at (&stage, 190));
  fail_unless_near (
      test_color_distance (get_color (&stage, 380, GROUND), get_color (&stage, 390, GROUND - 30)),
      0, 4);

  /* It is hidden with its object, and goes on when that returns. */
  show (&stage, new_frame (&stage));
  fail_unless_equals_int (count_drawn (&stage, (GstVideoRectangle){ 0, 0, WIDTH, HEIGHT }), 0);
  walk (&stage, 420, 420);
  fail_unless (has_trail_at (&stage, 300));

  walk (&without, 100, 150);
  fail_if (has_trail_at (&without, 130));
}
GST_END_TEST

GST_START_TEST (trails_end_where_the_scene_does)
{
  enum
  {
    NOTHING,
    SEEK,
    CUT,
    NEW_TRACKS,
    PAUSE,
    N_CAUSES
  };

  for (gint cause = NOTHING; cause < N_CAUSES; cause++) {
    g_auto (Stage) stage = stage_start ("");

    walk (&stage, 100, 150);
    stage.frame += cause == PAUSE ? 100 : 0;

    GstBuffer *frame = with_object (new_frame (&stage), new_walker (7, "person", 400));
    if (cause == SEEK)
      test_rig_flush (stage.rig);
    if (cause == CUT)
      gst_buffer_add_ocl_vision_flow_meta (frame, WIDTH, HEIGHT)->status =
          GST_OCL_VISION_FLOW_STATUS_SCENE_CUT;
    gst_buffer_add_ocl_vision_tracks_meta (frame, cause == NEW_TRACKS, NULL, 0);
    show (&stage, frame);
    fail_unless (has_trail_at (&stage, 130) == (cause == NOTHING), "cause %d", cause);
    fail_unless (has_trail_at (&stage, 300) == (cause == NOTHING), "cause %d", cause);
  }
}
GST_END_TEST

GST_START_TEST (trails_stay_on_the_ground_while_the_camera_pans)
{
  g_auto (Stage) stage = stage_start ("");

  /* The camera follows the walker, who so stays in the middle. */
  for (gint i = 0; i < 10; i++) {
    GstBuffer *frame = with_object (new_frame (&stage), new_walker (7, "person", 300));
    GstOclVisionFlowMeta *flow =
        test_add_flow (frame, &stage.rig->info, 16, test_motion_uniform, (gfloat[]){ -STEP, 0 });

    memcpy (flow->camera, (gfloat[]){ 1, 0, -STEP, 0, 1, 0 }, sizeof flow->camera);
    show (&stage, frame);
  }
  fail_unless (has_trail_at (&stage, 215));
  fail_if (has_trail_at (&stage, 200) || has_trail_at (&stage, 320));
}
GST_END_TEST

GST_START_TEST (landmarks_are_dots)
{
  for (gint is_shown = 0; is_shown < 2; is_shown++) {
    g_auto (Stage) stage = stage_start (is_shown ? "" : "show-landmarks=false");
    GstOclVisionObject *face = new_walker (7, "face", 100);

    gst_ocl_vision_object_set_landmarks (face, (gfloat[]){ 100, 260, -50, 1e30f }, 4);
    show (&stage, with_object (new_frame (&stage), face));
    fail_unless_equals_int (get_color (&stage, 100, 260) != BLACK, is_shown);
    fail_unless_equals_int (get_color (&stage, 100, 270), BLACK);
  }
}
GST_END_TEST

/* Every count is @count. */
static GstBuffer *
with_place (GstBuffer *frame, const gfloat *values, guint n_values, guint count)
{
  g_autoptr (GstOclVisionPlace) place = gst_ocl_vision_place_new ("door", values, n_values);

  place->entered = place->left = place->right = place->inside = count;
  gst_buffer_add_ocl_vision_place (frame, WIDTH, HEIGHT, place);
  return frame;
}

/* A triangle whose upper left corner is at @x, and a line. */
static void
show_places (Stage *stage, gfloat x, guint count)
{
  GstBuffer *frame = new_frame (stage);

  with_place (frame, (gfloat[]){ x, 100, x + 150, 100, x, 250 }, 6, count);
  show (stage, with_place (frame, (gfloat[]){ 500, 100, 500, 250 }, 4, count));
}

GST_START_TEST (zones_are_tinted_and_lines_drawn)
{
  g_auto (Stage) stage = stage_start ("");
  g_auto (Stage) without = stage_start ("show-places=false");

  show_places (&stage, 100, 0);
  fail_unless_near (test_color_distance (get_color (&stage, 130, 130), BLACK), 40, 15);
  fail_unless_equals_int (get_color (&stage, 230, 230), BLACK);
  fail_unless (test_color_distance (get_color (&stage, 100, 200), WHITE) < 40);
  fail_unless (test_color_distance (get_color (&stage, 500, 200), WHITE) < 40);
  fail_unless_equals_int (get_color (&stage, 510, 200), BLACK);

  show_places (&stage, 200, 0);
  fail_unless_equals_int (get_color (&stage, 130, 130), BLACK);
  fail_if (get_color (&stage, 230, 130) == BLACK);

  show_places (&without, 100, 0);
  fail_unless_equals_int (count_drawn (&without, (GstVideoRectangle){ 0, 0, WIDTH, HEIGHT }), 0);
}
GST_END_TEST

GST_START_TEST (captions_show_the_counts)
{
  const GstVideoRectangle captions[] = { { 0, 266, 340, 1 }, { 340, 266, 300, 1 } };

  for (guint i = 0; i < 4; i++) {
    const gboolean has_counts = i >= 2;
    g_auto (Stage) stage = stage_start (has_counts ? "" : "show-counts=false");

    show_places (&stage, 100, 1);
    const guint few = count_drawn (&stage, captions[i % 2]);
    show_places (&stage, 100, 1000);
#ifdef HAVE_PANGO
    fail_unless (few > 20);
    fail_unless_equals_int (count_drawn (&stage, captions[i % 2]) > few + 30, has_counts);
#else
    fail_unless_equals_int (count_drawn (&stage, captions[i % 2]), few);
#endif
  }
}
GST_END_TEST

GST_START_TEST (any_place_can_be_drawn)
{
  g_auto (Stage) stage = stage_start ("");
  GstBuffer *frame = new_frame (&stage);

  with_place (frame, (gfloat[]){ -1e4f, -1e4f, 3e4f, -1e4f, -1e4f, 3e4f }, 6, G_MAXUINT);
  with_place (frame, (gfloat[]){ -1e30f, 5, 1e30f, 1e30f }, 4, 1);
  with_place (frame, (gfloat[]){ -90, -90, -50, -90, -50, -50 }, 6, 1);
  with_place (frame, (gfloat[]){ 9, 9, 9, 9, 9, 9 }, 6, 1);
  show (&stage, with_place (frame, (gfloat[]){ 20, 20, 20, 20 }, 4, 1));
  fail_unless_near (test_color_distance (get_color (&stage, 300, 200), BLACK), 40, 15);
}
GST_END_TEST

GST_START_TEST (a_composition_has_trails_and_places)
{
  g_auto (Stage) blended = stage_start ("");
  g_auto (Stage) attached = stage_start ("");
  gint worst = 0;

  gst_harness_add_propose_allocation_meta (
      attached.rig->harness, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
  gst_harness_push_upstream_event (attached.rig->harness, gst_event_new_reconfigure ());

  for (gint i = 0; i < 2; i++) {
    Stage *stage = i == 0 ? &blended : &attached;

    walk (stage, 100, 150);
    show (stage,
        with_place (with_object (new_frame (stage), new_walker (7, "person", 160)),
            (gfloat[]){ 80, 200, 300, 220, 120, 340 }, 6, 2));
  }
  for (gint p = 0; p < WIDTH * HEIGHT; p++)
    worst = MAX (worst, test_color_distance (blended.colors[p], attached.colors[p]));
  fail_unless_near (worst, 0, 8);

  g_autoptr (GstBuffer) last = test_rig_push (
      attached.rig, with_object (new_frame (&attached), new_walker (7, "person", 170)));
  fail_if (gst_buffer_get_video_overlay_composition_meta (last) == NULL);
}
GST_END_TEST

TEST_GST_MAIN (classifyoverlay_tracks, an_object_keeps_its_color,
    a_tag_has_id_and_label_and_in_a_crowd_the_id, a_trail_is_as_long_as_its_time,
    trails_end_where_the_scene_does, trails_stay_on_the_ground_while_the_camera_pans,
    landmarks_are_dots, zones_are_tinted_and_lines_drawn, captions_show_the_counts,
    any_place_can_be_drawn, a_composition_has_trails_and_places)
