/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GPU's depthwise, pooling and softmax kernels against plain C, with float and half on either
 * side. They run as bare steps, since a plan keeps some of these maps in float. */
#include <math.h>

#include "ocl/net/gpu/methods.h"
#include "ocl/net/gpu/pack.h"
#include "tests/ocl/net/gpu/layer.h"
#include "tests/ocl/net/gpu/maps.h"
#include "tests/support/suite.h"

/* Bit 0 of a storage says that the input is half, and bit 1 that the output is. */
#define N_STORAGES 4

static OclContext *context;

/* Values that both kinds of storage hold exactly, so that only the output's rounding is left. */
static gfloat *
make_input (const OclView *view, gfloat low, gfloat high)
{
  gfloat *values = test_random_floats (1, test_map_count (view), low, high);

  for (gsize i = 0; i < test_map_count (view); i++)
    values[i] = test_float_from_half (ocl_half_from_float (values[i]));
  return values;
}

static gfloat *
run_method (const OclMethod *method, const OclStep *step, const gfloat *input,
    const OclConvWeights *weights)
{
  const OclNetTarget target = { ocl_context_get_device (context), OCL_FAMILY_GPU };
  g_autoptr (GError) error = NULL;
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (GHashTable) kernels =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) ocl_kernel_free);
  g_autoptr (OclBuffer) input_buffer = test_map_upload (stream, &step->inputs[0], input);
  g_autoptr (OclBuffer) output_buffer = test_map_upload (stream, &step->output, NULL);
  g_autoptr (OclBuffer) weight_buffer = NULL;

  ck_assert (method->accepts (step, &target));
  if (weights != NULL) {
    gsize size = method->get_packed_size (step, &target);
    g_autofree gpointer packed = g_malloc0 (size);

    method->pack (step, &target, weights, packed);
    weight_buffer =
        ocl_buffer_new (ocl_stream_get_account (stream), "weights", size, packed, &error);
    ck_assert_no_error (error);
  }

  OclTask task = { .step = step,
    .method = method,
    .target = &target,
    .stream = stream,
    .max_batch = TEST_BATCH,
    .inputs = { input_buffer },
    .output = output_buffer,
    .weights = weight_buffer,
    .kernel_cache = kernels };
  method->prepare (&task, &error);
  ck_assert_no_error (error);
  method->launch (&task, TEST_BATCH);
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);
  return test_map_download (output_buffer, &step->output);
}

/* Element by element, so that one wrong value at an edge cannot hide among many right ones. @floor
 * is the size below which a value's error counts as absolute. */
static void
compare (const OclStep *step, const gfloat *ours, const gfloat *expected, gfloat floor)
{
  const gfloat tolerance = step->output.is_half ? 5e-4f : 1e-5f;

  for (gsize i = 0; i < test_map_count (&step->output); i++) {
    if (isnan (expected[i])
            ? !isnan (ours[i])
            : !(fabsf (ours[i] - expected[i]) <= tolerance * MAX (fabsf (expected[i]), floor)))
      ck_abort_msg ("element %" G_GSIZE_FORMAT " is %g, not %g", i, ours[i], expected[i]);
  }
}

static OclStep
get_step (TestLayer layer, gint storage)
{
  layer.half_input = storage & 1;
  layer.half_output = storage >> 1;
  return test_layer_get_step (&layer);
}

/* More work-items than one group has, in a number that is no multiple of it. */
/* clang-format off */
static const TestLayer depthwise_layers[] = {
  { 5, 7, 12, 12, 12, { 3, 3 }, 1, 1, 1, .margin = 4,
    .activation = { NET_ACTIVATION_CLIP, 0, INFINITY } },
  { 6, 9, 4, 4, 4, { 3, 3 }, 2, 1, 0 },
  { 4, 9, 8, 8, 8, { 2, 5 }, 2, 2, 3, .margin = 4,
    .activation = { NET_ACTIVATION_LEAKY, 0.25F, 0 } },
};
/* clang-format on */

START_TEST (depthwise)
{
  const TestLayer *layer = &depthwise_layers[_i / N_STORAGES];
  const OclStep step = get_step (*layer, _i % N_STORAGES);
  g_autofree gfloat *input = make_input (&step.inputs[0], -1, 1);
  g_autofree gfloat *bias = test_random_floats (2, layer->outputs, -1, 1);
  g_autofree gfloat *filters =
      test_random_floats (3, layer->outputs * ocl_step_get_filter_length (&step), -1, 1);
  const OclConvWeights weights = { filters, bias };
  g_autofree gfloat *ours = run_method (&ocl_gpu_depthwise_method, &step, input, &weights);
  g_autofree gfloat *expected = test_map_convolve (&step, &weights, input, NULL);

  compare (&step, ours, expected, 1);
}
END_TEST

