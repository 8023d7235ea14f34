/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Our memory gives the last bytes written, on whichever side they were written and are read. */
#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisionframe.h"
#include "gst/common/gstoclvisionframemapper.h"
#include "gst/oclvision/gstoclvisionmemory-private.h"
#include "ocl/base/error.h"
#include "ocl/runtime/context-private.h"
#include "tests/support/rig.h"

#define WIDTH 64
#define HEIGHT 48
#define LUMA ((gsize) WIDTH * HEIGHT)
#define SIZE (LUMA * 3 / 2)

#define DEVICE_READ (GST_MAP_OCL_VISION_DEVICE | GST_MAP_READ)
#define DEVICE_WRITE (GST_MAP_OCL_VISION_DEVICE | GST_MAP_WRITE)

/* A context of its own, and what an element has on it. */
typedef struct
{
  GstOclVisionContext *context;
  OclStream *stream;
  GstOclVisionFrameMapper *mapper;
  GstBufferPool *pool;
  GstVideoInfo info;
} Device;

static Device *
device_new (void)
{
  g_autoptr (OclContext) engine = ocl_context_new (NULL, NULL, NULL);
  Device *self = g_new0 (Device, 1);

  gst_ocl_vision_categories_init ();
  gst_video_info_set_format (&self->info, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  self->context = gst_ocl_vision_context_new_for_engine (engine);
  self->stream = ocl_stream_new (engine, "test", OCL_STREAM_DEFAULT, NULL);
  self->mapper = gst_ocl_vision_frame_mapper_new (NULL, self->context, self->stream);
  self->pool = gst_ocl_vision_buffer_pool_new (self->context);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&self->info);
  GstStructure *config = gst_buffer_pool_get_config (self->pool);
  gst_buffer_pool_config_set_params (config, caps, SIZE, 0, 0);
  fail_unless (gst_buffer_pool_set_config (self->pool, config));
  fail_unless (gst_buffer_pool_set_active (self->pool, TRUE));
  return self;
}

static void
device_free (Device *self)
{
  gst_buffer_pool_set_active (self->pool, FALSE);
  gst_object_unref (self->pool);
  gst_ocl_vision_frame_mapper_free (self->mapper);
  ocl_stream_free (self->stream);
  gst_object_unref (self->context);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Device, device_free)

/* Each seed gives other bytes, which do not repeat at a plane's distance. */
static guint8 *
make_pattern (guint seed)
{
  guint8 *bytes = g_malloc (SIZE);

  for (gsize i = 0; i < SIZE; i++)
    bytes[i] = (guint8) ((i + seed) % 251);
  return bytes;
}

static void
write_on_host (GstBuffer *buffer, guint seed)
{
  g_autofree guint8 *bytes = make_pattern (seed);

  fail_unless_equals_int (gst_buffer_fill (buffer, 0, bytes, SIZE), SIZE);
}

static void
check_on_host (GstBuffer *buffer, guint seed)
{
  g_autofree guint8 *bytes = make_pattern (seed);

  fail_unless (gst_buffer_memcmp (buffer, 0, bytes, SIZE) == 0);
}

static void
write_on_device (Device *device, GstBuffer *buffer, guint seed)
{
  g_autofree guint8 *bytes = make_pattern (seed);
  OclFrame frame;

  fail_unless (gst_ocl_vision_frame_mapper_map (
      device->mapper, buffer, &device->info, GST_MAP_WRITE, &frame, NULL));
  ocl_stream_write (device->stream, frame.buffer, 0, bytes, SIZE);
  fail_unless (gst_ocl_vision_frame_mapper_finish (device->mapper, NULL, NULL));
}

static void
check_device_buffer (OclBuffer *buffer, guint seed)
{
  g_autofree guint8 *bytes = make_pattern (seed);
  guint8 read[SIZE];

  fail_unless (ocl_buffer_read (buffer, 0, read, SIZE, NULL));
  fail_unless (memcmp (read, bytes, SIZE) == 0);
}

/* Returns how many uploads it took. */
static guint
check_on_device (Device *device, GstBuffer *buffer, guint seed)
{
  OclFrame frame;

  fail_unless (gst_ocl_vision_frame_mapper_map (
      device->mapper, buffer, &device->info, GST_MAP_READ, &frame, NULL));
  fail_unless (ocl_stream_finish (device->stream, NULL));
  check_device_buffer (frame.buffer, seed);
  fail_unless (gst_ocl_vision_frame_mapper_finish (device->mapper, buffer, NULL));
  return gst_ocl_vision_frame_mapper_take_uploads (device->mapper);
}

typedef enum
{
  ORIGIN_POOL,
  ORIGIN_SYSTEM,
  ORIGIN_SPLIT,
  N_ORIGINS,
} Origin;

