#include "ocl/flow/stages.h"

#define SPECTRAL_RADIUS 0.99f

typedef enum
{
  KERNEL_MATCH,
  KERNEL_CHECK,
  KERNEL_FIT,
  KERNEL_DENSIFY,
  KERNEL_WARP,
  KERNEL_LINEARISE,
  KERNEL_RELAX,
  KERNEL_MEDIAN,
  KERNEL_ASSESS,
  KERNEL_OUTPUT,
  N_KERNELS,
} Kernel;

static const gchar *const kernel_names[N_KERNELS] = { "flow_match", "flow_check", "flow_fit",
  "flow_densify", "flow_warp", "flow_linearise", "flow_relax", "flow_median", "flow_assess",
  "flow_output" };

struct _OclFlowStages
{
  OclStream *stream;
  OclFamily family;
  OclKernel *kernels[N_KERNELS];
};

static OclPlane
make_cells (OclPlane pixels)
{
  return ocl_plane_make ((pixels.width + OCL_FLOW_CELL - 1) / OCL_FLOW_CELL,
      (pixels.height + OCL_FLOW_CELL - 1) / OCL_FLOW_CELL);
}

OclFlowLevel
ocl_flow_level_make (const OclPyramidLevel *level, const OclPyramidLevel *coarse, gint patch)
{
  OclFlowLevel made = { .pixels = level->plane,
    .cells = make_cells (level->plane),
    .features = level->feature_plane,
    .patch = patch };

  if (coarse != NULL) {
    made.coarse_pixels = coarse->plane;
    made.coarse_cells = make_cells (coarse->plane);
  }
  return made;
}

OclFlowStages *
ocl_flow_stages_new (OclStream *stream, OclFamily family, GError **error)
{
  OclContext *context = ocl_stream_get_context (stream);
  g_autoptr (OclFlowStages) stages = g_new0 (OclFlowStages, 1);

  stages->stream = stream;
  stages->family = family;
  for (guint i = 0; i < N_KERNELS; i++) {
    stages->kernels[i] =
        ocl_rows_kernel_new (context, family, "flow/motion", kernel_names[i], error);
    if (stages->kernels[i] == NULL)
      return NULL;
  }
  return g_steal_pointer (&stages);
}

void
ocl_flow_stages_free (OclFlowStages *stages)
{
  for (guint i = 0; i < N_KERNELS; i++)
    g_clear_pointer (&stages->kernels[i], ocl_kernel_free);
  g_free (stages);
}

static OclRange
over_cells (const OclFlowStages *stages, const OclFlowWork *work)
{
  return ocl_rows_get_range (
      stages->family, work->level.cells.width, OCL_FLOW_DIRECTIONS * work->level.cells.height);
}

static OclRange
over (const OclFlowStages *stages, OclPlane plane)
{
  return ocl_rows_get_range (stages->family, plane.width, plane.height);
}

static OclArg
cells_arg (OclBuffer *buffer, OclPlane cells, guint channels)
{
  return OCL_BUFFER (buffer, ocl_flow_get_cells_size (cells, channels));
}

static OclArg
pixels_arg (OclBuffer *buffer, OclPlane pixels, guint channels)
{
  return OCL_BUFFER (buffer, ocl_flow_get_pixels_size (pixels, channels));
}

static OclArg
matches_arg (const OclFlowWork *work, guint index)
{
  return cells_arg (work->matches[index], work->level.cells, OCL_MATCH_CHANNELS);
}

static OclArg
samples_arg (const OclFlowWork *work)
{
  return cells_arg (work->samples, work->level.cells, OCL_SAMPLE_CHANNELS);
}

static OclArg
fit_arg (const OclFlowWork *work)
{
  return cells_arg (work->fit, work->level.cells, OCL_FIT_CHANNELS);
}

static OclArg
coarse_fit_arg (const OclFlowWork *work)
{
  return cells_arg (work->coarse_fit, work->level.coarse_cells, OCL_FIT_CHANNELS);
}

static OclArg
field_arg (const OclFlowWork *work, guint index)
{
  return pixels_arg (work->fields[index], work->level.pixels, OCL_FIELD_CHANNELS);
}

static OclArg
coarse_field_arg (const OclFlowWork *work)
{
  return pixels_arg (work->coarse_field, work->level.coarse_pixels, OCL_FIELD_CHANNELS);
}

static OclArg
warped_arg (const OclFlowWork *work)
{
  return pixels_arg (work->warped, work->level.pixels, 1);
}

static OclArg
system_arg (const OclFlowWork *work)
{
  return pixels_arg (work->system, work->level.pixels, OCL_SYSTEM_CHANNELS);
}

/* Makes buffers[index] the newest. */
static void
promote (OclBuffer **buffers, guint index)
{
  OclBuffer *newest = buffers[index];

  buffers[index] = buffers[0];
  buffers[0] = newest;
}