/* The windows of 6x5 are large enough for work-items to share them through local memory. */
static const struct
{
  TestLayer layer;
  gboolean round_up; /* the last row of windows reaches past the padding */
} pools[] = {
  { { 5, 7, 12, 12, 1, { 3, 3 }, 1, 1, 1, .margin = 4 } },
  { { 6, 5, 4, 4, 1, { 3, 3 }, 2, 1, 1 }, TRUE },
  { { 4, 5, 4, 4, 1, { 3, 3 }, 1, 2, 2 } },
  { { 6, 5, 36, 36, 1, { 6, 5 }, 1, 1, 0, .margin = 4 } },
  { { 6, 7, 4, 4, 1, { 6, 5 }, 2, 1, 2 } },
};

START_TEST (pooling)
{
  static const gint operations[] = {
    [OCL_POOL_MAX] = NET_POOL_MAX,
    [OCL_POOL_AVERAGE] = NET_POOL_AVERAGE,
    [OCL_POOL_AVERAGE_PADDED] = NET_POOL_AVERAGE_PADDED,
  };
  const gboolean round_up = pools[_i / N_STORAGES].round_up;
  TestLayer layer = pools[_i / N_STORAGES].layer;
  OclStep step = get_step (layer, _i % N_STORAGES);
  /* Mostly negative, so that a maximum that takes the padding for zeros shows. */
  g_autofree gfloat *input = make_input (&step.inputs[0], -4, 1);

  input[test_map_count (&step.inputs[0]) / 3] = NAN;
  layer.height += round_up ? layer.stride - 1 : 0;
  step.output = get_step (layer, _i % N_STORAGES).output;
  step.kind = OCL_STEP_POOL;

  /* A NaN must reach every window that holds it, in a maximum as in a mean. */
  const OclWindow window = test_step_get_window (&step);
  g_autofree gfloat *means = test_map_compute (&step,
      &(OclOperation){ OCL_OP_POOL, .pool = { window, OCL_POOL_AVERAGE, round_up } }, input, NULL);

  for (OclPool kind = 0; kind < G_N_ELEMENTS (operations); kind++) {
    const OclOperation operation = { OCL_OP_POOL, .pool = { window, kind, round_up } };

    step.operation = operations[kind];
    g_autofree gfloat *ours = run_method (&ocl_gpu_pool_method, &step, input, NULL);
    g_autofree gfloat *expected = test_map_compute (&step, &operation, input, NULL);
    for (gsize i = 0; i < test_map_count (&step.output); i++)
      expected[i] = isnan (means[i]) ? NAN : expected[i];
    compare (&step, ours, expected, 1);
  }
}
END_TEST

/* Fewer scores than a group has work-items, and several for each. */
static const gint softmax_lengths[] = { 1, 19, 601 };

START_TEST (softmax)
{
  const gint length = softmax_lengths[_i / N_STORAGES];
  OclStep step = get_step (
      (TestLayer){ 1, 1, length, length, 1, { 1, 1 }, 1, 1, .margin = 3 }, _i % N_STORAGES);
  /* Past where exp() overflows. */
  g_autofree gfloat *input = make_input (&step.inputs[0], 90, 100);

  step.kind = OCL_STEP_SOFTMAX;
  step.axes = 1 << 1;
  g_autofree gfloat *ours = run_method (&ocl_gpu_softmax_method, &step, input, NULL);
  g_autofree gfloat *expected =
      test_map_compute (&step, &(OclOperation){ OCL_OP_SOFTMAX, .softmax = { 1 } }, input, NULL);
  compare (&step, ours, expected, 1e-4f);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("methods");

  if (!test_device_runs_family (OCL_FAMILY_GPU))
    return TEST_SKIP;

  context = test_context_new_for_family (OCL_FAMILY_GPU);
  tcase_add_loop_test (cases, depthwise, 0, N_STORAGES * G_N_ELEMENTS (depthwise_layers));
  tcase_add_loop_test (cases, pooling, 0, N_STORAGES * G_N_ELEMENTS (pools));
  tcase_add_loop_test (cases, softmax, 0, N_STORAGES * G_N_ELEMENTS (softmax_lengths));

  int status = test_run ("gpu-methods", cases);
  ocl_context_unref (context);
  return status;
}
