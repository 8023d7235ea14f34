/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/flow/stages.h"

/* What the GPU's flow_refine keeps in local memory: three floats for each pixel, and a little more.
 */
#define REFINE_LOCAL_MEMORY \
  (sizeof (gfloat) * 3 * OCL_FLOW_GPU_REGION_WIDTH * OCL_FLOW_GPU_REGION_HEIGHT + 256)

/* A CPU's tiles are tall, so that the halo adds little, but enough for threads to share evenly. */
#define TILES_PER_THREAD 4
#define TILE_HEIGHT 48 /* about the least */

typedef enum
{
  KERNEL_WATCH,
  KERNEL_MATCH,
  KERNEL_CHECK,
  KERNEL_FIT,
  KERNEL_DENSIFY,
  KERNEL_REFINE,
  KERNEL_WARP,
  KERNEL_LINEARISE,
  KERNEL_RELAX,
  KERNEL_MEDIAN,
  KERNEL_ASSESS,
  KERNEL_OUTPUT,
  N_KERNELS,
} Kernel;

static const gchar *const kernel_names[N_KERNELS] = { "flow_watch", "flow_match", "flow_check",
  "flow_fit", "flow_densify", "flow_refine", "flow_warp", "flow_linearise", "flow_relax",
  "flow_median", "flow_assess", "flow_output" };

const OclRowsProgram ocl_motion_programs = { "flow/motion", "flow/motion.cpu", "flow/motion.gpu" };

struct _OclFlowStages
{
  OclStream *stream;
  OclFamily family;
  gboolean refines_tiles; /* with flow_refine; else with flow_warp, flow_linearise and flow_relax */
  gboolean densifies_tiles; /* in flow_refine, which saves a launch but repeats work in halos */
  gint match_size; /* of a group on a GPU */
  gint max_tile_cells; /* of the tiles on which one launch takes several passes */
  gint compute_units;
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
    .patch = patch,
    .ray_stride = 1 };

  if (coarse != NULL) {
    made.coarse_shift = coarse != level;
    made.coarse_pixels = coarse->plane;
    made.coarse_cells = make_cells (coarse->plane);
  }
  return made;
}

static gboolean
is_used (const OclFlowStages *stages, Kernel kernel)
{
  if (kernel == KERNEL_WARP || kernel == KERNEL_LINEARISE || kernel == KERNEL_RELAX)
    return !stages->refines_tiles;
  return kernel != KERNEL_REFINE || stages->refines_tiles;
}

