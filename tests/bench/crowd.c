/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What flowtrack costs for a crowd on 1080p frames, with reading and replacing the metas.
 *
 *   bench-crowd [OBJECTS]
 *
 * The objects wander, cross and carry their true flow. */
#include <gst/check/gstharness.h>
#include <gst/oclvision/oclvision.h>
#include <math.h>

#define WIDTH 1920
#define HEIGHT 1080
#define GRID 4
#define FRAMES 150
#define WARM_UP 30
#define BOX_WIDTH 28
#define BOX_HEIGHT 64

/* Each goes round a circle about its own point of a lattice. */
static void
get_place (guint object, guint count, guint frame, gfloat place[2])
{
  const guint columns = (guint) ceil (sqrt (count * 2.5)), rows = (count + columns - 1) / columns;
  const guint column = object % columns, row = object / columns;
  const gfloat angle = (gfloat) object * 2.4f + (gfloat) frame * (object % 2 ? 0.05f : -0.04f);

  place[0] = 40 + (gfloat) column * (WIDTH - 110.0f) / (gfloat) columns + 35 * cosf (angle);
  place[1] = 40 + (gfloat) row * (HEIGHT - 140.0f) / (gfloat) rows + 35 * sinf (angle);
}

static GstBuffer *
create_frame (GstBuffer *pixels, guint count, guint frame, gboolean is_detected)
{
  const gsize cells = (gsize) WIDTH / GRID * HEIGHT / GRID;
  GstBuffer *buffer = gst_buffer_copy (pixels);
  gfloat *vectors = g_new0 (gfloat, 2 * cells), *confidence = g_new (gfloat, cells);
  g_autoptr (GBytes) field = g_bytes_new_take (vectors, 2 * cells * sizeof (gfloat));
  g_autoptr (GBytes) trust = g_bytes_new_take (confidence, cells * sizeof (gfloat));
  g_autoptr (GPtrArray) objects =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_object_free);

  GST_BUFFER_PTS (buffer) = frame * GST_SECOND / 30;
  for (gsize i = 0; i < cells; i++)
    confidence[i] = 1;
  for (guint i = 0; i < count; i++) {
    gfloat before[2], now[2];

    get_place (i, count, frame, before);
    get_place (i, count, frame + 1, now);

    const gint left = (gint) now[0], top = (gint) now[1];
    GstOclVisionObject *object =
        gst_ocl_vision_object_new ("person", left, top, BOX_WIDTH, BOX_HEIGHT);

    object->score = 0.8f;
    g_ptr_array_add (objects, object);
    for (gint y = top / GRID; y < (top + BOX_HEIGHT) / GRID; y++) {
      for (gint x = 2 * (left / GRID); x < 2 * ((left + BOX_WIDTH) / GRID); x++)
        vectors[2 * y * (WIDTH / GRID) + x] = now[x % 2] - before[x % 2];
    }
  }

  GstOclVisionFlowMeta *flow = gst_buffer_add_ocl_vision_flow_meta (buffer, WIDTH, HEIGHT);

  gst_ocl_vision_flow_meta_set_field (flow, GRID, field, trust);
  flow->status = GST_OCL_VISION_FLOW_STATUS_OK;
  if (is_detected) {
    gst_buffer_add_ocl_vision_detection_meta (buffer);
    gst_buffer_add_ocl_vision_objects (buffer, WIDTH, HEIGHT, objects);
  }
  return buffer;
}

static void
measure (GstBuffer *pixels, guint count, guint interval)
{
  GstHarness *harness = gst_harness_new ("flowtrack");
  gint64 total = 0;
  guint shown = 0;

  gst_harness_set_src_caps_str (
      harness, "video/x-raw,format=NV12,width=1920,height=1080,framerate=30/1");
  for (guint frame = 0; frame < WARM_UP + FRAMES; frame++) {
    GstBuffer *input = create_frame (pixels, count, frame, frame % interval == 0);
    const gint64 start = g_get_monotonic_time ();
    g_autoptr (GstBuffer) output = gst_harness_push_and_pull (harness, input);

    total += frame >= WARM_UP ? g_get_monotonic_time () - start : 0;
    shown = gst_buffer_get_n_meta (output, GST_OCL_VISION_REGION_META_API_TYPE);
  }
  g_print ("inference-interval=%u: %.2f ms per frame, %u tracks at the end\n", interval,
      (gdouble) total / FRAMES / 1000, shown);
  gst_harness_teardown (harness);
}

int
main (int argc, char **argv)
{
  guint64 count = 500;

  gst_init (&argc, &argv);
  if (argc > 2 || (argc == 2 && !g_ascii_string_to_unsigned (argv[1], 10, 1, 4000, &count, NULL))) {
    g_printerr ("Usage: bench-crowd [OBJECTS]\n");
    return 2;
  }

  const gsize size = (gsize) WIDTH * HEIGHT * 3 / 2;
  guint8 *noise = g_malloc (size);
  g_autoptr (GstBuffer) pixels = gst_buffer_new_wrapped (noise, size);

  for (gsize i = 0; i < size; i++)
    noise[i] = (guint8) (112 + (i * 2654435761U >> 16) % 32);
  measure (pixels, (guint) count, 1);
  measure (pixels, (guint) count, 5);
  return 0;
}
