/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole Caffe definitions and their weights, in the forms that people have them in. */
#include "ocl/model/caffe/prototxt.h"
#include "tests/ocl/model/fixture.h"

/* With the input -3 -2 and these weights, "fc" gives 3 2. */
#define INPUT "input: 'data' input_dim: 64 input_dim: 1 input_dim: 1 input_dim: 2\n"
#define DENSE \
  "layer { name: 'fc' type: 'InnerProduct' bottom: 'data' top: 'fc'\n" \
  "  inner_product_param { num_output: 2 } }\n"
#define WEIGHTS \
  "layer { name: 'fc' blobs { shape { dims: [2, 2] } floats: [1, 2, 3, 4] } " \
  "blobs { shape { dims: 2 } floats: [10, 19] } }"
#define RESULT "1x2 = 3 2"
#define PROBABILITIES "1x2 = 0.731059 0.268941"

static OclModelSource
write_model (const gchar *definition, const gchar *weights)
{
  return (OclModelSource){
    .model_file = fixture_write ("net.prototxt", definition, -1),
    .weights_file = fixture_take ("net.caffemodel", encode_caffemodel (weights)),
  };
}

static const struct
{
  const gchar *text, *expected, *output_name;
} definitions[] = {
  { INPUT DENSE, RESULT },
  { "input: 'data' input_shape { dim: [10, 1, 1, 2] }" DENSE, RESULT },
  { "layer { type: 'Input' top: ['label', 'data'] input_param { shape { dim: 1 } "
    "shape { dim: [8, 1, 1, 2] } } }" DENSE,
      RESULT },
  { "layer { type: 'MemoryData' top: ['data', 'label'] "
    "memory_data_param { batch_size: 4 channels: 1 height: 1 width: 2 } }" DENSE,
      RESULT },
  { "name: 'a' \"b\"; input: \"d\\x61t\\141\", input_dim: [1, 0x1, 01, 2] # no } here\n"
    "layer: < name: 'fc'; type: \"InnerProduct\", bottom: 'data' top: 'fc'\n"
    "\xc2\xa0 param: [{ lr_mult: 1e0 }, {}] inner_product_param: { num_output: 2; }; >",
      RESULT },
  { INPUT "layers { name: 'fc' type: INNER_PRODUCT bottom: 'data' top: 'fc' blobs_lr: 1 "
          "inner_product_param { num_output: 2 } } "
          "layers { name: 'loss' type: SOFTMAX_LOSS bottom: 'fc' bottom: 'label' }",
      PROBABILITIES },

  /* A layer in place changes the blob for later layers only. */
  { INPUT DENSE "layer { type: 'Power' bottom: 'fc' top: 'early' }"
                "layer { type: 'Power' bottom: 'fc' top: 'fc' power_param { scale: 10 } }"
                "layer { type: 'Concat' bottom: ['early', 'fc'] top: 'both' }",
      "1x4 = 3 2 30 20" },

  /* Several outputs */
  { INPUT DENSE "layer { name: 'first' type: 'Softmax' bottom: 'fc' top: 'age' }"
                "layer { type: 'Power' bottom: 'fc' top: 'gender' power_param { scale: 2 } }",
      "1x2 = 6 4" },
  { INPUT DENSE "layer { name: 'first' type: 'Softmax' bottom: 'fc' top: 'age' }"
                "layer { type: 'Python' bottom: 'fc' top: 'gender' }",
      PROBABILITIES, "age" },
  { INPUT DENSE "layer { name: 'first' type: 'Softmax' bottom: 'fc' top: 'age' }", PROBABILITIES,
      "first" },
  { INPUT DENSE, "!no blob \"prob\"|output-name|fc, data", "prob" },
  { INPUT DENSE "layer { type: 'ArgMax' bottom: 'fc' top: 'best' }", RESULT },

  /* Phases and stages */
  { INPUT DENSE "layer { type: 'Softmax' bottom: 'fc' top: 'a' include { phase: TRAIN } }"
                "layer { type: 'Softmax' bottom: 'fc' top: 'b' exclude { phase: TEST } }"
                "layer { type: 'Softmax' bottom: 'fc' top: 'c' include { stage: 'val' } }"
                "layer { type: 'Softmax' bottom: 'fc' top: 'd' include { min_level: 1 } }",
      RESULT },
  { INPUT DENSE "layer { type: 'Softmax' bottom: 'fc' top: 'a' include { stage: 'deploy' } }",
      PROBABILITIES },

  /* Mistakes */
  { INPUT DENSE "layer { name: 'up' type: 'Deconvolution' bottom: 'fc' top: 'a' }"
                "layer { name: 'rnn' type: 'LSTM' bottom: 'a' top: 'b' }"
                "layer { name: 'up2' type: 'Deconvolution' bottom: 'b' top: 'c' }",
      "!not supported: Deconvolution (\"up\", \"up2\"), LSTM (\"rnn\")" },
  { INPUT DENSE "layer { name: 'r' type: 'ReLU' bottom: 'fx' top: 'fx' }",
      "!layer \"r\" (ReLU, line 4)|\"fx\"" },
  { INPUT DENSE "layr { name: 'r' type: 'ReLU' bottom: 'fc' top: 'fc' }", "!\"layr\" at line 4" },
  { "input: ['data', 'b'] input_shape { dim: [1, 2] }" DENSE
    "layer { type: 'Eltwise' bottom: ['fc', 'b'] top: 'c' }",
      "!\"b\" is a second input" },
  { INPUT "layers { layer { name: 'fc' type: 'innerproduct' } }", "!upgrade_net_proto_text" },
  { INPUT, "!no layers" },
  { "input: 'data' input_dim: [1, 2, 3]" DENSE, "!3 input_dim lines" },
  { "input: 'data' input_dim: [1, 3, 100000, 100000]" DENSE, "!1x3x100000x100000|limit" },
  { INPUT "layer { name: 'fc'\n  type 'ReLU' }", "!syntax error at line 3, column 8|\":\"" },
  { INPUT "layer { name: 'é' ; ; }", "!syntax error at line 2, column 21|found \";\"" },
  { INPUT "layer { name: \xe2\x80\x9c"
          "fc\xe2\x80\x9d }",
      "!line 2, column 15|found \"\xe2\x80\x9c\"" },
  { INPUT "layer { name: 'fc }\n", "!line 2, column 20|closing quote" },
  { INPUT DENSE "layer {\n  name: 'fc'", "!line 5, column 13|\"layer\" of line 4|truncated" },
  { INPUT DENSE "}", "!line 4, column 1|found \"}\"" },
  { INPUT "layer { type: 'InnerProduct' bottom: 'data' top: 'fc'\n"
          "  inner_product_param { num_output: 2.5 } }",
      "!line 3, column 25|whole number|\"2.5\"" },
  { INPUT "layer { type: 'ReLU'\n type: 'TanH' bottom: 'data' top: 'fc' }",
      "!\"type\" is given at line 2 and again at line 3" },
};