static OclKernelDesc
describe_kernel (const OclFlowStages *stages, Kernel kernel)
{
  const guint group_sizes[N_KERNELS] = {
    [KERNEL_WATCH] = OCL_FLOW_GPU_SMALL_GROUP_SIZE,
    [KERNEL_MATCH] = stages->match_size,
    [KERNEL_REFINE] = OCL_FLOW_GPU_GROUP_SIZE,
  };
  OclKernelDesc desc =
      ocl_rows_describe_kernel (ocl_motion_programs, stages->family, kernel_names[kernel]);

  if (stages->family == OCL_FAMILY_GPU && group_sizes[kernel] > 0) {
    desc.group[0] = group_sizes[kernel];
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
  stages->compute_units = (gint) device->compute_units;
  stages->refines_tiles = family == OCL_FAMILY_CPU;
  stages->max_tile_cells = family == OCL_FAMILY_CPU ? G_MAXINT : 0;
  if (family == OCL_FAMILY_GPU) {
    gboolean has_large_groups = device->max_group_size >= OCL_FLOW_GPU_GROUP_SIZE;

    stages->refines_tiles = has_large_groups && device->local_memory >= REFINE_LOCAL_MEMORY;
    stages->densifies_tiles = stages->refines_tiles && !device->cheap_launches;
    stages->match_size = has_large_groups ? OCL_FLOW_GPU_GROUP_SIZE : OCL_FLOW_GPU_SMALL_GROUP_SIZE;
    /* In a tall tile a work-item tries all of a cell's candidates in turn, which saves launches
     * but leaves most of the GPU idle for longer. */
    stages->max_tile_cells =
        device->cheap_launches ? OCL_FLOW_TILE_COLUMNS * OCL_FLOW_TILE_ROWS : stages->match_size;
    defines = g_strconcat (device->many_registers ? "-DMANY_REGISTERS" : "",
        device->nvidia_capability > 0 ? " -DNVIDIA_PTX" : "", NULL);
  }
  for (guint i = 0; i < N_KERNELS; i++) {
    OclKernelDesc desc = describe_kernel (stages, i);

    if (!is_used (stages, i))
      continue;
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

gboolean
ocl_flow_stages_need_system (const OclFlowStages *stages)
{
  return !stages->refines_tiles;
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
awake_arg (const OclFlowBuffers *buffers)
{
  return cells_arg (buffers->awake, buffers->level.cells, 1);
}

static OclArg
misses_arg (const OclFlowBuffers *buffers)
{
  return pixels_arg (buffers->misses, buffers->level.pixels, 1);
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

void
ocl_flow_stages_watch (OclFlowStages *stages, const OclPyramidLevel *source,
    const OclPyramidLevel *target, OclBuffer *blocks, const OclFlowWatch *watch)
{
  gsize items = stages->family == OCL_FAMILY_GPU ? OCL_FLOW_GPU_SMALL_GROUP_SIZE : 1;

  ocl_launch (stages->stream, stages->kernels[KERNEL_WATCH],
      OCL_RANGE (watch->blocks.width * items, watch->blocks.height),
      ocl_pyramid_level_luma_arg (source), ocl_pyramid_level_luma_arg (target),
      pixels_arg (blocks, watch->blocks, OCL_BLOCK_CHANNELS), OCL_STRUCT (*watch));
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
    samples_arg (buffers), pixels_arg (buffers->blocks, pass->blocks, OCL_BLOCK_CHANNELS),
    awake_arg (buffers), OCL_STRUCT (buffers->level), OCL_STRUCT (*pass), matches_arg (buffers, 2),
    OCL_INT (count), OCL_INT (rows) };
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

  gboolean holds_tile = rows * OCL_FLOW_TILE_COLUMNS <= stages->max_tile_cells;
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
      matches_arg (buffers, 0), coarse_fit_arg (buffers), samples_arg (buffers),
      awake_arg (buffers), OCL_STRUCT (buffers->level));
}

void
ocl_flow_stages_fit (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_FIT], over_cells (stages, buffers),
      samples_arg (buffers), fit_arg (buffers), awake_arg (buffers), OCL_STRUCT (buffers->level));
}

void
ocl_flow_stages_densify (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_DENSIFY], over (stages, buffers->level.pixels),
      ocl_pyramid_level_features_arg (buffers->source),
      ocl_pyramid_level_features_arg (buffers->target), coarse_field_arg (buffers),
      fit_arg (buffers), awake_arg (buffers), field_arg (buffers, 0), OCL_STRUCT (buffers->level));
}

static void
refine_in_steps (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  OclPlane pixels = buffers->level.pixels;

  ocl_launch (stages->stream, stages->kernels[KERNEL_WARP], over (stages, pixels),
      ocl_pyramid_level_luma_arg (buffers->target), field_arg (buffers, 0), awake_arg (buffers),
      warped_arg (buffers), OCL_STRUCT (buffers->level));
  ocl_launch (stages->stream, stages->kernels[KERNEL_LINEARISE], over (stages, pixels),
      ocl_pyramid_level_luma_arg (buffers->source), warped_arg (buffers), field_arg (buffers, 0),
      fit_arg (buffers), awake_arg (buffers), system_arg (buffers), misses_arg (buffers),
      OCL_STRUCT (buffers->level));
  for (guint step = 0; step < OCL_FLOW_SOLVER_STEPS; step++)
    ocl_launch (stages->stream, stages->kernels[KERNEL_RELAX],
        OCL_RANGE (ocl_divide_up (pixels.width, 2), pixels.height), system_arg (buffers),
        field_arg (buffers, 0), OCL_STRUCT (pixels), OCL_INT (step));
}

