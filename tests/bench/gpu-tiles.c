/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times every tile of the GPU convolution on ResNet-50's layers, and marks the one that
 * ocl/net/gpu/tile.c would choose. This is the tool for fitting that choice to another GPU.
 *
 *   bench-gpu-tiles [BATCH] */
#include <stdlib.h>

#include "ocl/net/gpu/pack.h"
#include "ocl/net/gpu/gemm.h"
#include "tests/ocl/net/gpu/layer.h"
#include "tests/support/support.h"

#define REPEATS 5

/* The side of the map, input channels, output channels and the side of the window. */
static const gint shapes[][4] = { { 56, 64, 64, 3 }, { 56, 64, 256, 1 }, { 56, 256, 64, 1 },
  { 28, 128, 128, 3 }, { 28, 128, 512, 1 }, { 28, 512, 128, 1 }, { 14, 256, 256, 3 },
  { 14, 256, 1024, 1 }, { 14, 1024, 256, 1 }, { 7, 512, 512, 3 }, { 7, 512, 2048, 1 },
  { 7, 2048, 512, 1 }, { 1, 2048, 1000, 1 } };

static void
check (GError *error)
{
  if (error != NULL) {
    g_printerr ("%s\n", error->message);
    exit (EXIT_FAILURE);
  }
}

/* Zeros would run faster than real data. These bits are near 1 both as floats and as halves. */
static OclBuffer *
make_noise (OclStream *stream, gsize size)
{
  g_autofree guint32 *words = g_malloc (size + sizeof *words);
  GError *error = NULL;

  for (gsize i = 0; i <= size / sizeof *words; i++)
    words[i] = (i * 2654435761U & 0x83ff83ff) | 0x3c003c00;

  OclBuffer *buffer =
      ocl_buffer_new (ocl_stream_get_account (stream), "noise", size, words, &error);
  check (error);
  return buffer;
}

/* In microseconds, with the weights in the cache if they fit. */
static gdouble
time_tile (OclStream *stream, const OclStep *step, const OclTile *tile, guint batch)
{
  OclContext *context = ocl_stream_get_context (stream);
  GError *error = NULL;
  OclKernelDesc desc;
  G_GNUC_UNUSED g_autofree gchar *defines =
      ocl_gemm_describe (step, ocl_context_get_device (context), tile, &desc);
  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &desc, &error);
  g_autoptr (OclBuffer) input = make_noise (stream, ocl_view_get_reach (&step->inputs[0], batch));
  g_autoptr (OclBuffer) output = make_noise (stream, ocl_view_get_reach (&step->output, batch));
  g_autoptr (OclBuffer) weights =
      make_noise (stream, ocl_gemm_get_packed_size (step, tile->design));
  OclTask task = {
    .step = step, .stream = stream, .inputs = { input }, .output = output, .weights = weights
  };
  guint64 least = G_MAXUINT64;

  check (error);
  for (guint i = 0; i < REPEATS; i++) {
    ocl_gemm_launch (&task, tile, kernel, batch);
    ocl_stream_finish (stream, &error);
    check (error);

    g_autoptr (GArray) profile = ocl_stream_take_profile (stream);
    least = MIN (least, g_array_index (profile, OclProfileEntry, 0).nanoseconds);
  }
  return (gdouble) least / 1000;
}

static void
print_row (OclStream *stream, const OclTile *tile, guint batch)
{
  static const gchar *const designs[] = { "tiled", "tensor float", "tensor half" };
  const OclDevice *device = ocl_context_get_device (ocl_stream_get_context (stream));
  const gboolean half = tile->design == OCL_DESIGN_TENSOR_HALF;

  g_print ("%-12s %2ux%2u/%-2u", designs[tile->design], tile->pixels, tile->channels, tile->slices);
  for (guint i = 0; i < G_N_ELEMENTS (shapes); i++) {
    const gint *shape = shapes[i];
    TestLayer layer = { shape[0], shape[0], shape[1], shape[2], 1, { shape[3], shape[3] }, 1, 1,
      shape[3] / 2, .half_input = half, .half_output = half };
    OclStep step = test_layer_get_step (&layer);

    g_print (" %7.1f%c", time_tile (stream, &step, tile, batch),
        ocl_tile_choose (&step, device, tile->design, batch) == tile ? '*' : ' ');
  }
  g_print ("\n");
}

int
main (int argc, char **argv)
{
  g_autoptr (OclContext) context = test_context_new_for_family (OCL_FAMILY_GPU);
  const OclDevice *device = ocl_context_get_device (context);
  guint batch = argc > 1 ? CLAMP (g_ascii_strtoull (argv[1], NULL, 10), 1, 256) : 1;
  GError *error = NULL;
  g_autoptr (OclStream) stream = ocl_stream_new (context, "bench", OCL_STREAM_PROFILE, &error);

  check (error);
  g_print ("Microseconds for a batch of %u on %s\n", batch, device->name);
  for (guint line = 0; line < 4; line++) {
    g_print ("%-21s", (const gchar *[]){ "side", "inputs", "outputs", "window" }[line]);
    for (guint i = 0; i < G_N_ELEMENTS (shapes); i++)
      g_print (" %7d ", shapes[i][line]);
    g_print ("\n");
  }
  for (const OclTile *tile = ocl_tiles; tile < ocl_tiles + ocl_n_tiles; tile++) {
    if (ocl_tile_fits (tile, device) &&
        (tile->design == OCL_DESIGN_TILED || device->nvidia_capability >= 80))
      print_row (stream, tile, batch);
  }
  return EXIT_SUCCESS;
}
