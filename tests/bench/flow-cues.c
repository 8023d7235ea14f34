/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives flow_train.py the inputs of the network that weighs matches.
 *
 *   bench-flow-cues fast|balanced|best WIDTH HEIGHT < two grey frames > floats
 *
 * For each visit of a level it writes the index, the ray stride and the columns and rows of cells.
 * Then come, for each cell of the forward direction, its cues, match, luma, prior, background and
 * fit. */
#include <stdio.h>
#include <stdlib.h>

#include "ocl/check/reference/flow.h"
#include "ocl/flow/recipe.h"
#include "ocl/flow/stages.h"
#include "tests/support/frames.h"
#include "tests/support/support.h"

typedef struct
{
  OclStream *stream;
  OclFlowStages *stages;
  OclFlowRecipe recipe;
  OclPyramid *pyramids[2];
  OclFlowBuffers buffers;
  GPtrArray *owned;
} Run;

static void
require (const GError *error)
{
  if (error != NULL) {
    g_printerr ("%s\n", error->message);
    exit (EXIT_FAILURE);
  }
}

static OclBuffer *
make_buffer (Run *run, gsize size)
{
  GError *error = NULL;
  OclBuffer *buffer =
      ocl_buffer_new (ocl_stream_get_account (run->stream), "plane", size, NULL, &error);

  require (error);
  g_ptr_array_add (run->owned, buffer);
  return buffer;
}

static gconstpointer
download (Run *run, OclBuffer *buffer, GPtrArray *copies)
{
  gpointer data = g_malloc (ocl_buffer_get_size (buffer));
  GError *error = NULL;

  g_ptr_array_add (copies, data);
  ocl_stream_read (run->stream, buffer, 0, data, ocl_buffer_get_size (buffer));
  ocl_stream_finish (run->stream, &error);
  require (error);
  return data;
}

static void
put (gdouble value)
{
  fwrite (&(gfloat){ (gfloat) value }, sizeof (gfloat), 1, stdout);
}

static void
write_level (Run *run)
{
  static const gint channels[] = { OCL_SAMPLE_U, OCL_SAMPLE_V, OCL_SAMPLE_LUMA, OCL_SAMPLE_PRIOR_U,
    OCL_SAMPLE_PRIOR_V, OCL_SAMPLE_BACKGROUND_U, OCL_SAMPLE_BACKGROUND_V };
  const OclFlowBuffers *buffers = &run->buffers;
  OclPlane cells = buffers->level.cells;
  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func (g_free);
  ReferenceFlow host = { buffers->level,
    .luma = { download (run, buffers->source->luma, copies),
        download (run, buffers->target->luma, copies) },
    .features = { download (run, buffers->source->features, copies),
        download (run, buffers->target->features, copies) },
    .matches = download (run, buffers->matches[0], copies),
    .samples = download (run, buffers->samples, copies),
    .fit = download (run, buffers->fit, copies),
    .coarse_fit = download (run, buffers->coarse_fit, copies) };

  put (buffers->level.index);
  put (buffers->level.ray_stride);
  put (cells.width);
  put (cells.height);
  for (gint i = 0; i < cells.width * cells.height; i++) {
    gint x = i % cells.width, y = i / cells.width;
    gdouble cues[OCL_FLOW_CUES];

    reference_flow_cues (&host, x, y, cues);
    for (guint c = 0; c < G_N_ELEMENTS (cues); c++)
      put (cues[c]);
    for (guint c = 0; c < G_N_ELEMENTS (channels); c++)
      put (host.samples[reference_index (cells, OCL_SAMPLE_CHANNELS, channels[c], x, y)]);
    for (gint c = OCL_FIT_U; c <= OCL_FIT_V; c++)
      put (host.fit[reference_index (cells, OCL_FIT_CHANNELS, c, x, y)]);
  }
}

