/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nnf mode: the launches of kernels/flow/nnf.cl. */
#include "kernels/flow/nnf.h"
#include "ocl/base/log.h"
#include "ocl/flow/matcher.h"
#include "ocl/image/plane.h"

#define DEFAULT_PATCH_SIZE 7

static const guint default_iterations[] = {
  [OCL_FLOW_QUALITY_FAST] = 3,
  [OCL_FLOW_QUALITY_BALANCED] = 6,
  [OCL_FLOW_QUALITY_BEST] = 20,
};

/* The distances to the far neighbours, in turn. They are odd, to reach the other colour. */
static const gint jumps[] = { 9, 5, 3 };

typedef enum
{
  KERNEL_COLOUR,
  KERNEL_START,
  KERNEL_IMPROVE,
  KERNEL_TOTAL,
  KERNEL_OUTPUT,
  N_KERNELS,
} Kernel;

const OclRowsProgram ocl_nnf_programs = { "flow/nnf", "flow/nnf.cpu", "flow/nnf" };

static const gchar *const kernel_names[N_KERNELS] = { "nnf_colour", "nnf_start", "nnf_improve",
  "nnf_total", "nnf_output" };

typedef struct
{
  OclMatcher parent;
  OclStream *stream;
  OclFamily family;
  OclNnfLayout layout;
  guint iterations;
  guint32 seed;
  OclKernel *kernels[N_KERNELS];
  OclArg pictures[2], matches;
} Nnf;

static void
nnf_load (OclMatcher *matcher, guint slot, const OclFrame *frame)
{
  Nnf *nnf = (Nnf *) matcher;
  OclPlane pixels = nnf->layout.pixels;

  ocl_launch (nnf->stream, nnf->kernels[KERNEL_COLOUR],
      ocl_rows_get_range (nnf->family, pixels.width, pixels.height),
      OCL_BUFFER (frame->buffer, ocl_frame_layout_get_reach (&frame->layout)),
      OCL_STRUCT (frame->layout), nnf->pictures[slot], OCL_STRUCT (pixels),
      OCL_INT (matcher->shape.scale));
}

static void
nnf_match (OclMatcher *matcher, const OclMatchStep *step, OclFlowOutput *output,
    const OclFlowTarget *target)
{
  Nnf *nnf = (Nnf *) matcher;
  OclStream *stream = nnf->stream;
  OclNnfLayout layout = nnf->layout;
  OclArg from = nnf->pictures[step->source], to = nnf->pictures[1 - step->source];
  OclRange cells = ocl_rows_get_range (nnf->family, layout.columns, layout.rows);
  OclRange one_colour = ocl_rows_get_range (nnf->family, (layout.columns + 1) / 2, layout.rows);

  ocl_launch (stream, nnf->kernels[KERNEL_START], cells, from, to, nnf->matches,
      OCL_STRUCT (layout), OCL_INT (ocl_matcher_mix_seed (nnf->seed, 0)));
  for (guint i = 0; i < nnf->iterations; i++) {
    for (guint colour = 0; colour < 2; colour++) {
      ocl_launch (stream, nnf->kernels[KERNEL_IMPROVE], one_colour, from, to, nnf->matches,
          OCL_STRUCT (layout), OCL_INT (ocl_matcher_mix_seed (nnf->seed, 1 + i)), OCL_INT (colour),
          OCL_INT (jumps[i % G_N_ELEMENTS (jumps)]));
    }
    if (matcher->shape.n_traces > 0 || i + 1 == nnf->iterations) {
      ocl_launch (stream, nnf->kernels[KERNEL_TOTAL], cells, nnf->matches, target->costs,
          OCL_STRUCT (layout));
      ocl_flow_output_trace (output, i);
    }
  }
  ocl_launch (stream, nnf->kernels[KERNEL_OUTPUT],
      ocl_rows_get_range (nnf->family, target->grid.width, target->grid.height), nnf->matches,
      target->vectors, target->confidence, target->lengths, OCL_STRUCT (layout),
      OCL_STRUCT (target->grid));
}

