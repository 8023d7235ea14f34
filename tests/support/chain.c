#include "tests/support/chain.h"

static const gchar definition[] =
    "input: 'data' input_shape { dim: 1 dim: 3 dim: 16 dim: 16 }\n"
    "layer { name: 'conv' type: 'Convolution' bottom: 'data' top: 'conv'\n"
    "  convolution_param { num_output: 8 kernel_size: 3 bias_term: false } }\n"
    "layer { name: 'relu' type: 'ReLU' bottom: 'conv' top: 'conv' }\n"
    "layer { name: 'pool' type: 'Pooling' bottom: 'conv' top: 'pool'\n"
    "  pooling_param { pool: MAX kernel_size: 2 stride: 2 } }\n"
    "layer { name: 'dense' type: 'InnerProduct' bottom: 'pool' top: 'dense'\n"
    "  inner_product_param { num_output: 4 bias_term: false } }\n"
    "layer { name: 'prob' type: 'Softmax' bottom: 'dense' top: 'prob' }\n";

static const gchar settings[] = "[model]\nmodel-file=net.prototxt\nweights-file=net.caffemodel\n"
                                "labels-file=labels.txt\nmean=128\nscale=0.02\n";

static void
put_varint (GString *message, gsize value)
{
  for (; value > 0x7f; value >>= 7)
    g_string_append_c (message, (gchar) (value | 0x80));
  g_string_append_c (message, (gchar) value);
}

static void
put_field (GString *message, guint number, gconstpointer data, gsize size)
{
  put_varint (message, number << 3 | 2);
  put_varint (message, size);
  g_string_append_len (message, data, (gssize) size);
}

/* A layer with one blob of seeded weights, under the field numbers of Caffe's schema. */
static void
put_layer (GString *net, const gchar *name, const guint *shape, guint rank)
{
  g_autoptr (GString) dims = g_string_new (NULL), blob_shape = g_string_new (NULL);
  g_autoptr (GString) blob = g_string_new (NULL), layer = g_string_new (NULL);
  gsize count = 1;

  for (guint i = 0; i < rank; i++) {
    put_varint (dims, shape[i]);
    count *= shape[i];
  }
  g_autofree gfloat *weights = test_random_floats (rank, count, -0.2f, 0.2f);
  put_field (blob_shape, 1, dims->str, dims->len);
  put_field (blob, 7, blob_shape->str, blob_shape->len);
  put_field (blob, 5, weights, count * sizeof *weights);
  put_field (layer, 1, name, strlen (name));
  put_field (layer, 7, blob->str, blob->len);
  put_field (net, 100, layer->str, layer->len);
}

static gchar *model_folder;

static void
write_file (const gchar *name, const gchar *data, gssize size)
{
  g_autofree gchar *path = g_build_filename (model_folder, name, NULL);

  g_assert_true (g_file_set_contents (path, data, size, NULL));
}

static void
remove_model (void)
{
  test_folder_remove (model_folder);
}

static gpointer
write_model (gpointer unused)
{
  g_autoptr (GString) weights = g_string_new (NULL);

  model_folder = test_folder_new ();
  atexit (remove_model);
  put_layer (weights, "conv", (const guint[]){ 8, 3, 3, 3 }, 4);
  put_layer (weights, "dense", (const guint[]){ 4, 8 * 7 * 7 }, 2);
  write_file ("net.caffemodel", weights->str, (gssize) weights->len);
  write_file ("net.prototxt", definition, -1);
  write_file ("labels.txt", "north\neast\nsouth\nwest\n", -1);
  write_file ("model.ini", settings, -1);
  return model_folder;
}

const gchar *
test_chain_get_model (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, write_model, NULL);
}

gchar *
test_chain_new (const gchar *flow, const gchar *classify)
{
  return g_strdup_printf ("patchmatchflow name=flow %s ! "
                          "caffeclassify name=classify model-file=\"%s\" attach-tensor=true %s",
      flow, test_chain_get_model (), classify);
}

TestRig *
test_chain_start (const gchar *flow, const gchar *classify)
{
  g_autofree gchar *chain = test_chain_new (flow, classify);
  TestRig *rig = test_rig_new ("%s", chain);

  if (!test_rig_start (rig, GST_VIDEO_FORMAT_NV12, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT))
    fail ("%s", test_rig_take_complaints (rig));
  return rig;
}

GPtrArray *
test_chain_run_alone (guint count)
{
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autoptr (TestRig) rig = test_chain_start ("", "");

  for (guint i = 0; i < count; i++) {
    GstBuffer *out = test_rig_push_scene (rig, i);

    if (out == NULL)
      fail ("%s", test_rig_take_complaints (rig));
    fail_unless (i == 0 || test_scene_get_error (out, 1) < 0.2);
    /* A result that is a frame late would be noticed. */
    fail_unless (i == 0 || test_chain_get_score_error (out, results->pdata[i - 1]) > 1e-2);
    g_ptr_array_add (results, out);
  }
  return results;
}

gdouble
test_chain_get_score_error (GstBuffer *ours, GstBuffer *expected)
{
  const GstOclVisionClassMeta *a = gst_buffer_get_ocl_vision_class_meta (ours);
  const GstOclVisionClassMeta *b = gst_buffer_get_ocl_vision_class_meta (expected);

  fail_unless (a != NULL && b != NULL);
  fail_unless_equals_int (g_bytes_get_size (a->tensor), g_bytes_get_size (b->tensor));
  return test_relative_error (g_bytes_get_data (a->tensor, NULL),
      g_bytes_get_data (b->tensor, NULL), g_bytes_get_size (b->tensor) / sizeof (gfloat));
}

void
test_chain_check (TestRig *rig, GPtrArray *expected)
{
  for (guint i = 0; i < expected->len; i++) {
    g_autoptr (GstBuffer) out = test_rig_push_scene (rig, i);

    if (out == NULL)
      fail ("%s", test_rig_take_complaints (rig));
    fail_unless (test_flow_is_identical (out, expected->pdata[i]), "frame %u", i);
    fail_unless (test_chain_get_score_error (out, expected->pdata[i]) < 1e-4, "frame %u", i);
  }
}

GstElement *
test_pipeline_new (const gchar *format, ...)
{
  g_autoptr (GError) error = NULL;
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *description = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  GstElement *pipeline = gst_parse_launch (description, &error);
  fail_unless (error == NULL, "%s", error != NULL ? error->message : "");
  return gst_object_ref_sink (pipeline);
}

void
test_pipeline_wait_for_end (GstElement *pipeline)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  fail_unless (error == NULL, "%s", error != NULL ? error->message : "");
}
