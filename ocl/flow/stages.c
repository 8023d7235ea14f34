/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/flow/stages.h"

/* The most that a GPU's kernel keeps in local memory: flow_refine's three floats for each pixel,
 * and a little more. */
#define TILE_LOCAL_MEMORY \
  (sizeof (gfloat) * 3 * OCL_FLOW_GPU_REGION_WIDTH * OCL_FLOW_GPU_REGION_HEIGHT + 256)

/* A CPU's tiles are tall, so that the halo adds little, but enough for threads to share evenly. */
#define TILES_PER_THREAD 4
#define TILE_HEIGHT 48 /* about the least */

/* A compute unit is busy with about this many work-items of the kernels on cells. */
#define ITEMS_PER_UNIT 256

typedef enum
{
  KERNEL_WATCH,
  KERNEL_MATCH,
  KERNEL_MATCH_NARROW,
  KERNEL_CHECK,
  KERNEL_FIT,
  KERNEL_FIT_SPARSE,
  KERNEL_FIT_SLICED,
  KERNEL_DENSIFY,
  KERNEL_REFINE,
  KERNEL_WARP,
  KERNEL_LINEARISE,
  KERNEL_RELAX,
  KERNEL_SOLVE,
  KERNEL_MEDIAN,
  KERNEL_ASSESS,
  KERNEL_OUTPUT,
  N_KERNELS,
} Kernel;

static const struct
{
  const gchar *name;
  guint group_size; /* on a GPU that allows it; 0 for a kernel that takes any */
} kernel_table[N_KERNELS] = {
  [KERNEL_WATCH] = { "flow_watch", OCL_FLOW_GPU_SMALL_GROUP_SIZE },
  [KERNEL_MATCH] = { "flow_match", OCL_FLOW_GPU_GROUP_SIZE },
  [KERNEL_MATCH_NARROW] = { "flow_match", OCL_FLOW_GPU_SMALL_GROUP_SIZE },
  [KERNEL_CHECK] = { "flow_check", OCL_FLOW_GPU_CHECK_GROUP_SIZE },
  [KERNEL_FIT] = { "flow_fit" },
  [KERNEL_FIT_SPARSE] = { "flow_fit_sparse" },
  [KERNEL_FIT_SLICED] = { "flow_fit_sliced", OCL_FLOW_GPU_FIT_GROUP_SIZE },
  [KERNEL_DENSIFY] = { "flow_densify" },
  [KERNEL_REFINE] = { "flow_refine", OCL_FLOW_GPU_GROUP_SIZE },
  [KERNEL_WARP] = { "flow_warp" },
  [KERNEL_LINEARISE] = { "flow_linearise" },
  [KERNEL_RELAX] = { "flow_relax" },
  [KERNEL_SOLVE] = { "flow_solve", OCL_FLOW_GPU_GROUP_SIZE },
  [KERNEL_MEDIAN] = { "flow_median" },
  [KERNEL_ASSESS] = { "flow_assess" },
  [KERNEL_OUTPUT] = { "flow_output" },
};

const OclRowsProgram ocl_motion_programs = { "flow/motion", "flow/motion.cpu", "flow/motion.gpu" };

struct _OclFlowStages
{
  OclStream *stream;
  OclFamily family;
  gboolean has_gpu_tiles; /* the groups and the local memory for them */
  guint max_group_size; /* on a GPU */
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
  OclFlowSystemUse system = ocl_flow_stages_get_system_use (stages);

  switch (kernel) {
    case KERNEL_MATCH_NARROW:
      return stages->family == OCL_FAMILY_GPU;
    case KERNEL_FIT_SLICED:
    case KERNEL_SOLVE:
      return stages->has_gpu_tiles;
    case KERNEL_REFINE:
      return system != OCL_FLOW_SYSTEM_NEEDED;
    case KERNEL_WARP:
    case KERNEL_LINEARISE:
      return system != OCL_FLOW_SYSTEM_UNUSED;
    case KERNEL_RELAX:
      return system == OCL_FLOW_SYSTEM_NEEDED;
    default:
      return TRUE;
  }
}

