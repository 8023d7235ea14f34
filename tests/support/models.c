/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/models.h"

#include "tests/support/protobuf.h"
#include "tests/support/support.h"

void
test_model_write_file (const gchar *folder, const gchar *name, gconstpointer data, gssize size)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  g_autofree gchar *parent = g_path_get_dirname (path);
  g_autoptr (GError) error = NULL;

  g_mkdir_with_parents (parent, 0700);
  g_file_set_contents_full (path, data, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error);
  g_assert_no_error (error);
}

/* @dims holds one byte for each. */
static GByteArray *
new_blob (const gchar *dims, const gfloat *values, gsize size)
{
  GByteArray *blob = g_byte_array_new ();

  test_proto_add_message (blob, 7, test_proto_add_text (g_byte_array_new (), 1, dims));
  return test_proto_add_bytes (blob, 5, values, size);
}

void
test_model_write (const gchar *folder, gfloat gain)
{
  const gfloat weights[TEST_MODEL_CLASSES][3] = { { gain }, { 0, gain }, { 0, 0, gain } };
  const gfloat bias[TEST_MODEL_CLASSES] = { 0, 0, 0, gain / 2 };
  GByteArray *layer = test_proto_add_text (
      test_proto_add_text (g_byte_array_new (), 1, "logits"), 2, "InnerProduct");

  test_proto_add_message (layer, 7, new_blob ("\4\3", weights[0], sizeof (weights)));
  test_proto_add_message (layer, 7, new_blob ("\4", bias, sizeof (bias)));

  g_autoptr (GByteArray) net =
      test_proto_add_message (test_proto_add_text (g_byte_array_new (), 1, "colours"), 100, layer);
  g_autofree gchar *definition = g_strdup_printf (
      "input: 'data' input_shape { dim: 10 dim: 3 dim: %d dim: %d }\n"
      "layer { name: 'colour' type: 'Pooling' bottom: 'data' top: 'colour'\n"
      "  pooling_param { pool: AVE global_pooling: true } }\n"
      "layer { name: 'logits' type: 'InnerProduct' bottom: 'colour' top: 'logits'\n"
      "  inner_product_param { num_output: %d } }\n"
      "layer { name: 'prob' type: 'Softmax' bottom: 'logits' top: 'prob' }\n",
      TEST_MODEL_HEIGHT, TEST_MODEL_WIDTH, TEST_MODEL_CLASSES);

  test_model_write_file (folder, "deploy.prototxt", definition, -1);
  test_model_write_file (folder, "weights.caffemodel", net->data, (gssize) net->len);
  test_model_write_file (folder, "labels.txt", "red\ngreen\nblue\ndark\n", -1);
  test_model_write_file (folder, "model.ini",
      "[model]\nmodel-file=deploy.prototxt\nweights-file=weights.caffemodel\n"
      "labels-file=labels.txt\nchannel-order=rgb\nscale=1/255\n",
      -1);
}

/* An ONNX ValueInfoProto of floats. */
static GByteArray *
new_value (const gchar *name, const gint dims[4])
{
  GByteArray *shape = g_byte_array_new ();

  for (guint i = 0; i < 4; i++)
    test_proto_add_message (shape, 1, test_proto_add_number (g_byte_array_new (), 1, dims[i]));

  GByteArray *tensor =
      test_proto_add_message (test_proto_add_number (g_byte_array_new (), 1, 1), 2, shape);

  return test_proto_add_message (test_proto_add_text (g_byte_array_new (), 1, name), 2,
      test_proto_add_message (g_byte_array_new (), 1, tensor));
}

void
test_model_write_onnx_identity (const gchar *folder, const gchar *name, gboolean channels_last)
{
  static const gint shapes[2][4] = { { 1, 3, TEST_MODEL_HEIGHT, TEST_MODEL_WIDTH },
    { 1, TEST_MODEL_HEIGHT, TEST_MODEL_WIDTH, 3 } };
  GByteArray *node = g_byte_array_new (), *graph = g_byte_array_new ();

  test_proto_add_text (node, 1, "in");
  test_proto_add_text (node, 2, "out");
  test_proto_add_text (node, 4, "Identity");
  test_proto_add_message (graph, 1, node);
  test_proto_add_message (graph, 11, new_value ("in", shapes[channels_last]));
  test_proto_add_message (graph, 12, new_value ("out", shapes[channels_last]));

  g_autoptr (GByteArray) model =
      test_proto_add_message (test_proto_add_number (g_byte_array_new (), 1, 7), 7, graph);

  test_proto_add_message (model, 8, test_proto_add_number (g_byte_array_new (), 2, 13));
  test_model_write_file (folder, name, model->data, (gssize) model->len);
}

void
test_model_write_array (const gchar *folder, const gchar *name, const gfloat *values, gint channels,
    gint height, gint width)
{
  g_autofree gchar *header = g_strdup_printf (
      "{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d, %d), }", channels, height, width);
  /* Version 1.0, and 118 bytes of header, so that the values begin at 128. */
  g_autoptr (GString) file = g_string_new_len ("\x93NUMPY\1\0\x76\0", 10);

  g_string_append_printf (file, "%-117s\n", header);
  g_string_append_len (
      file, (const gchar *) values, (gssize) sizeof (gfloat) * channels * height * width);
  test_model_write_file (folder, name, file->str, (gssize) file->len);
}

static GByteArray *
add_random_layer (GByteArray *net, const gchar *name, const gchar *dims)
{
  gsize count = 1;

  for (const gchar *dim = dims; *dim != '\0'; dim++)
    count *= (gsize) *dim;

  g_autofree gfloat *weights = test_random_floats (count, count, -0.2f, 0.2f);
  GByteArray *blob = new_blob (dims, weights, count * sizeof (gfloat));
  return test_proto_add_message (net, 100,
      test_proto_add_message (test_proto_add_text (g_byte_array_new (), 1, name), 7, blob));
}

void
test_model_write_convolutional (const gchar *folder)
{
  static const gchar definition[] =
      "input: 'data' input_shape { dim: 1 dim: 3 dim: 16 dim: 16 }\n"
      "layer { name: 'conv' type: 'Convolution' bottom: 'data' top: 'conv'\n"
      "  convolution_param { num_output: 6 kernel_size: 3 bias_term: false } }\n"
      "layer { name: 'relu' type: 'ReLU' bottom: 'conv' top: 'conv' }\n"
      "layer { name: 'pool' type: 'Pooling' bottom: 'conv' top: 'pool'\n"
      "  pooling_param { pool: MAX kernel_size: 4 stride: 4 } }\n"
      "layer { name: 'dense' type: 'InnerProduct' bottom: 'pool' top: 'dense'\n"
      "  inner_product_param { num_output: 4 bias_term: false } }\n"
      "layer { name: 'prob' type: 'Softmax' bottom: 'dense' top: 'prob' }\n";

  g_autoptr (GByteArray) net =
      add_random_layer (g_byte_array_new (), "conv", (const gchar[]){ 6, 3, 3, 3, 0 });

  add_random_layer (net, "dense", (const gchar[]){ 4, 6 * 4 * 4, 0 });
  test_model_write_file (folder, "net.caffemodel", net->data, (gssize) net->len);
  test_model_write_file (folder, "net.prototxt", definition, -1);
  test_model_write_file (folder, "labels.txt", "north\neast\nsouth\nwest\n", -1);
  test_model_write_file (folder, "model.ini",
      "[model]\nmodel-file=net.prototxt\nweights-file=net.caffemodel\n"
      "labels-file=labels.txt\nmean=128\nscale=0.02\n",
      -1);
}
