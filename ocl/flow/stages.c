/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/flow/stages.h"

typedef enum
{
  KERNEL_MATCH,
  KERNEL_CHECK,
  KERNEL_FIT,
  KERNEL_DENSIFY,
  KERNEL_WARP,
  KERNEL_LINEARISE,
  KERNEL_SOLVE,
  KERNEL_MEDIAN,
  KERNEL_ASSESS,
  KERNEL_OUTPUT,
  N_KERNELS,
} Kernel;

static const gchar *const kernel_names[N_KERNELS] = { "flow_match", "flow_check", "flow_fit",
  "flow_densify", "flow_warp", "flow_linearise", "flow_solve", "flow_median", "flow_assess",
  "flow_output" };

const OclRowsProgram ocl_motion_programs = { "flow/motion", "flow/motion.cpu", "flow/motion.gpu" };

struct _OclFlowStages
{
  OclStream *stream;
  OclFamily family;
  gboolean solves_tiles; /* with flow_solve; else flow_relax takes one step at a time */
  guint solve_width; /* of a group on a GPU */
  gint match_size;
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

/* A work-item of flow_solve holds 13 floats for each pixel of its column. That is 8 pixels in a
 * wide group, and 4 in a narrow one, where the halo is more of the work. */
static guint
choose_solve_width (const OclDevice *device)
{
  return device->many_registers ? 64 : 32;
}

static OclKernelDesc
describe_kernel (const OclFlowStages *stages, const OclDevice *device, Kernel kernel)
{
  OclKernelDesc desc =
      ocl_rows_describe_kernel (ocl_motion_programs, stages->family, kernel_names[kernel]);

  if (kernel == KERNEL_SOLVE && !stages->solves_tiles) {
    desc.name = "flow_relax";
  } else if (kernel == KERNEL_SOLVE && stages->family == OCL_FAMILY_GPU) {
    desc.group[0] = stages->solve_width;
    desc.group[1] = OCL_FLOW_GPU_GROUP_SIZE / stages->solve_width;
    desc.fixed_group = TRUE;
  } else if (kernel == KERNEL_MATCH && stages->family == OCL_FAMILY_GPU) {
    desc.group[0] = stages->match_size;
    desc.group[1] = 1;
    desc.fixed_group = TRUE;
  }
  return desc;
}

OclFlowStages *
ocl_flow_stages_new (OclStream *stream, OclFamily family, GError **error)
{
  OclContext *context = ocl_stream_get_context (stream);
  const OclDevice *device = ocl_context_get_device (context);
  g_autoptr (OclFlowStages) stages = g_new0 (OclFlowStages, 1);
  g_autofree gchar *defines = NULL;

  stages->stream = stream;
  stages->family = family;
  stages->solves_tiles = family == OCL_FAMILY_CPU;
  if (family == OCL_FAMILY_GPU) {
    stages->solves_tiles = device->max_group_size >= OCL_FLOW_GPU_GROUP_SIZE;
    stages->solve_width = choose_solve_width (device);
    stages->match_size =
        stages->solves_tiles ? OCL_FLOW_GPU_GROUP_SIZE : OCL_FLOW_TILE_COLUMNS * OCL_FLOW_TILE_ROWS;
    defines = g_strdup_printf ("-DSOLVE_WIDTH=%u%s%s", stages->solve_width,
        device->many_registers ? " -DMANY_REGISTERS" : "",
        device->nvidia_capability > 0 ? " -DNVIDIA_PTX" : "");
  }
  for (guint i = 0; i < N_KERNELS; i++) {
    OclKernelDesc desc = describe_kernel (stages, device, i);

    desc.defines = defines;
    stages->kernels[i] = ocl_kernel_new (context, &desc, error);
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
over_cells (const OclFlowStages *stages, const OclFlowBuffers *buffers)
{
  return ocl_rows_get_range (stages->family, buffers->level.cells.width,
      OCL_FLOW_DIRECTIONS * buffers->level.cells.height);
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
matches_arg (const OclFlowBuffers *buffers, guint index)
{
  return cells_arg (buffers->matches[index], buffers->level.cells, OCL_MATCH_CHANNELS);
}

static OclArg
samples_arg (const OclFlowBuffers *buffers)
{
  return cells_arg (buffers->samples, buffers->level.cells, OCL_SAMPLE_CHANNELS);
}

static OclArg
fit_arg (const OclFlowBuffers *buffers)
{
  return cells_arg (buffers->fit, buffers->level.cells, OCL_FIT_CHANNELS);
}

static OclArg
coarse_fit_arg (const OclFlowBuffers *buffers)
{
  return cells_arg (buffers->coarse_fit, buffers->level.coarse_cells, OCL_FIT_CHANNELS);
}

static OclArg
field_arg (const OclFlowBuffers *buffers, guint index)
{
  return pixels_arg (buffers->fields[index], buffers->level.pixels, OCL_FIELD_CHANNELS);
}

static OclArg
coarse_field_arg (const OclFlowBuffers *buffers)
{
  return pixels_arg (buffers->coarse_field, buffers->level.coarse_pixels, OCL_FIELD_CHANNELS);
}

static OclArg
warped_arg (const OclFlowBuffers *buffers)
{
  return pixels_arg (buffers->warped, buffers->level.pixels, 1);
}

static OclArg
system_arg (const OclFlowBuffers *buffers)
{
  return pixels_arg (buffers->system, buffers->level.pixels, OCL_SYSTEM_CHANNELS);
}

/* Makes the second of two buffers the newest. */
static void
promote (OclBuffer **buffers)
{
  OclBuffer *newest = buffers[1];

  buffers[1] = buffers[0];
  buffers[0] = newest;
}

/* One launch, which on tiles may take several passes. */
static void
launch_match (
    OclFlowStages *stages, OclFlowBuffers *buffers, const OclFlowPass *pass, guint count, gint rows)
{
  OclPlane cells = buffers->level.cells;
  OclRange range = OCL_RANGE (ocl_divide_up (cells.width, OCL_FLOW_TILE_COLUMNS),
      (gsize) OCL_FLOW_DIRECTIONS * ocl_divide_up (cells.height, rows));
  const OclArg args[] = { ocl_pyramid_level_features_arg (buffers->source),
    ocl_pyramid_level_features_arg (buffers->target), coarse_field_arg (buffers),
    cells_arg (buffers->coarse_samples, buffers->level.coarse_cells, OCL_SAMPLE_CHANNELS),
    coarse_fit_arg (buffers), fit_arg (buffers), matches_arg (buffers, 0), matches_arg (buffers, 1),
    samples_arg (buffers), OCL_STRUCT (buffers->level), OCL_STRUCT (*pass),
    matches_arg (buffers, 2), OCL_INT (count), OCL_INT (rows) };
  guint n_args = G_N_ELEMENTS (args);

  if (stages->family == OCL_FAMILY_PORTABLE) {
    range = over_cells (stages, buffers);
    n_args -= 3;
  } else if (stages->family == OCL_FAMILY_GPU) {
    range.x *= stages->match_size;
  }
  ocl_stream_launch (stages->stream, stages->kernels[KERNEL_MATCH], range, args, n_args);
  promote (buffers->matches);
}

void
ocl_flow_stages_match (
    OclFlowStages *stages, OclFlowBuffers *buffers, const OclFlowPass *first, guint count)
{
  OclPlane cells = buffers->level.cells;
  OclFlowPass pass = *first;
  gint rows = pass.tile_rows;

  while (rows > OCL_FLOW_TILE_ROWS && rows / 2 >= cells.height)
    rows /= 2;

  gboolean holds_tile = stages->family == OCL_FAMILY_CPU ||
      (stages->family == OCL_FAMILY_GPU && rows * OCL_FLOW_TILE_COLUMNS <= stages->match_size);
  gboolean is_one_tile = cells.width <= OCL_FLOW_TILE_COLUMNS && cells.height <= rows;
  guint run = !holds_tile ? 1 : is_one_tile ? G_MAXUINT : OCL_FLOW_RUN_PASSES;
  while (count > 0) {
    guint n_passes = MIN (count, run - (guint) pass.index % run);

    launch_match (stages, buffers, &pass, n_passes, n_passes > 1 ? rows : OCL_FLOW_TILE_ROWS);
    pass.index += (gint) n_passes;
    count -= n_passes;
  }
}

void
ocl_flow_stages_check (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_CHECK], over_cells (stages, buffers),
      ocl_pyramid_level_features_arg (buffers->source),
      ocl_pyramid_level_features_arg (buffers->target),
      ocl_pyramid_level_luma_arg (buffers->source), ocl_pyramid_level_luma_arg (buffers->target),
      matches_arg (buffers, 0), samples_arg (buffers), OCL_STRUCT (buffers->level));
}

void
ocl_flow_stages_fit (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_FIT], over_cells (stages, buffers),
      samples_arg (buffers), fit_arg (buffers), OCL_STRUCT (buffers->level));
}