void
ocl_flow_stages_match (OclFlowStages *stages, OclFlowWork *work, const OclFlowPass *pass)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_MATCH], over_cells (stages, work),
      ocl_pyramid_level_features_arg (work->source), ocl_pyramid_level_features_arg (work->target),
      coarse_field_arg (work),
      cells_arg (work->coarse_samples, work->level.coarse_cells, OCL_SAMPLE_CHANNELS),
      coarse_fit_arg (work), fit_arg (work), matches_arg (work, 0), matches_arg (work, 1),
      OCL_STRUCT (work->level), OCL_STRUCT (*pass));
  promote (work->matches, 1);
}

void
ocl_flow_stages_check (OclFlowStages *stages, OclFlowWork *work)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_CHECK], over_cells (stages, work),
      ocl_pyramid_level_features_arg (work->source), ocl_pyramid_level_features_arg (work->target),
      ocl_pyramid_level_luma_arg (work->source), ocl_pyramid_level_luma_arg (work->target),
      coarse_field_arg (work), coarse_fit_arg (work), matches_arg (work, 0), samples_arg (work),
      OCL_STRUCT (work->level));
}

void
ocl_flow_stages_fit (OclFlowStages *stages, OclFlowWork *work)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_FIT], over_cells (stages, work),
      samples_arg (work), fit_arg (work), OCL_STRUCT (work->level));
}

void
ocl_flow_stages_densify (OclFlowStages *stages, OclFlowWork *work)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_DENSIFY], over (stages, work->level.pixels),
      ocl_pyramid_level_features_arg (work->source), ocl_pyramid_level_features_arg (work->target),
      coarse_field_arg (work), fit_arg (work), field_arg (work, 0), OCL_STRUCT (work->level));
}

void
ocl_flow_stages_warp (OclFlowStages *stages, OclFlowWork *work)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_WARP], over (stages, work->level.pixels),
      ocl_pyramid_level_luma_arg (work->target), field_arg (work, 0), warped_arg (work),
      OCL_STRUCT (work->level.pixels));
}

void
ocl_flow_stages_linearise (OclFlowStages *stages, OclFlowWork *work)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_LINEARISE], over (stages, work->level.pixels),
      ocl_pyramid_level_luma_arg (work->source), warped_arg (work), field_arg (work, 0),
      fit_arg (work), system_arg (work), OCL_STRUCT (work->level));
}

void
ocl_flow_stages_solve (OclFlowStages *stages, OclFlowWork *work)
{
  gfloat momentum = 1, squared = SPECTRAL_RADIUS * SPECTRAL_RADIUS;

  for (guint step = 0; step < OCL_FLOW_SOLVER_STEPS; step++) {
    ocl_launch (stages->stream, stages->kernels[KERNEL_RELAX], over (stages, work->level.pixels),
        system_arg (work), field_arg (work, step > 0 ? 1 : 0), field_arg (work, 0),
        field_arg (work, 1), OCL_STRUCT (work->level.pixels), OCL_FLOAT (momentum));
    promote (work->fields, 1);
    momentum = 1 / (1 - squared * (step == 0 ? 0.5f : 0.25f * momentum));
  }
}

void
ocl_flow_stages_median (OclFlowStages *stages, OclFlowWork *work)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_MEDIAN], over (stages, work->level.pixels),
      ocl_pyramid_level_luma_arg (work->source), warped_arg (work), field_arg (work, 0),
      fit_arg (work), field_arg (work, 1), OCL_STRUCT (work->level));
  promote (work->fields, 1);
}

void
ocl_flow_stages_assess (OclFlowStages *stages, OclFlowWork *work, const OclPyramidLevel *source,
    const OclPyramidLevel *target, const OclFlowTarget *output)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_ASSESS], over (stages, work->level.cells),
      ocl_pyramid_level_luma_arg (source), ocl_pyramid_level_luma_arg (target),
      OCL_STRUCT (source->plane), field_arg (work, 0), fit_arg (work),
      pixels_arg (work->confidence, work->level.cells, 1), output->costs, OCL_STRUCT (work->level),
      OCL_INT (output->grid.scale));
}

void
ocl_flow_stages_output (OclFlowStages *stages, OclFlowWork *work, const OclFlowTarget *output)
{
  const OclFlowGrid *grid = &output->grid;

  ocl_launch (stages->stream, stages->kernels[KERNEL_OUTPUT],
      ocl_rows_get_range (stages->family, grid->width, grid->height), field_arg (work, 0),
      pixels_arg (work->confidence, work->level.cells, 1), output->vectors, output->confidence,
      output->lengths, OCL_STRUCT (work->level), OCL_STRUCT (*grid),
      OCL_FLOAT ((gfloat) grid->size / (gfloat) grid->scale));
}