static GstBuffer *
new_frame (Device *device, Origin origin, guint seed)
{
  g_autoptr (GstBuffer) source = NULL;

  if (origin == ORIGIN_POOL)
    gst_buffer_pool_acquire_buffer (device->pool, &source, NULL);
  else
    source = gst_buffer_new_allocate (NULL, origin == ORIGIN_SPLIT ? LUMA : SIZE, NULL);
  if (origin == ORIGIN_SPLIT)
    gst_buffer_append_memory (source, gst_allocator_alloc (NULL, SIZE - LUMA, NULL));
  write_on_host (source, seed);
  return origin == ORIGIN_POOL ? g_steal_pointer (&source) : gst_ocl_vision_frame_adopt (source);
}

GST_START_TEST (each_side_sees_what_the_other_wrote)
{
  g_autoptr (Device) device = device_new ();

  for (Origin origin = 0; origin < N_ORIGINS; origin++) {
    g_autoptr (GstBuffer) frame = new_frame (device, origin, 1);

    fail_unless_equals_int (check_on_device (device, frame, 1), 1);
    check_on_host (frame, 1);
    fail_unless_equals_int (check_on_device (device, frame, 1), 0);
    fail_if (gst_is_ocl_vision_memory (gst_buffer_peek_memory (frame, 0)));

    write_on_host (frame, 2);
    fail_unless_equals_int (check_on_device (device, frame, 2), 1);

    write_on_device (device, frame, 3);
    gst_ocl_vision_frame_drop_device_copy (frame);
    fail_unless_equals_int (check_on_device (device, frame, 3), 0);
    check_on_host (frame, 3);
    gst_ocl_vision_frame_drop_device_copy (frame);
    fail_unless_equals_int (check_on_device (device, frame, 3), 1);
  }
}
GST_END_TEST

GST_START_TEST (the_map_flag_maps_on_the_device)
{
  g_autoptr (Device) device = device_new ();
  g_autoptr (GstBuffer) frame = new_frame (device, ORIGIN_POOL, 1);
  g_autoptr (GstBuffer) homeless = new_frame (device, ORIGIN_SYSTEM, 1);
  g_autofree guint8 *bytes = make_pattern (2);
  GstMemory *memory = gst_buffer_peek_memory (frame, 0);
  GstMapInfo map, other;

  fail_if (gst_memory_map (gst_buffer_peek_memory (homeless, 0), &map, DEVICE_READ));

  fail_unless (gst_memory_map (memory, &map, DEVICE_READ | DEVICE_WRITE));
  check_device_buffer (gst_ocl_vision_map_get_buffer (&map), 1);
  fail_if (gst_memory_map (memory, &other, GST_MAP_READ));
  fail_unless (ocl_buffer_write (gst_ocl_vision_map_get_buffer (&map), 0, bytes, SIZE, NULL));
  gst_memory_unmap (memory, &map);
  fail_unless_equals_int (check_on_device (device, frame, 2), 0);
  check_on_host (frame, 2);

  /* An upload in the middle of a write on the host is not kept. */
  fail_unless (gst_memory_map (memory, &map, GST_MAP_READWRITE));
  fail_unless (gst_memory_map (memory, &other, DEVICE_READ));
  gst_memory_unmap (memory, &other);
  write_on_host (frame, 3);
  gst_memory_unmap (memory, &map);
  fail_unless_equals_int (check_on_device (device, frame, 3), 1);
}
GST_END_TEST

GST_START_TEST (a_write_to_part_of_a_frame_keeps_the_rest)
{
  g_autoptr (Device) device = device_new ();
  g_autofree guint8 *expected = make_pattern (2);
  static const guint8 mark[] = { 255, 254 };

  memcpy (expected, mark, sizeof mark);
  expected[SIZE - 1] = 253;
  for (Origin origin = 0; origin < N_ORIGINS; origin++) {
    g_autoptr (GstBuffer) frame = new_frame (device, origin, 1);
    OclFrame mapped;

    write_on_device (device, frame, 2);
    fail_unless (gst_ocl_vision_frame_mapper_map (
        device->mapper, frame, &device->info, GST_MAP_READWRITE, &mapped, NULL));
    ocl_stream_write (device->stream, mapped.buffer, 0, mark, sizeof mark);
    fail_unless (gst_ocl_vision_frame_mapper_finish (device->mapper, NULL, NULL));
    gst_buffer_memset (frame, SIZE - 1, 253, 1);
    fail_unless (gst_buffer_memcmp (frame, 0, expected, SIZE) == 0);
  }
}
GST_END_TEST