/* 0 for a kernel that takes any, as all do outside the GPU family. */
static gint
get_group_size (const OclFlowStages *stages, Kernel kernel)
{
  return (gint) MIN (kernel_table[kernel].group_size, stages->max_group_size);
}

static OclKernelDesc
describe_kernel (const OclFlowStages *stages, Kernel kernel)
{
  OclKernelDesc desc =
      ocl_rows_describe_kernel (ocl_motion_programs, stages->family, kernel_table[kernel].name);

  if (get_group_size (stages, kernel) > 0) {
    desc.group[0] = get_group_size (stages, kernel);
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
  stages->max_tile_cells = family == OCL_FAMILY_CPU ? G_MAXINT : 0;
  if (family == OCL_FAMILY_GPU) {
    gboolean has_large_groups = device->max_group_size >= OCL_FLOW_GPU_GROUP_SIZE;

    stages->max_group_size =
        has_large_groups ? OCL_FLOW_GPU_GROUP_SIZE : OCL_FLOW_GPU_SMALL_GROUP_SIZE;
    stages->has_gpu_tiles = has_large_groups && device->local_memory >= TILE_LOCAL_MEMORY;
    /* In a tall tile a work-item tries all of a cell's candidates in turn, which saves launches
     * but leaves most of the GPU idle for longer. */
    stages->max_tile_cells = device->cheap_launches ? OCL_FLOW_TILE_COLUMNS * OCL_FLOW_TILE_ROWS
                                                    : get_group_size (stages, KERNEL_MATCH);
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

OclFlowSystemUse
ocl_flow_stages_get_system_use (const OclFlowStages *stages)
{
  if (stages->family == OCL_FAMILY_CPU)
    return OCL_FLOW_SYSTEM_UNUSED;
  return stages->has_gpu_tiles ? OCL_FLOW_SYSTEM_OPTIONAL : OCL_FLOW_SYSTEM_NEEDED;
}

gint
ocl_flow_stages_count_slices (const OclFlowStages *stages, const OclFlowLevel *level)
{
  gint count = OCL_FLOW_DIRECTIONS * level->cells.width * level->cells.height;
  gint slices = OCL_FLOW_MAX_SLICES;

  while (slices > 1 && count > ITEMS_PER_UNIT * stages->compute_units / slices)
    slices /= 2;
  return slices;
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

/* One launch, which on tiles of at least @rows may take several passes. */
static void
launch_match (
    OclFlowStages *stages, OclFlowBuffers *buffers, const OclFlowPass *pass, guint count, gint rows)
{
  OclPlane cells = buffers->level.cells;
  Kernel kernel = KERNEL_MATCH;

  if (stages->family == OCL_FAMILY_GPU) {
    /* Small groups share out more evenly. */
    if (buffers->slices == 1 && rows <= OCL_FLOW_TILE_ROWS)
      kernel = KERNEL_MATCH_NARROW;
    rows = MAX (rows, get_group_size (stages, kernel) / (OCL_FLOW_TILE_COLUMNS * buffers->slices));
  }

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
    range.x *= get_group_size (stages, kernel);
  }
  ocl_stream_launch (stages->stream, stages->kernels[kernel], range, args, n_args);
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

  gint least_rows = stages->family == OCL_FAMILY_GPU ? 1 : OCL_FLOW_TILE_ROWS;
  gboolean holds_tile = rows * OCL_FLOW_TILE_COLUMNS <= stages->max_tile_cells;
  gboolean is_one_tile = cells.width <= OCL_FLOW_TILE_COLUMNS && cells.height <= rows;
  guint run = !holds_tile ? 1 : is_one_tile ? G_MAXUINT : OCL_FLOW_RUN_PASSES;
  while (count > 0) {
    guint n_passes = MIN (count, run - (guint) pass.index % run);

    launch_match (stages, buffers, &pass, n_passes, n_passes > 1 ? rows : least_rows);
    pass.index += (gint) n_passes;
    count -= n_passes;
  }
}

void
ocl_flow_stages_check (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  OclPlane cells = buffers->level.cells;
  OclRange range = over_cells (stages, buffers);
  const OclArg args[] = { ocl_pyramid_level_features_arg (buffers->source),
    ocl_pyramid_level_features_arg (buffers->target), ocl_pyramid_level_luma_arg (buffers->source),
    ocl_pyramid_level_luma_arg (buffers->target), matches_arg (buffers, 0),
    coarse_fit_arg (buffers), samples_arg (buffers), awake_arg (buffers),
    OCL_STRUCT (buffers->level), OCL_INT (buffers->slices) };
  guint n_args = G_N_ELEMENTS (args);

  if (stages->family == OCL_FAMILY_GPU)
    range = OCL_RANGE ((gsize) cells.width * cells.height * buffers->slices, OCL_FLOW_DIRECTIONS);
  else
    n_args--;
  ocl_stream_launch (stages->stream, stages->kernels[KERNEL_CHECK], range, args, n_args);
}

void
ocl_flow_stages_fit (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  Kernel kernel = buffers->level.ray_stride > 1 ? KERNEL_FIT_SPARSE : KERNEL_FIT;
  OclRange range = over_cells (stages, buffers);

  if (stages->has_gpu_tiles && buffers->slices == OCL_FLOW_MAX_SLICES) {
    kernel = KERNEL_FIT_SLICED;
    range.x = (gsize) OCL_FLOW_GPU_FIT_GROUP_SIZE *
        ocl_divide_up (buffers->level.cells.width, OCL_FLOW_GPU_FIT_CELLS);
  }
  ocl_launch (stages->stream, stages->kernels[kernel], range, samples_arg (buffers),
      fit_arg (buffers), awake_arg (buffers), OCL_STRUCT (buffers->level));
}

void
ocl_flow_stages_densify (OclFlowStages *stages, OclFlowBuffers *buffers)
{
  ocl_launch (stages->stream, stages->kernels[KERNEL_DENSIFY], over (stages, buffers->level.pixels),
      ocl_pyramid_level_features_arg (buffers->source),
      ocl_pyramid_level_features_arg (buffers->target), coarse_field_arg (buffers),
      fit_arg (buffers), awake_arg (buffers), field_arg (buffers, 0), OCL_STRUCT (buffers->level));
}

static OclRange
over_regions (OclPlane pixels)
{
  gsize columns =
      ocl_divide_up (pixels.width, OCL_FLOW_GPU_REGION_WIDTH - 2 * OCL_FLOW_SOLVER_STEPS);
  gsize rows =
      ocl_divide_up (pixels.height, OCL_FLOW_GPU_REGION_HEIGHT - 2 * OCL_FLOW_SOLVER_STEPS);

  return OCL_RANGE (columns * OCL_FLOW_GPU_GROUP_SIZE, rows);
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
  if (stages->has_gpu_tiles) {
    ocl_launch (stages->stream, stages->kernels[KERNEL_SOLVE], over_regions (pixels),
        system_arg (buffers), awake_arg (buffers), field_arg (buffers, 0), field_arg (buffers, 1),
        OCL_STRUCT (buffers->level));
    promote (buffers->fields);
    return;
  }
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
  if (!densifies)
    promote (buffers->fields);
  ocl_launch (stages->stream, stages->kernels[KERNEL_REFINE], over_regions (buffers->level.pixels),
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
  if (stages->has_gpu_tiles && buffers->system == NULL) {
    refine_on_gpu (stages, buffers, densifies);
    return;
  }
  if (densifies)
    ocl_flow_stages_densify (stages, buffers);
  if (stages->family == OCL_FAMILY_CPU)
    refine_on_cpu (stages, buffers);
  else
    refine_in_steps (stages, buffers);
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
