/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every tile of both convolution designs against the plain C reference. Which tile a net gets
 * depends on the device, so the tests of whole nets cannot promise that. */
#include <math.h>

#include "ocl/net/gpu/geometry.h"
#include "ocl/net/gpu/pack.h"
#include "ocl/net/gpu/gemm.h"
#include "tests/ocl/net/gpu/layer.h"
#include "tests/ocl/net/gpu/maps.h"
#include "tests/support/suite.h"

/* One for each way to gather input, with more than a tile of outputs in some direction and no size
 * a multiple of any tile's. */
/* clang-format off */
static const TestLayer layers[] = {
  { 5, 7, 328, 20, 1, { 1, 1 }, 1, 1, 0, .residual = TRUE, .margin = 8,
    .activation = { NET_ACTIVATION_CLIP, 0, INFINITY } },
  { 9, 6, 48, 152, 2, { 3, 2 }, 2, 2, 2, .margin = 8 },
  { 11, 12, 15, 9, 3, { 2, 3 }, 1, 1, 1, .residual = TRUE, .margin = 1,
    .activation = { NET_ACTIVATION_LEAKY, 0.25F, 0 } },
};
/* clang-format on */

static TestLayer
get_layer (guint index)
{
  TestLayer layer = layers[index % G_N_ELEMENTS (layers)];

  if (test_wants_small_sizes ()) {
    layer.height = 1;
    layer.inputs = MIN (layer.inputs, layer.groups > 1 ? 8 * layer.groups : 72);
    layer.outputs = MIN (layer.outputs, 20 * layer.groups);
  }
  return layer;
}

static OclContext *context;

/* Inputs lie within @input_range of zero and weights within @weight_range. Returns the outputs. */
static gfloat *
run_tile (const OclDevice *device, const OclTile *tile, const TestLayer *layer, gfloat input_range,
    gfloat weight_range)
{
  const OclStep step = test_layer_get_step (layer);
  const gsize count = test_map_count (&step.output);
  g_autofree gfloat *input =
      test_random_floats (1, test_map_count (&step.inputs[0]), -input_range, input_range);
  g_autofree gfloat *residual = test_random_floats (2, count, -1, 1);
  g_autofree gfloat *bias = test_random_floats (3, layer->outputs, -1, 1);
  g_autofree gfloat *filters = test_random_floats (
      4, layer->outputs * ocl_step_get_filter_length (&step), -weight_range, weight_range);
  const OclConvWeights weights = { filters, bias };
  gsize packed_size = ocl_gemm_get_packed_size (&step, tile->design);
  g_autofree gpointer packed = g_malloc0 (packed_size);
  g_autoptr (GError) error = NULL;
  OclKernelDesc desc;
  g_autofree gchar *defines = ocl_gemm_describe (&step, device, tile, &desc);

  ocl_gemm_pack (&step, tile->design, &weights, packed);
  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &desc, &error);
  ck_assert_no_error (error);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclBuffer) packed_buffer =
      ocl_buffer_new (ocl_stream_get_account (stream), "weights", packed_size, packed, &error);
  ck_assert_no_error (error);
  g_autoptr (OclBuffer) input_buffer = test_map_upload (stream, &step.inputs[0], input);
  g_autoptr (OclBuffer) residual_buffer = test_map_upload (stream, &step.inputs[1], residual);
  g_autoptr (OclBuffer) output_buffer = test_map_upload (stream, &step.output, NULL);
  OclTask task = { .step = &step,
    .stream = stream,
    .inputs = { input_buffer, residual_buffer },
    .output = output_buffer,
    .weights = packed_buffer };

  ocl_gemm_launch (&task, tile, kernel, TEST_BATCH);
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);

  g_autofree gfloat *ours = test_map_download (output_buffer, &step.output);
  g_autofree gfloat *expected = test_map_convolve (&step, &weights, input, residual);
  gdouble relative = test_relative_error (ours, expected, count);
  ck_assert_msg (relative < (layer->half_input || layer->half_output ? 2e-3 : 2e-6),
      "%s %s is off by %g", desc.program, defines, relative);
  return g_steal_pointer (&ours);
}

static void
check_tile (const OclDevice *device, const OclTile *tile, const TestLayer *layer,
    gfloat input_range, gfloat weight_range)
{
  g_free (run_tile (device, tile, layer, input_range, weight_range));
}

/* Each layer in float and in half is a program of its own. */
#define N_VARIANTS (2 * G_N_ELEMENTS (layers))

static void
check_variant (const OclDevice *device, const OclTile *tile, guint variant)
{
  TestLayer layer = get_layer (variant);

  layer.half_input =
      tile->design == OCL_DESIGN_TILED ? variant % 2 : tile->design == OCL_DESIGN_TENSOR_HALF;
  layer.half_output = layer.half_input;
  check_tile (device, tile, &layer, 1, 1);
  if (!test_wants_small_sizes ()) {
    layer.half_output = !layer.half_input;
    check_tile (device, tile, &layer, 1, 1);
  }
}