GST_START_TEST (shares_copies_and_views_keep_their_pixels)
{
  g_autoptr (Device) device = device_new ();
  g_autofree guint8 *bytes = make_pattern (2);

  for (Origin origin = 0; origin < N_ORIGINS; origin++) {
    g_autoptr (GstBuffer) frame = new_frame (device, origin, 1);

    write_on_device (device, frame, 2);
    g_autoptr (GstBuffer) view = gst_ocl_vision_frame_new_view (frame);
    write_on_device (device, frame, 3);
    g_autoptr (GstBuffer) deep = gst_buffer_copy_deep (frame);
    g_autoptr (GstBuffer) second_view = gst_ocl_vision_frame_new_view (frame);
    write_on_host (frame, 4);
    g_autoptr (GstBuffer) shallow = gst_buffer_copy (frame);
    OclFrame refused;
    fail_if (gst_ocl_vision_frame_mapper_map (
        device->mapper, frame, &device->info, GST_MAP_WRITE, &refused, NULL));
    /* In GStreamer 1.26 the copy of a pool's buffer holds a reference to it. */
    frame = gst_buffer_make_writable (frame);
    write_on_host (frame, 5);

    g_autoptr (GstBuffer) part = gst_buffer_copy_region (view, GST_BUFFER_COPY_MEMORY, LUMA - 5, 9);
    fail_unless (gst_buffer_memcmp (part, 0, bytes + LUMA - 5, 9) == 0);
    fail_unless_equals_int (check_on_device (device, view, 2), 0);
    check_on_host (deep, 3);
    check_on_host (second_view, 3);
    check_on_host (shallow, 4);
    check_on_device (device, frame, 5);
  }
}
GST_END_TEST

GST_START_TEST (a_frame_moves_between_contexts_and_outlives_them)
{
  for (Origin origin = 0; origin < N_ORIGINS; origin++) {
    Device *one = device_new (), *other = device_new ();
    g_autoptr (GstBuffer) frame = new_frame (one, origin, 1);

    write_on_device (one, frame, 2);
    fail_unless_equals_int (check_on_device (other, frame, 2), 1);
    write_on_device (other, frame, 3);
    device_free (one);
    device_free (other);
    check_on_host (frame, 3);
  }
}
GST_END_TEST

GST_START_TEST (a_lost_context_takes_only_what_was_there_alone)
{
  g_autoptr (Device) lost = device_new ();
  g_autoptr (Device) next = device_new ();
  g_autoptr (GstBuffer) uploaded = new_frame (lost, ORIGIN_POOL, 1);
  g_autoptr (GstBuffer) written = new_frame (lost, ORIGIN_POOL, 1);
  g_autoptr (GstBuffer) unfinished = new_frame (lost, ORIGIN_POOL, 3);
  GstMapInfo map;
  OclFrame frame;

  check_on_device (lost, uploaded, 1);
  write_on_device (lost, written, 2);
  fail_unless (gst_ocl_vision_frame_mapper_map (
      lost->mapper, unfinished, &lost->info, GST_MAP_WRITE, &frame, NULL));
  ocl_context_report (
      lost->context->engine, g_error_new (OCL_ERROR, OCL_ERROR_DEVICE_LOST, "unplugged"), NULL);
  fail_if (gst_ocl_vision_frame_mapper_finish (lost->mapper, NULL, NULL));

  fail_if (gst_memory_map (gst_buffer_peek_memory (uploaded, 0), &map, DEVICE_READ));
  fail_unless_equals_int (check_on_device (next, uploaded, 1), 1);
  check_on_host (unfinished, 3);
  fail_if (gst_memory_map (gst_buffer_peek_memory (written, 0), &map, GST_MAP_READ));
  write_on_device (next, written, 4);
  check_on_host (written, 4);
}
GST_END_TEST

static gpointer
read_and_write (gpointer data)
{
  g_autoptr (GstBuffer) shared = data;
  g_autoptr (GstBuffer) own = gst_ocl_vision_frame_new_view (shared);

  check_on_host (shared, 2);
  check_on_host (own, 2);
  write_on_host (own, 3);
  check_on_host (shared, 2);
  return NULL;
}

GST_START_TEST (branches_of_a_tee_download_at_once)
{
  g_autoptr (Device) device = device_new ();
  GThread *threads[4];

  for (guint round = 0; round < 4 * N_ORIGINS; round++) {
    g_autoptr (GstBuffer) frame = new_frame (device, round % N_ORIGINS, 1);

    write_on_device (device, frame, 2);
    for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
      threads[i] = g_thread_new ("branch", read_and_write, gst_buffer_ref (frame));
    for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
      g_thread_join (threads[i]);
  }
}
GST_END_TEST

GST_START_TEST (written_frames_reuse_one_device_buffer)
{
  g_autoptr (Device) device = device_new ();

  for (guint i = 0; i < 5; i++) {
    g_autoptr (GstBuffer) frame = new_frame (device, ORIGIN_POOL, 0);

    write_on_device (device, frame, i);
    check_on_host (frame, i);
  }
  fail_unless_equals_int (
      ocl_account_get_usage (ocl_stream_get_account (device->stream)).allocations, 1);
}
GST_END_TEST

TEST_GST_MAIN (memory, each_side_sees_what_the_other_wrote, the_map_flag_maps_on_the_device,
    a_write_to_part_of_a_frame_keeps_the_rest, shares_copies_and_views_keep_their_pixels,
    a_frame_moves_between_contexts_and_outlives_them,
    a_lost_context_takes_only_what_was_there_alone, branches_of_a_tee_download_at_once,
    written_frames_reuse_one_device_buffer)