static void
nnf_free (OclMatcher *matcher)
{
  Nnf *nnf = (Nnf *) matcher;

  for (guint i = 0; i < N_KERNELS; i++)
    g_clear_pointer (&nnf->kernels[i], ocl_kernel_free);
  g_clear_pointer (&nnf->pictures[0].buffer, ocl_buffer_unref);
  g_clear_pointer (&nnf->pictures[1].buffer, ocl_buffer_unref);
  g_clear_pointer (&nnf->matches.buffer, ocl_buffer_unref);
  g_free (nnf);
}

/* Finds, along one axis, the cells whose patch lies inside the picture, or else takes them all. */
static void
find_unmoved (gint length, gint patch, gint spacing, gint *first, gint *last)
{
  gint cells = (length + spacing - 1) / spacing, inset = spacing / 2 - patch / 2;

  *first = 0;
  *last = cells - 1;
  while (*first < cells && *first * spacing + inset < 0)
    (*first)++;
  while (*last >= 0 && *last * spacing + inset + patch > length)
    (*last)--;
  if (*first > *last) {
    *first = 0;
    *last = cells - 1;
  }
}

static OclNnfLayout
plan_layout (const OclFlowParams *params, gint scale)
{
  gint width = (params->width + scale - 1) / scale, height = (params->height + scale - 1) / scale;
  gint patch = params->patch_size > 0 ? (gint) params->patch_size : DEFAULT_PATCH_SIZE;
  gint spacing = MAX ((gint) params->grid_size / scale, 1);
  OclNnfLayout layout = {
    .pixels = ocl_plane_make (width, height),
    .patch_width = MIN (patch, width),
    .patch_height = MIN (patch, height),
    .columns = (width + spacing - 1) / spacing,
    .rows = (height + spacing - 1) / spacing,
    .spacing = spacing,
  };

  find_unmoved (width, layout.patch_width, spacing, &layout.first_column, &layout.last_column);
  find_unmoved (height, layout.patch_height, spacing, &layout.first_row, &layout.last_row);
  return layout;
}

OclMatcher *
ocl_nnf_matcher_new (
    OclStream *stream, OclFamily family, const OclFlowParams *params, GError **error)
{
  Nnf *nnf = g_new0 (Nnf, 1);
  g_autoptr (OclMatcher) matcher = &nnf->parent;
  gint scale = 1 << ocl_matcher_count_halvings (params);
  OclNnfLayout layout = plan_layout (params, scale);

  nnf->stream = stream;
  nnf->family = family;
  nnf->layout = layout;
  nnf->iterations =
      params->iterations > 0 ? params->iterations : default_iterations[params->quality];
  nnf->seed = params->seed;
  nnf->parent = (OclMatcher) {
    .shape = {
      .scale = scale,
      .n_costs = ocl_rows_count_spans (family, layout.columns, layout.rows),
      .cost_divisor = (gdouble) (layout.last_column - layout.first_column + 1) * (layout.last_row - layout.first_row + 1),
      .n_traces = params->trace_cost ? nnf->iterations : 0,
    },
    .load = nnf_load,
    .match = nnf_match,
    .free = nnf_free,
  };

  OCL_DEBUG (OCL_LOG_FLOW, "matching %dx%d patches of %dx%d pixels in %u iterations",
      layout.columns, layout.rows, layout.patch_width, layout.patch_height, nnf->iterations);

  for (guint i = 0; i < N_KERNELS; i++) {
    OclKernelDesc desc = ocl_rows_describe_kernel (ocl_nnf_programs, family, kernel_names[i]);

    nnf->kernels[i] = ocl_kernel_new (ocl_stream_get_context (stream), &desc, error);
    if (nnf->kernels[i] == NULL)
      return NULL;
  }

  gsize picture_size = ocl_plane_get_size (layout.pixels, sizeof (guint32));
  if (!ocl_plane_allocate (stream, &nnf->pictures[0], "colours", picture_size, error) ||
      !ocl_plane_allocate (stream, &nnf->pictures[1], "colours", picture_size, error) ||
      !ocl_plane_allocate (stream, &nnf->matches, "matches",
          sizeof (OclNnfMatch) * layout.columns * layout.rows, error))
    return NULL;
  return g_steal_pointer (&matcher);
}
