/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libFuzzer targets for the readers of users' files; OCLVISION_FUZZ_TARGET names one. A reader must
 * give a result or a readable error, and the device must run any small net that it accepts. */
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <unistd.h>

#include "ocl/model/caffe/weights.h"
#include "ocl/model/hints/hints.h"
#include "ocl/model/labels.h"
#include "ocl/model/mean.h"
#include "ocl/model/model.h"
#include "tests/support/inference.h"
#include "tests/support/support.h"

/* Values times the size of their windows: what runs in a millisecond or so. */
#define MAX_WORK 100000

static gchar *folder, *first_path, *second_path;
static OclContext *context;
static gboolean (*fuzz) (const guint8 *data, gsize size, GError **error);

static const gchar *
write_file (const gchar *path, const guint8 *data, gsize size)
{
  gint file = open (path, O_WRONLY | O_CREAT, 0600);

  g_assert_true (write (file, data, size) == (gssize) size && ftruncate (file, (off_t) size) == 0);
  close (file);
  return path;
}

static gboolean
is_small (const OclGraph *graph)
{
  gdouble work = 0;

  for (guint i = 0; i < graph->tensors->len; i++) {
    const OclTensor *tensor = g_ptr_array_index (graph->tensors, i);
    const OclOperation *operation = tensor->producer ? &tensor->producer->operation : NULL;
    gdouble window = 1;

    if (operation != NULL && (operation->op == OCL_OP_CONV || operation->op == OCL_OP_POOL))
      window = operation->conv.window.kernel[0] * operation->conv.window.kernel[1];
    else if (operation != NULL && operation->op == OCL_OP_LRN)
      window = operation->lrn.size * operation->lrn.size;
    else if (operation != NULL && operation->op == OCL_OP_GATHER)
      window = operation->gather.taps;
    work += window * (gdouble) ocl_shape_get_count (&tensor->shape);
  }
  return work <= MAX_WORK;
}

static gboolean
load_and_run (const OclModelSource *source, GError **error)
{
  g_autoptr (OclModel) model = ocl_model_load (source, error);

  if (model != NULL && is_small (model->graph)) {
    g_autofree gfloat *input = test_random_floats (
        0, ocl_shape_get_count (&ocl_graph_get_input (model->graph, 0)->shape), -1, 1);
    g_free (test_run_graph (context, g_steal_pointer (&model->graph), input, error));
    g_assert_no_error (*error);
  }
  return model != NULL;
}

/* A prototxt, and after a zero byte its weights */
static gboolean
fuzz_caffe (const guint8 *data, gsize size, GError **error)
{
  gsize length = strnlen ((const gchar *) data, size);
  OclModelSource source = {
    .model_file = write_file (first_path, data, length),
    .all_outputs = size % 3 == 0,
    .several_inputs = size % 5 < 2,
  };

  if (length < size)
    source.weights_file = write_file (second_path, data + length + 1, size - length - 1);
  return load_and_run (&source, error);
}

/* A caffemodel or an HDF5 file, whichever the seeds are */
static gboolean
fuzz_weights (const guint8 *data, gsize size, GError **error)
{
  g_autoptr (GHashTable) weights =
      ocl_caffe_weights_load (write_file (first_path, data, size), error);

  return weights != NULL;
}

/* The standard's cases among the seeds name their outputs in the file, or else "total". */
static gboolean
fuzz_onnx (const guint8 *data, gsize size, GError **error)
{
  OclModelSource source = {
    .model_file = write_file (first_path, data, size),
    .output_names =
        (const gchar *[]){
            memmem (data, size, "total", strlen ("total")) != NULL ? "total" : NULL, NULL },
    .all_outputs = size % 3 == 0,
    .several_inputs = size % 5 < 2,
    .keep_batch = size % 8 != 0,
    .input_width = size % 16 == 0 ? 7 : 0,
    .input_height = size % 16 == 0 ? 5 : 0,
  };

  return load_and_run (&source, error);
}

static gboolean
fuzz_labels (const guint8 *data, gsize size, GError **error)
{
  g_auto (GStrv) labels = ocl_labels_load (write_file (first_path, data, size), FALSE, error);

  for (gchar **label = labels; label != NULL && *label != NULL; label++)
    g_assert_true (g_utf8_validate (*label, -1, NULL));
  return labels != NULL && labels[0] != NULL;
}

/* Every reader gets the input; as metadata, it is lines of key=value. */
static gboolean
fuzz_hints (const guint8 *data, gsize size, GError **error)
{
  const gchar *path = write_file (first_path, data, size);
  g_autofree gchar *text = g_utf8_make_valid ((const gchar *) data, (gssize) size);
  g_autoptr (GHashTable) metadata = g_hash_table_new (g_str_hash, g_str_equal);
  OclHints all[4] = { 0 };

  for (gchar *rest = text, *line; (line = strsep (&rest, "\n")) != NULL;) {
    gchar *key = strsep (&line, "=");
    g_hash_table_insert (metadata, key, line != NULL ? line : key);
  }
  ocl_hints_read_metadata (&all[0], metadata, path, NULL);
  ocl_hints_read_modelinfo (&all[1], path, NULL);
  ocl_hints_read_hub_preprocessor (&all[2], path, NULL);

  gboolean is_read = ocl_hints_read_hub_config (&all[3], path, error);

  for (OclHints *hints = all; hints < all + G_N_ELEMENTS (all); hints++) {
    for (guint c = 0; c < 3; c++)
      g_assert_true (isfinite (hints->mean[c]) && isfinite (hints->scale[c]));
    g_assert_cmpuint (MAX ((guint) hints->width, (guint) hints->height), <=, OCL_MAX_HINTED_SIZE);
    ocl_hints_clear (hints);
  }
  return is_read;
}

static gboolean
fuzz_mean (const guint8 *data, gsize size, GError **error)
{
  const gchar *path = write_file (first_path, data, size);
  g_autoptr (OclMean) grey = ocl_mean_load (path, 1, 2, 3, NULL);
  g_autoptr (OclMean) colour = grey == NULL ? ocl_mean_load (path, 3, 1, 2, error) : NULL;

  return grey != NULL || colour != NULL;
}

static void
clean_up (void)
{
  ocl_context_unref (context);
  test_folder_remove (folder);
}

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  static const struct
  {
    const gchar *name;
    gboolean (*fuzz) (const guint8 *data, gsize size, GError **error);
  } targets[] = {
    { "caffe", fuzz_caffe },
    { "caffemodel", fuzz_weights },
    { "hdf5", fuzz_weights },
    { "onnx", fuzz_onnx },
    { "labels", fuzz_labels },
    { "mean", fuzz_mean },
    { "hints", fuzz_hints },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (targets); i++)
    if (g_strcmp0 (g_getenv ("OCLVISION_FUZZ_TARGET"), targets[i].name) == 0)
      fuzz = targets[i].fuzz;
  if (fuzz == NULL)
    g_error ("Set OCLVISION_FUZZ_TARGET, as tests/fuzz/run does");

  g_log_set_always_fatal (G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
  folder = test_folder_new ();
  first_path = g_build_filename (folder, "first", NULL);
  second_path = g_build_filename (folder, "second", NULL);
  context = test_context_new (NULL);
  return atexit (clean_up);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GError) error = NULL;
  gboolean loaded = fuzz (data, size, &error);

  g_assert_true (loaded == (error == NULL));
  g_assert_true (loaded || g_utf8_validate (error->message, -1, NULL));
  return 0;
}