/* A GPU runs every variant. Elsewhere a build takes seconds, and the variants take turns. */
START_TEST (test_tile)
{
  const OclDevice *device = ocl_context_get_device (context);
  const OclTile *tile = &ocl_tiles[_i];

  for (guint variant = 0; variant < N_VARIANTS; variant++) {
    if (device->kind == OCL_DEVICE_GPU || variant == _i % N_VARIANTS)
      check_variant (device, tile, variant);
  }
}
END_TEST

/* An NVIDIA GPU can also run the code for older ones, and through OpenCL that for other vendors'.
 */
START_TEST (test_lesser_devices)
{
  OclDevice device = *ocl_context_get_device (context);

  device.nvidia_capability = MIN (device.nvidia_capability, 75);
  device.name = (gchar *) "Tesla T4";
  check_variant (&device, &ocl_tiles[ocl_n_tiles - 1], 0);
  device.nvidia_capability = device.api == OCL_API_CUDA ? 50 : 0;
  check_variant (&device, &ocl_tiles[1], 1);
}
END_TEST

/* A batch across streams may take any of these in place of a single item's tile. */
START_TEST (test_equal_slices_give_equal_bits)
{
  const OclDevice *device = ocl_context_get_device (context);

  for (const OclTile *tile = ocl_tiles + 1; tile < ocl_tiles + ocl_n_tiles; tile++) {
    if (tile->design == OCL_DESIGN_TILED || tile->design != tile[-1].design ||
        tile->slices != tile[-1].slices)
      continue;

    TestLayer layer = get_layer (_i);
    layer.half_input = tile->design == OCL_DESIGN_TENSOR_HALF;

    const OclStep step = test_layer_get_step (&layer);
    g_autofree gfloat *first = run_tile (device, tile - 1, &layer, 1, 1);
    g_autofree gfloat *second = run_tile (device, tile, &layer, 1, 1);

    ck_assert (test_relative_error (first, second, test_map_count (&step.output)) == 0);
  }
}
END_TEST

/* Weights and products that half cannot hold still give a sum that it can. */
START_TEST (test_half_range)
{
  OclDevice device = *ocl_context_get_device (context);
  TestLayer layer = get_layer (1);

  if (device.api != OCL_API_CUDA)
    device.nvidia_capability = 0;
  layer.half_input = TRUE;
  check_tile (&device, &ocl_tiles[1], &layer, 65000, 1e6F);
  check_tile (&device, &ocl_tiles[1], &layer, 65000, 1e-6F);
}
END_TEST

START_TEST (test_half_rounding)
{
  for (guint16 half = 0; half < 0x7c00; half++) {
    gfloat value = test_float_from_half (half);
    gfloat tie = half < 0x7bff ? (value + test_float_from_half (half + 1)) / 2 : 65520;

    if (ocl_half_from_float (-value) != (half | 0x8000) ||
        ocl_half_from_float (nextafterf (tie, 0)) != half ||
        ocl_half_from_float (tie) != half + half % 2)
      ck_abort_msg ("wrong rounding near %g", value);
  }
  ck_assert (isnan (test_float_from_half (ocl_half_from_float (NAN))));
}
END_TEST

START_TEST (test_divisor)
{
  static const guint32 values[] = { 1, 2, 3, 7, 49, 64, 641, 12544, 1 << 30, G_MAXINT32 };

  for (guint i = 0; i < G_N_ELEMENTS (values); i++) {
    NetDivisor divisor = ocl_gpu_divisor ((gint) values[i]);
    guint32 last = G_MAXINT32 / values[i] * values[i];
    const guint32 dividends[] = { 0, values[i] - 1, values[i], last - 1, last, G_MAXINT32 };

    for (guint j = 0; j < G_N_ELEMENTS (dividends); j++) {
      guint32 n = dividends[j], high = (guint64) n * (guint32) divisor.factor >> 32;

      ck_assert_uint_eq ((high + n) >> divisor.shift, n / values[i]);
    }
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("tiles");

  if (!test_device_runs_family (OCL_FAMILY_GPU))
    return TEST_SKIP;

  context = test_context_new_for_family (OCL_FAMILY_GPU);

  const OclDevice *device = ocl_context_get_device (context);
  /* Where tensor cores are only emulated, a few of their tiles stand for all. */
  for (gint i = 0; i < (gint) ocl_n_tiles; i++) {
    if (device->nvidia_capability != 0 || ocl_tiles[i].design == OCL_DESIGN_TILED || i % 5 == 2)
      tcase_add_loop_test (cases, test_tile, i, i + 1);
  }
  if (device->nvidia_capability != 0) {
    tcase_add_test (cases, test_lesser_devices);
    tcase_add_loop_test (cases, test_equal_slices_give_equal_bits, 0, G_N_ELEMENTS (layers));
  } else {
    test_skip ("only NVIDIA's driver builds inline PTX");
  }
  if (!device->has_half)
    test_skip ("this device has no half arithmetic");
  tcase_add_test (cases, test_half_range);
  tcase_add_test (cases, test_half_rounding);
  tcase_add_test (cases, test_divisor);

  int status = test_run ("gpu-tiles", cases);
  ocl_context_unref (context);
  return status;
}