START_TEST (definition_reads)
{
  OclModelSource source = write_model (definitions[_i].text, WEIGHTS);

  source.output_names = (const gchar *[]){ definitions[_i].output_name, NULL };
  ocl_model_free (fixture_check (source, definitions[_i].expected));
}
END_TEST

#define LEGACY(height) "num: 1 channels: 1 height: " height " width: 2 "

static const struct
{
  const gchar *text, *expected;
} weights[] = {
  { "layers { name: 'fc' blobs { " LEGACY ("2") "floats: [1, 2, 3, 4] } "
                                                "blobs { " LEGACY ("1") "floats: [10, 19] } }",
      RESULT },
  { "layers { inner { name: 'fc' blobs { " LEGACY ("2") "floats: [1, 2, 3, 4] } "
                                                        "blobs { " LEGACY (
                                                            "1") "floats: [10, 19] } } }",
      RESULT },
  { "layer { name: 'fc' blobs { shape { dims: [2, 2, 1, 1] } doubles: [1, 2, 3, 4] } "
    "blobs { shape { dims: [1, 2, 1, 1] } doubles: [10, 19] } }",
      RESULT },
  { "layer { name: 'fc' blobs { shape { dims: [2, 2] } raw_type: 2 raw: '003c 0040 0042 0044' } "
    "blobs { shape { dims: 2 } raw_type: 1 raw: '00002041 00009841' } }",
      RESULT },
  { "layer { name: 'other' blobs { floats: 1 } } layer { name: 'fc' }" WEIGHTS, RESULT },
  { "layer { name: 'fc8' blobs { floats: 1 } }",
      "!layer \"fc\"|shape 2x2|net.caffemodel\" has none" },
  { "layer { name: 'fc' blobs { shape { dims: [4, 1] } floats: [1, 2, 3, 4] } }",
      "!layer \"fc\"|shape 2x2|has 4x1" },
  { "layer { name: 'fc' blobs { shape { dims: [2, 2] } floats: [1, 2, 3, 4] } }",
      "!layer \"fc\"|shape 2 as its blob 1|has none" },
  { "layer { name: 'fc' blobs { shape { dims: [2, 2] } floats: [1, 2, 3] } }",
      "!net.caffemodel|layer \"fc\"|2x2 holds 3" },
  { "layer { name: 'fc' blobs { shape { dims: [65536, 65536, 65536, 65536] } } }", "!limit" },
};

