/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the detectors' decoders, from the choice of one to the merging of tiles.
 *
 * The input's first bytes pick a family's outputs, change some of their sizes and choose settings.
 * The rest are the outputs' values. A model is either refused with an error, or gives valid
 * objects. */
#include <glib/gstdio.h>
#include <math.h>
#include <stdint.h>

#include "ocl/inference/decoders/list.h"
#include "tests/ocl/inference/detecting.h"
#include "tests/support/support.h"

#define WIDTH 70
#define HEIGHT 50
#define MAX_ELEMENTS 20000

/* For an input of 64x32, whose grids have 32, 8 and 2 cells */
static const gchar *const layouts[] = {
  "o:1x42x7",
  "o:1x7x42",
  "o:1x126x6",
  "o:1x42x35",
  "a:1x8x4x8 b:1x8x2x4 c:1x8x1x2",
  "a:1x67x4x8 b:1x67x2x4 c:1x67x1x2",
  "a:1x18x4x8 b:1x18x2x4 c:1x18x1x2",
  "a:1x3x4x8x6 b:1x3x2x4x6 c:1x3x1x2x6",
  "a:1x32x3 b:1x8x3 c:1x32x32 d:1x8x32",
  "a:1x64x4x8 b:1x3x4x8 c:1x64x2x4 d:1x3x2x4",
  "a:1x32x1 b:1x32x1 c:1x32x4 d:1x32x10",
  "o:1x1x20x7",
  "logits:1x10x4 pred_boxes:1x10x4",
  "scores:1x20x2 boxes:1x20x4",
  "o:1x20x6",
  "o:20x7 n:1",
  "dets:1x20x5 labels:1x20",
  "labels:20 boxes:20x4 scores:20",
};

static const gint sizes[] = { 1, 2, 3, 4, 5, 6, 7, 8, 10, 32, 33, 42, 64, 65, 126, 260 };

#define NAME(name, blurb) #name,
static const gchar *const decoders[] = { OCL_DETECTOR_DECODERS (NAME) };

static OclContext *context;
static OclStream *stream;
static TestFrame *frame;
static gchar *folder, *labels_path;

typedef struct
{
  const guint8 *data;
  gsize size, place;
} Bytes;

/* They begin again when they run out. */
static guint
take (Bytes *bytes)
{
  return bytes->data[bytes->place++ % bytes->size];
}

static gfloat
take_value (Bytes *bytes)
{
  static const gfloat extremes[] = { NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 1e-40f, -0.0f, 1e6f };
  guint kind = take (bytes), byte = take (bytes);

  if (kind >= 240)
    return extremes[byte % G_N_ELEMENTS (extremes)];
  return kind % 3 == 0 ? (gfloat) byte / 255
      : kind % 3 == 1  ? (gfloat) byte / 4
                       : (gfloat) byte / 16 - 8;
}

/* FALSE if the outputs would be too large. */
static gboolean
write_model (Bytes *bytes)
{
  g_auto (GStrv) outputs = g_strsplit (layouts[take (bytes) % G_N_ELEMENTS (layouts)], " ", -1);
  g_autoptr (GString) ports = g_string_new ("images:1x3x32x64 >");
  g_autoptr (GString) values = g_string_new (NULL);
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
  gint64 counts[4];

  for (guint i = 0; outputs[i] != NULL; i++) {
    g_auto (GStrv) parts = g_strsplit_set (strchr (outputs[i], ':') + 1, "x", -1);

    counts[i] = 1;
    g_string_append_printf (ports, " %.*s", (gint) strcspn (outputs[i], ":"), outputs[i]);
    for (guint k = 0; parts[k] != NULL; k++) {
      guint change = take (bytes);
      gint64 size = change >= 240 ? sizes[change - 240] : g_ascii_strtoll (parts[k], NULL, 10);

      g_string_append_printf (ports, "%c%" G_GINT64_FORMAT, k == 0 ? ':' : 'x', size);
      counts[i] *= size;
    }
    if (counts[i] > MAX_ELEMENTS)
      return FALSE;
  }
  for (guint i = 0; outputs[i] != NULL; i++) {
    for (gint64 k = 0; k < counts[i]; k++)
      g_string_append_c (g_string_append (values,
                             g_ascii_formatd (digits, sizeof (digits), "%g", take_value (bytes))),
          ' ');
    g_string_append_c (values, ';');
  }
  test_detector_write_stand_in (folder, &(TestStandIn){ ports->str, values->str });
  return TRUE;
}

static gchar *
choose_options (Bytes *bytes)
{
  static const gchar *const extras[] = { "|threshold=0", "|iou-threshold=1", "|tiles=2x2",
    "|max-detections=3", "|classes=0,1", "|softmax=on", "|resize-mode=crop",
    "|attach-tensor=true" };
  guint decoder = take (bytes) % (2 * G_N_ELEMENTS (decoders)), flags = take (bytes);
  guint n_labels = take (bytes) % 16;
  GString *options = g_string_new ("decoder=");

  g_string_append (options, decoder < G_N_ELEMENTS (decoders) ? decoders[decoder] : "auto");
  for (guint i = 0; i < G_N_ELEMENTS (extras); i++) {
    if (flags & 1U << i)
      g_string_append (options, extras[i]);
  }
  g_remove (labels_path);
  if (n_labels >= 1 && n_labels <= 4)
    test_model_write_file (folder, "labels.txt", "a\nb\nc\nd\n", 2 * (gssize) n_labels);
  return g_string_free (options, FALSE);
}

static void
check_objects (const OclDetections *found)
{
  gfloat previous = 1;

  for (guint i = 0; i < found->objects->len; i++) {
    const OclDetection *object = &g_array_index (found->objects, OclDetection, i);
    OclBounds box = object->box;

    g_assert_true (object->score > 0 && object->score <= previous && object->label != 0);
    g_assert_true ((object->score >= found->threshold) == (i < found->n_confident));
    g_assert_true (box.left >= 0 && box.right - box.left >= 1 && box.right <= WIDTH);
    g_assert_true (box.top >= 0 && box.bottom - box.top >= 1 && box.bottom <= HEIGHT);
    for (guint k = 0; k < object->n_landmarks; k++)
      g_assert_true (isfinite (object->landmarks[k].x) && isfinite (object->landmarks[k].y));
    previous = object->score;
  }
}

static void
clean_up (void)
{
  test_frame_free (frame);
  ocl_stream_free (stream);
  ocl_context_unref (context);
  test_folder_remove (folder);
}

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  g_log_set_always_fatal (G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
  folder = test_folder_new ();
  labels_path = g_build_filename (folder, "labels.txt", NULL);
  context = test_context_new (NULL);
  stream = ocl_stream_new (context, "fuzz", OCL_STREAM_DEFAULT, NULL);
  frame = test_frame_new_random (&(TestFrameParams){ TEST_FORMAT_RGB, WIDTH, HEIGHT }, 1);
  return atexit (clean_up);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  Bytes bytes = { data, size };

  if (size == 0)
    return 0;

  g_autofree gchar *options = choose_options (&bytes);

  if (!write_model (&bytes))
    return 0;

  g_autoptr (GError) error = NULL;
  g_autoptr (OclDetections) found =
      test_detect (&(TestDetection){ stream, folder, options, frame }, &error);

  /* Any other error would be a fault of ours, such as a launch that reaches past a buffer. */
  if (found != NULL)
    check_objects (found);
  else if (error->code != OCL_ERROR_UNSUPPORTED && error->code != OCL_ERROR_SETTINGS &&
      error->code != OCL_ERROR_FORMAT)
    g_error ("%s", error->message);
  return 0;
}