static void
refine_on_cpu (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  OclPlane pixels = buffers->level.pixels;
  gint columns =
      ocl_divide_up (pixels.width, OCL_FLOW_CPU_REGION_WIDTH - 2 * OCL_FLOW_SOLVER_STEPS);
  gint width = ocl_divide_up (pixels.width, columns * OCL_PLANE_ALIGNMENT) * OCL_PLANE_ALIGNMENT;
  gint rows = ocl_divide_up (TILES_PER_THREAD * stages->compute_units, columns);

  rows = CLAMP (rows, 1, ocl_divide_up (pixels.height, TILE_HEIGHT));
  ocl_launch (stages->stream, stages->kernels[KERNEL_REFINE], OCL_RANGE (columns, rows),
      ocl_pyramid_level_luma_arg (buffers->source), ocl_pyramid_level_luma_arg (buffers->target),
      fit_arg (buffers), awake_arg (buffers), field_arg (buffers, 0), field_arg (buffers, 1),
      misses_arg (buffers), OCL_STRUCT (buffers->level), OCL_INT (width),
      OCL_INT (ocl_divide_up (pixels.height, rows)));
  promote (buffers->fields);
}

static void
refine_on_gpu (OclFlowStages *stages, OclFlowBuffers *buffers, gboolean densifies)
{
  OclPlane pixels = buffers->level.pixels;
  gsize columns =
      ocl_divide_up (pixels.width, OCL_FLOW_GPU_REGION_WIDTH - 2 * OCL_FLOW_SOLVER_STEPS);
  gsize rows =
      ocl_divide_up (pixels.height, OCL_FLOW_GPU_REGION_HEIGHT - 2 * OCL_FLOW_SOLVER_STEPS);

  if (!densifies)
    promote (buffers->fields);
  ocl_launch (stages->stream, stages->kernels[KERNEL_REFINE],
      OCL_RANGE (columns * OCL_FLOW_GPU_GROUP_SIZE, rows),
      ocl_pyramid_level_luma_arg (buffers->source), ocl_pyramid_level_luma_arg (buffers->target),
      fit_arg (buffers), awake_arg (buffers),
      densifies ? coarse_field_arg (buffers) : field_arg (buffers, 1), field_arg (buffers, 0),
      misses_arg (buffers), OCL_STRUCT (buffers->level),
      ocl_pyramid_level_features_arg (buffers->source),
      ocl_pyramid_level_features_arg (buffers->target), OCL_INT (densifies));
}

void
ocl_flow_stages_refine (OclFlowStages *stages, OclFlowBuffers *buffers, gboolean densifies)
{
  if (densifies && !stages->densifies_tiles)
    ocl_flow_stages_densify (stages, buffers);
  if (!stages->refines_tiles)
    refine_in_steps (stages, buffers);
  else if (stages->family == OCL_FAMILY_GPU)
    refine_on_gpu (stages, buffers, densifies && stages->densifies_tiles);
  else
    refine_on_cpu (stages, buffers);
}

void
ocl_flow_stages_median (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_MEDIAN], over (stages, buffers->level.pixels),
      ocl_pyramid_level_luma_arg (buffers->source), misses_arg (buffers), awake_arg (buffers),
      field_arg (buffers, 0), field_arg (buffers, 1), OCL_STRUCT (buffers->level));
  promote (buffers->fields);
}

void
ocl_flow_stages_assess (OclFlowStages *stages, OclFlowBuffers *buffers,
    const OclPyramidLevel *source, const OclPyramidLevel *target, const OclFlowFit *wide,
    const OclFlowTarget *output)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_ASSESS], over (stages, buffers->level.cells),
      ocl_pyramid_level_luma_arg (source), ocl_pyramid_level_luma_arg (target),
      OCL_STRUCT (source->plane), ocl_pyramid_level_luma_arg (buffers->source),
      field_arg (buffers, 0), fit_arg (buffers), awake_arg (buffers),
      pixels_arg (buffers->doubts, buffers->level.cells, 1), output->costs,
      OCL_STRUCT (buffers->level), OCL_INT (output->grid.scale),
      cells_arg (wide->buffer, wide->cells, OCL_FIT_CHANNELS), OCL_STRUCT (wide->cells),
      OCL_FLOAT ((gfloat) output->grid.scale / (gfloat) wide->scale));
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