START_TEST (weights_read)
{
  ocl_model_free (
      fixture_check (write_model (INPUT DENSE, weights[_i].text), weights[_i].expected));
}
END_TEST

START_TEST (missing_weights_file_is_asked_for)
{
  fixture_check ((OclModelSource){ fixture_write ("net.prototxt", INPUT DENSE, -1) },
      "!layer \"fc\"|set weights-file");
}
END_TEST

#define TRAIN_VAL(transform) \
  "layer { type: 'Data' top: ['data', 'label'] include { phase: TRAIN } " \
  "  transform_param { crop_size: 9 mean_value: 1 } }" \
  "layer { type: 'Data' top: ['data', 'label'] include { phase: TEST } " \
  "  transform_param { " transform " } data_param { source: 'C:\\data' batch_size: 50 } }" \
  "layer { name: 'conv' type: 'Convolution' bottom: 'data' top: 'conv' " \
  "  convolution_param { num_output: 1 kernel_size: 1 bias_term: false } }" \
  "layer { type: 'Flatten' bottom: 'conv' top: 'flat' }" \
  "layer { type: 'SoftmaxWithLoss' bottom: ['flat', 'label'] top: 'loss' }" \
  "layer { type: 'Accuracy' bottom: ['flat', 'label'] top: 'accuracy' }" \
  "layer { type: 'Python' bottom: ['flat', 'label'] top: 'recall' }"
#define GREY_FILTER "layer { name: 'conv' blobs { shape { dims: [1, 1, 1, 1] } floats: 0 } }"
#define COLOUR_FILTER \
  "layer { name: 'conv' blobs { shape { dims: [1, 3, 1, 1] } floats: [0, 0, 0] } }"

START_TEST (train_val_is_its_test_net)
{
  g_autoptr (OclModel) model =
      fixture_check (write_model (TRAIN_VAL ("crop_size: 2 scale: 0.5 mean_value: [104, 117, 123]"),
                         COLOUR_FILTER),
          "1x4 = 0.25 0.25 0.25 0.25");

  ck_assert (ocl_shape_equal (
      &ocl_graph_get_input (model->graph, 0)->shape, &(OclShape){ 4, { 1, 3, 2, 2 } }));
  fixture_check_values (model->means, model->n_means, "104 117 123");
  ck_assert_float_eq (model->scale, 0.5);
  ck_assert_ptr_null (model->mean_file);
}
END_TEST

START_TEST (train_val_without_a_crop_is_sized_by_its_mean_or_the_user)
{
  OclModelSource source =
      write_model (TRAIN_VAL ("mean_file: 'data/mean.binaryproto'"), GREY_FILTER);

  fixture_check (source, "!set input-size");

  fixture_take ("mean.binaryproto", encode_binaryproto (LEGACY ("1") "floats: [1, 2]"));
  g_autoptr (OclModel) model = fixture_check (source, "1x2 = 0.5 0.5");
  ck_assert_int_eq (ocl_graph_get_input (model->graph, 0)->shape.dims[1], 1);
  ck_assert_str_eq (model->mean_file, "data/mean.binaryproto");

  source.input_width = 5;
  source.input_height = 3;
  g_autoptr (OclModel) resized = fixture_check (source, "1x15");
  ck_assert_int_eq (ocl_graph_get_input (resized->graph, 0)->shape.dims[3], 5);
}
END_TEST

START_TEST (definition_limits_hold)
{
  static const struct
  {
    const gchar *piece;
    guint times;
    const gchar *expected;
  } floods[] = {
    { "layer {", 100000, "!line 2|limit of 32 levels" },
    { "a:1 ", OCL_MAX_PROTOTXT_FIELDS, "!limit of 500000 fields" },
    { "layer { type: 'ReLU' bottom: 'data' top: 'data' }\n", OCL_MAX_TENSORS, "!more than 50000" },
  };
  g_autoptr (GString) text = g_string_new (INPUT);

  for (guint i = 0; i < floods[_i].times; i++)
    g_string_append (text, floods[_i].piece);
  fixture_check (write_model (text->str, WEIGHTS), floods[_i].expected);
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("nets");

  tcase_add_loop_test (tests, definition_reads, 0, G_N_ELEMENTS (definitions));
  tcase_add_loop_test (tests, weights_read, 0, G_N_ELEMENTS (weights));
  tcase_add_test (tests, missing_weights_file_is_asked_for);
  tcase_add_test (tests, train_val_is_its_test_net);
  tcase_add_test (tests, train_val_without_a_crop_is_sized_by_its_mean_or_the_user);
  tcase_add_loop_test (tests, definition_limits_hold, 0, 3);
  return test_run ("caffe-nets", tests);
}
