/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/gpu/tile.h"

#include "ocl/net/gpu/geometry.h"

#define WARP 32
#define QUAD_BYTES 16

/* Each is a program to build, so there are few: out of 74 that were tried on the layers of five
 * nets, these come within about 5% of the best. The tiled design also has groups of 128 and of 64,
 * for GPUs that take no more. */
const OclTile ocl_tiles[] = {
  { OCL_DESIGN_TILED, 4, 16, 1, 4, 8, 2 },
  { OCL_DESIGN_TILED, 16, 16, 4, 4, 16, 2 },
  { OCL_DESIGN_TILED, 16, 32, 4, 4, 8, 2 },
  { OCL_DESIGN_TILED, 32, 32, 4, 4, 2, 4 },
  { OCL_DESIGN_TILED, 32, 32, 4, 4, 1, 4 },
  { OCL_DESIGN_TILED, 64, 64, 8, 4, 1, 4, OCL_TILE_FOR_MANY_REGISTERS },
  { OCL_DESIGN_TILED, 4, 16, 1, 4, 4, 2, OCL_TILE_FOR_SMALL_GROUPS },
  { OCL_DESIGN_TENSOR_FLOAT, 16, 16, 16, 16, 8, 3 },
  { OCL_DESIGN_TENSOR_FLOAT, 16, 32, 16, 32, 8, 2 },
  { OCL_DESIGN_TENSOR_FLOAT, 32, 32, 32, 32, 8, 1 },
  { OCL_DESIGN_TENSOR_FLOAT, 32, 32, 32, 32, 4, 1 },
  { OCL_DESIGN_TENSOR_FLOAT, 32, 64, 32, 64, 4, 1 },
  { OCL_DESIGN_TENSOR_FLOAT, 64, 64, 32, 32, 1, 1 },
  { OCL_DESIGN_TENSOR_HALF, 16, 16, 16, 16, 8, 6 },
  { OCL_DESIGN_TENSOR_HALF, 32, 32, 32, 32, 8, 2 },
  { OCL_DESIGN_TENSOR_HALF, 32, 32, 32, 32, 4, 2 },
  { OCL_DESIGN_TENSOR_HALF, 64, 64, 32, 32, 2, 2 },
  { OCL_DESIGN_TENSOR_HALF, 64, 64, 32, 32, 1, 2 },
};

const guint ocl_n_tiles = G_N_ELEMENTS (ocl_tiles);

/* Picoseconds of one compute unit, fitted to what tests/bench/gpu-tiles measures on an H100. Only
 * their proportions matter. */
typedef struct
{
  gdouble multiply; /* of two chunks */
  gdouble load; /* of a chunk from global memory */
  gdouble finish; /* of one slice's sum for one output */
  gdouble start; /* of a work-item */
  gdouble wait; /* for memory, once for each pass through the main loop */
} Costs;

static const Costs costs[] = {
  [OCL_DESIGN_TILED] = { 15, 250, 44, 750, 400e3 },
  [OCL_DESIGN_TENSOR_FLOAT] = { 0.8, 245, 60, 3000, 230e3 },
  [OCL_DESIGN_TENSOR_HALF] = { 0, 80, 0, 3500, 560e3 },
};

OclGemmShape
ocl_gemm_get_shape (const OclStep *step, OclDesign design)
{
  NetMap input = ocl_view_get_map (&step->inputs[0], 1);
  NetMap output = ocl_view_get_map (&step->output, 1);
  OclGemmShape shape = {
    .is_half = input.is_half || step->normalizes,
    .chunk = design == OCL_DESIGN_TENSOR_HALF ? 8 : 4,
    .groups = step->groups,
    .group_inputs = input.channels / step->groups,
    .group_outputs = output.channels / step->groups,
    .pixels = output.images * output.height * output.width,
  };

  shape.group_blocks = ocl_gpu_divide_up (shape.group_outputs, NET_BLOCK);
  shape.tap_chunks = ocl_gpu_divide_up (shape.group_inputs, shape.chunk);
  shape.chunks = shape.tap_chunks * step->window.height * step->window.width;
  return shape;
}

guint
ocl_tile_get_group_size (const OclTile *tile)
{
  guint parts =
      tile->pixels / tile->part_pixels * (tile->channels / tile->part_channels) * tile->slices;

  return tile->design == OCL_DESIGN_TILED ? parts : parts * WARP;
}