void
ocl_flow_stages_densify (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_DENSIFY], over (stages, buffers->level.pixels),
      ocl_pyramid_level_features_arg (buffers->source),
      ocl_pyramid_level_features_arg (buffers->target), coarse_field_arg (buffers),
      fit_arg (buffers), field_arg (buffers, 0), OCL_STRUCT (buffers->level));
}

void
ocl_flow_stages_warp (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_WARP], over (stages, buffers->level.pixels),
      ocl_pyramid_level_luma_arg (buffers->target), field_arg (buffers, 0), warped_arg (buffers),
      OCL_STRUCT (buffers->level.pixels));
}

void
ocl_flow_stages_linearise (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_LINEARISE],
      over (stages, buffers->level.pixels), ocl_pyramid_level_luma_arg (buffers->source),
      warped_arg (buffers), field_arg (buffers, 0), fit_arg (buffers), system_arg (buffers),
      OCL_STRUCT (buffers->level));
}

void
ocl_flow_stages_solve (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  OclKernel *kernel = stages->kernels[KERNEL_SOLVE];
  OclPlane pixels = buffers->level.pixels;

  if (stages->family == OCL_FAMILY_CPU) {
    /* Tiles of equal width share out evenly among threads. */
    gint columns = ocl_divide_up (pixels.width, OCL_FLOW_CPU_TILE_WIDTH);
    gint tile_width =
        ocl_divide_up (pixels.width, columns * OCL_PLANE_ALIGNMENT) * OCL_PLANE_ALIGNMENT;

    ocl_launch (stages->stream, kernel,
        OCL_RANGE (columns, ocl_divide_up (pixels.height, OCL_FLOW_CPU_TILE_HEIGHT)),
        system_arg (buffers), field_arg (buffers, 0), field_arg (buffers, 1), OCL_STRUCT (pixels),
        OCL_INT (tile_width));
    promote (buffers->fields);
  } else if (stages->solves_tiles) {
    gint width = (gint) stages->solve_width;
    gsize columns = ocl_divide_up (pixels.width, width - 2 * OCL_FLOW_SOLVER_STEPS),
          rows = ocl_divide_up (pixels.height, OCL_FLOW_GPU_TILE_HEIGHT);

    ocl_launch (stages->stream, kernel,
        OCL_RANGE (columns * width, rows * (OCL_FLOW_GPU_GROUP_SIZE / width)), system_arg (buffers),
        field_arg (buffers, 0), field_arg (buffers, 1), OCL_STRUCT (pixels));
    promote (buffers->fields);
  } else {
    for (guint step = 0; step < OCL_FLOW_SOLVER_STEPS; step++) {
      ocl_launch (stages->stream, kernel, over (stages, pixels), system_arg (buffers),
          field_arg (buffers, 0), field_arg (buffers, 1), OCL_STRUCT (pixels), OCL_INT (step));
      promote (buffers->fields);
    }
  }
}