/* As ocl/flow/motion.c does, with every cell awake. */
static void
visit_level (Run *run, guint index, guint visit)
{
  OclFlowBuffers coarse = run->buffers, *buffers = &run->buffers;
  OclFlowLevel level = ocl_flow_recipe_get_level (&run->recipe, run->pyramids[0], index, visit);
  OclFlowEffort effort = ocl_flow_recipe_get_effort (&run->recipe, &level, index);
  gsize cells = ocl_flow_get_cells_size (level.cells, OCL_SAMPLE_CHANNELS),
        pixels = ocl_flow_get_pixels_size (level.pixels, OCL_SYSTEM_CHANNELS);
  OclBuffer *spare = make_buffer (run, MAX (cells, pixels));
  OclFlowPass pass = {
    .tile_rows = effort.radius >= level.pixels.width ? OCL_FLOW_TALL_TILE_ROWS : OCL_FLOW_TILE_ROWS,
    .radius = effort.radius,
    .random = (gint) (index + visit * OCL_PYRAMID_MAX_LEVELS) * 0x10001,
  };

  *buffers = (OclFlowBuffers){ level, ocl_flow_stages_count_slices (run->stages, &level),
    ocl_pyramid_get_level (run->pyramids[0], index),
    ocl_pyramid_get_level (run->pyramids[1], index), .samples = make_buffer (run, cells),
    .fit = make_buffer (run, cells), .coarse_samples = coarse.source ? coarse.samples : spare,
    .coarse_fit = coarse.source ? coarse.fit : spare,
    .coarse_field = coarse.source ? coarse.fields[0] : spare,
    .matches = { make_buffer (run, cells), make_buffer (run, cells), make_buffer (run, cells) },
    .fields = { make_buffer (run, pixels), make_buffer (run, pixels) }, .blocks = spare,
    .awake = make_buffer (run, cells), .misses = make_buffer (run, pixels),
    .warped = make_buffer (run, pixels), .system = make_buffer (run, pixels) };

  ocl_flow_stages_match (run->stages, buffers, &pass, effort.passes);
  ocl_flow_stages_check (run->stages, buffers);
  ocl_flow_stages_fit (run->stages, buffers);
  /* A third visit is much like the second. */
  if (visit < 2)
    write_level (run);
  for (guint i = 0; i < effort.refinements; i++) {
    ocl_flow_stages_refine (run->stages, buffers, i == 0);
    if (i < effort.medians)
      ocl_flow_stages_median (run->stages, buffers);
  }
}

int
main (int argc, char **argv)
{
  if (argc != 4) {
    g_printerr ("usage: %s fast|balanced|best WIDTH HEIGHT < frames > floats\n", argv[0]);
    return EXIT_FAILURE;
  }

  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "cues", OCL_STREAM_DEFAULT, &error);
  require (error);
  g_autoptr (OclFlowStages) stages =
      ocl_flow_stages_new (stream, ocl_context_get_family (context), &error);
  require (error);
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) test_frame_free);
  TestFrameParams shape = { .width = MAX (atoi (argv[2]), 1), .height = MAX (atoi (argv[3]), 1) };
  OclFlowParams params = { shape.width, shape.height,
    .quality = g_str_equal (argv[1], "fast") ? OCL_FLOW_QUALITY_FAST
        : g_str_equal (argv[1], "best")      ? OCL_FLOW_QUALITY_BEST
                                             : OCL_FLOW_QUALITY_BALANCED };
  Run run = { stream, stages, ocl_flow_recipe_make (&params), .owned = owned };
  OclPyramidParams pyramid = { ocl_context_get_family (context), shape.width, shape.height,
    run.recipe.top + 1, run.recipe.finest, OCL_FLOW_BORDER (run.recipe.patch) };
  g_autofree guint8 *pixels = g_malloc_n (shape.width, shape.height);

  for (guint i = 0; i < 2; i++) {
    if (fread (pixels, (gsize) shape.width * shape.height, 1, stdin) != 1) {
      g_printerr ("two frames are needed\n");
      return EXIT_FAILURE;
    }
    g_ptr_array_add (frames, test_frame_new_from_grey (&shape, pixels));
    run.pyramids[i] = ocl_pyramid_new (stream, &pyramid, &error);
    require (error);

    OclFrame frame = test_frame_upload (frames->pdata[i], stream);
    ocl_pyramid_build (run.pyramids[i], &frame);
  }
  for (guint index = run.recipe.top + 1; index-- > run.recipe.finest;) {
    for (guint visit = 0; visit < ocl_flow_recipe_count_visits (&run.recipe, index); visit++)
      visit_level (&run, index, visit);
  }
  ocl_stream_finish (stream, &error);
  require (error);
  ocl_pyramid_free (run.pyramids[0]);
  ocl_pyramid_free (run.pyramids[1]);
  return EXIT_SUCCESS;
}