gchar *
ocl_tile_get_defines (const OclTile *tile)
{
  return g_strdup_printf ("-DGROUP_SIZE=%u -DTILE_PIXELS=%u -DTILE_CHANNELS=%u -DPART_PIXELS=%u "
                          "-DPART_CHANNELS=%u -DSLICES=%u -DSTAGES=%u",
      ocl_tile_get_group_size (tile), tile->pixels, tile->channels, tile->part_pixels,
      tile->part_channels, tile->slices, tile->stages);
}

/* The larger of SUMS_SIZE and OPERANDS_SIZE in the kernels. */
static guint
get_local_bytes (const OclTile *tile)
{
  guint sums = tile->slices * tile->pixels * (tile->channels / 4 + 1);
  guint chunks = tile->slices * tile->stages;
  guint operands = tile->pixels * (chunks + 1) + tile->channels * chunks + tile->channels / 4;

  return QUAD_BYTES * (tile->design == OCL_DESIGN_TILED ? MAX (sums, operands) : sums);
}

gboolean
ocl_tile_fits (const OclTile *tile, const OclDevice *device)
{
  return ocl_tile_get_group_size (tile) <= ocl_gpu_get_group_limit (device) &&
      get_local_bytes (tile) <= device->local_memory;
}

static gboolean
is_meant_for (const OclTile *tile, const OclDevice *device)
{
  if (tile->use == OCL_TILE_FOR_SMALL_GROUPS)
    return ocl_gpu_get_group_limit (device) == ocl_tile_get_group_size (tile);
  return tile->use == OCL_TILE_FOR_ALL || device->many_registers;
}

/* Intel counts each execution unit, but a group runs on a cluster of eight or more. */
static guint
count_units (const OclDevice *device)
{
  gboolean clustered = device->kind == OCL_DEVICE_GPU && g_str_has_prefix (device->vendor, "Intel");

  return MAX (device->compute_units / (clustered ? 8 : 1), 1);
}

/* The busiest unit's time. A tile costs the same however little of it is used. */
static gdouble
estimate_time (const OclTile *tile, const OclGemmShape *shape, guint batch, guint units)
{
  const Costs *cost = &costs[tile->design];
  const gboolean tiled = tile->design == OCL_DESIGN_TILED;
  guint64 groups = ocl_gpu_divide_up ((guint64) shape->pixels * batch, tile->pixels) *
      ocl_gpu_divide_up (shape->group_outputs, tile->channels) * shape->groups;
  guint round_chunks = tile->slices * (tiled ? tile->stages : 4);
  guint64 rounds = ocl_gpu_divide_up (shape->chunks, round_chunks);
  gdouble outputs = tile->pixels * tile->channels;
  /* A group shares its operands through local memory; a warp on tensor cores loads its own. */
  gdouble loads = tiled ? tile->pixels + tile->channels
                        : outputs / tile->part_pixels + outputs / tile->part_channels;
  gdouble group =
      (gdouble) (rounds * round_chunks) * (outputs * cost->multiply + loads * cost->load) +
      outputs * tile->slices * cost->finish + ocl_tile_get_group_size (tile) * cost->start;

  return (gdouble) ocl_gpu_divide_up (groups, units) * group +
      (gdouble) ocl_gpu_divide_up (rounds, tiled ? 1 : tile->stages) * cost->wait;
}

/* Of the tiles with that many @slices, or of all if that is 0. */
static const OclTile *
choose (const OclStep *step, const OclDevice *device, OclDesign design, guint batch, guint slices)
{
  OclGemmShape shape = ocl_gemm_get_shape (step, design);
  const OclTile *best = NULL;
  gdouble least = G_MAXDOUBLE;

  for (const OclTile *tile = ocl_tiles; tile < ocl_tiles + ocl_n_tiles; tile++) {
    if (tile->design != design || !ocl_tile_fits (tile, device) || !is_meant_for (tile, device) ||
        (slices != 0 && tile->slices != slices))
      continue;

    gdouble time = estimate_time (tile, &shape, batch, count_units (device));
    if (time < least) {
      least = time;
      best = tile;
    }
  }
  return best;
}

const OclTile *
ocl_tile_choose (const OclStep *step, const OclDevice *device, OclDesign design, guint batch)
{
  return choose (step, device, design, batch, 0);
}

/* On tensor cores the slices alone decide the order of a sum. In the tiled design the stages do
 * too, and a layer norm's sums are shared out by the tile's size. */
const OclTile *
ocl_tile_choose_alike (
    const OclStep *step, const OclDevice *device, const OclTile *tile, guint batch)
{
  if (tile->design == OCL_DESIGN_TILED || step->normalizes)
    return tile;
  return choose (step, device, tile->design, batch, tile->slices);
}