void
ocl_flow_stages_median (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_MEDIAN], over (stages, buffers->level.pixels),
      ocl_pyramid_level_luma_arg (buffers->source), system_arg (buffers), field_arg (buffers, 0),
      field_arg (buffers, 1), OCL_STRUCT (buffers->level.pixels));
  promote (buffers->fields);
}

void
ocl_flow_stages_assess (OclFlowStages *stages, OclFlowBuffers *buffers,
    const OclPyramidLevel *source, const OclPyramidLevel *target, const OclFlowTarget *output)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_ASSESS], over (stages, buffers->level.cells),
      ocl_pyramid_level_luma_arg (source), ocl_pyramid_level_luma_arg (target),
      OCL_STRUCT (source->plane), ocl_pyramid_level_luma_arg (buffers->source),
      field_arg (buffers, 0), fit_arg (buffers),
      pixels_arg (buffers->doubts, buffers->level.cells, 1), output->costs,
      OCL_STRUCT (buffers->level), OCL_INT (output->grid.scale));
}

void
ocl_flow_stages_output (OclFlowStages *stages, OclFlowBuffers *buffers, const OclFlowTarget *output)
{
  const OclFlowGrid *grid = &output->grid;

  ocl_launch (stages->stream, stages->kernels[KERNEL_OUTPUT],
      ocl_rows_get_range (stages->family, grid->width, grid->height), field_arg (buffers, 0),
      pixels_arg (buffers->doubts, buffers->level.cells, 1), output->vectors, output->confidence,
      output->lengths, OCL_STRUCT (buffers->level), OCL_STRUCT (*grid),
      OCL_FLOAT ((gfloat) grid->size / (gfloat) grid->scale));
}
