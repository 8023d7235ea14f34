#include "ocl/net/gpu/tile.h"

#include "ocl/net/gpu/geometry.h"

#define WARP 32
#define QUAD_BYTES 16

const OclTile ocl_tiles[] = {
  { OCL_DESIGN_TILED, 4, 16, 1, 4, 16, 2, 0 },
  { OCL_DESIGN_TILED, 4, 16, 1, 4, 8, 2, 0 },
  { OCL_DESIGN_TILED, 4, 16, 1, 4, 4, 4, 0 },
  { OCL_DESIGN_TILED, 16, 16, 4, 4, 16, 2, 0 },
  { OCL_DESIGN_TILED, 16, 16, 4, 4, 8, 2, 0 },
  { OCL_DESIGN_TILED, 16, 32, 4, 4, 8, 2, 0 },
  { OCL_DESIGN_TILED, 16, 32, 4, 4, 8, 4, 0 },
  { OCL_DESIGN_TILED, 16, 32, 4, 4, 4, 4, 0 },
  { OCL_DESIGN_TILED, 32, 32, 4, 4, 4, 4, 0 },
  { OCL_DESIGN_TILED, 32, 32, 4, 4, 4, 2, 0 },
  { OCL_DESIGN_TILED, 32, 32, 4, 4, 2, 4, 0 },
  { OCL_DESIGN_TILED, 32, 32, 4, 4, 1, 4, 0 },
  { OCL_DESIGN_TILED, 32, 64, 4, 4, 2, 4, 0 },
  { OCL_DESIGN_TILED, 32, 64, 4, 4, 1, 4, 0 },
  { OCL_DESIGN_TILED, 64, 64, 4, 4, 1, 4, 0 },
  { OCL_DESIGN_TILED, 64, 64, 8, 4, 1, 4, 0 },
  { OCL_DESIGN_TILED, 64, 64, 8, 4, 2, 4, 0 },
  { OCL_DESIGN_TILED, 128, 64, 8, 4, 1, 4, 0 },
  { OCL_DESIGN_TILED, 128, 64, 8, 8, 1, 2, 0 },
  { OCL_DESIGN_TENSOR, 8, 16, 8, 16, 8, 4, 0 },
  { OCL_DESIGN_TENSOR, 8, 16, 8, 16, 16, 4, 0 },
  { OCL_DESIGN_TENSOR, 16, 16, 16, 16, 16, 3, 0 },
  { OCL_DESIGN_TENSOR, 16, 32, 16, 32, 16, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 32, 16, 32, 8, 2, 0 },
  { OCL_DESIGN_TENSOR, 8, 16, 8, 16, 8, 8, 0 },
  { OCL_DESIGN_TENSOR, 8, 16, 8, 16, 8, 4, 1 },
  { OCL_DESIGN_TENSOR, 16, 16, 16, 16, 8, 2, 0 },
  { OCL_DESIGN_TENSOR, 16, 16, 16, 16, 8, 4, 0 },
  { OCL_DESIGN_TENSOR, 16, 16, 16, 16, 8, 6, 0 },
  { OCL_DESIGN_TENSOR, 16, 16, 16, 16, 8, 3, 1 },
  { OCL_DESIGN_TENSOR, 16, 32, 16, 32, 8, 2, 0 },
  { OCL_DESIGN_TENSOR, 16, 32, 16, 32, 8, 4, 0 },
  { OCL_DESIGN_TENSOR, 16, 32, 16, 32, 8, 2, 1 },
  { OCL_DESIGN_TENSOR, 32, 16, 32, 16, 8, 3, 0 },
  { OCL_DESIGN_TENSOR, 32, 16, 32, 16, 8, 2, 1 },
  { OCL_DESIGN_TENSOR, 32, 32, 32, 32, 8, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 32, 32, 32, 8, 3, 0 },
  { OCL_DESIGN_TENSOR, 32, 32, 32, 32, 8, 1, 1 },
  { OCL_DESIGN_TENSOR, 32, 32, 32, 32, 8, 2, 1 },
  { OCL_DESIGN_TENSOR, 16, 32, 16, 16, 4, 4, 0 },
  { OCL_DESIGN_TENSOR, 16, 32, 16, 32, 4, 2, 0 },
  { OCL_DESIGN_TENSOR, 16, 32, 16, 32, 4, 2, 1 },
  { OCL_DESIGN_TENSOR, 16, 64, 16, 32, 4, 2, 0 },
  { OCL_DESIGN_TENSOR, 16, 64, 16, 32, 4, 2, 1 },
  { OCL_DESIGN_TENSOR, 32, 32, 16, 32, 4, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 32, 16, 32, 4, 4, 0 },
  { OCL_DESIGN_TENSOR, 32, 32, 16, 32, 4, 2, 1 },
  { OCL_DESIGN_TENSOR, 32, 64, 32, 32, 4, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 64, 32, 32, 4, 1, 1 },
  { OCL_DESIGN_TENSOR, 32, 32, 32, 32, 4, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 32, 32, 32, 4, 1, 1 },
  { OCL_DESIGN_TENSOR, 32, 32, 16, 32, 2, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 64, 16, 32, 2, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 64, 16, 32, 2, 1, 1 },
  { OCL_DESIGN_TENSOR, 64, 64, 32, 32, 2, 2, 0 },
  { OCL_DESIGN_TENSOR, 64, 64, 32, 32, 2, 1, 1 },
  { OCL_DESIGN_TENSOR, 32, 32, 16, 16, 1, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 32, 16, 16, 1, 4, 0 },
  { OCL_DESIGN_TENSOR, 32, 64, 16, 32, 1, 1, 0 },
  { OCL_DESIGN_TENSOR, 32, 64, 16, 32, 1, 2, 0 },
  { OCL_DESIGN_TENSOR, 32, 64, 16, 32, 1, 1, 1 },
  { OCL_DESIGN_TENSOR, 64, 32, 16, 32, 1, 2, 0 },
  { OCL_DESIGN_TENSOR, 64, 64, 32, 32, 1, 1, 0 },
  { OCL_DESIGN_TENSOR, 64, 64, 32, 32, 1, 2, 0 },
  { OCL_DESIGN_TENSOR, 64, 64, 32, 32, 1, 1, 1 },
  { OCL_DESIGN_TENSOR, 64, 128, 32, 32, 1, 1, 0 },
  { OCL_DESIGN_TENSOR, 64, 128, 32, 32, 1, 1, 1 },
  { OCL_DESIGN_TENSOR, 128, 64, 32, 64, 1, 1, 0 },
  { OCL_DESIGN_TENSOR, 128, 64, 32, 64, 1, 1, 1 },
  { OCL_DESIGN_TENSOR, 64, 128, 32, 64, 1, 1, 0 },
  { OCL_DESIGN_TENSOR, 64, 128, 32, 64, 1, 1, 1 },
  { OCL_DESIGN_TENSOR, 64, 64, 32, 64, 2, 1, 0 },
  { OCL_DESIGN_TENSOR, 64, 64, 32, 64, 2, 1, 1 },
  { OCL_DESIGN_TENSOR, 32, 64, 32, 64, 4, 1, 1 },
};

const guint ocl_n_tiles = G_N_ELEMENTS (ocl_tiles);

OclProductShape
ocl_product_get_shape (const OclStep *step, OclDesign design)
{
  NetMap input = ocl_view_get_map (&step->inputs[0], 1);
  NetMap output = ocl_view_get_map (&step->output, 1);
  OclProductShape shape = {
    .is_half = input.is_half,
    .chunk = design == OCL_DESIGN_TENSOR && input.is_half ? 8 : 4,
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

  return tile->design == OCL_DESIGN_TENSOR ? parts * WARP : parts;
}

/* The larger of SUMS_SIZE and OPERANDS_SIZE in the kernels. */
static guint
get_local_bytes (const OclTile *tile)
{
  guint sums = tile->slices * tile->pixels * (tile->channels / 4 + 1);
  guint chunks = tile->slices * tile->stages;
  guint operands = tile->pixels * (chunks + 1) + tile->channels * chunks + tile->channels / 4;

  return QUAD_BYTES * (tile->design == OCL_DESIGN_TENSOR ? sums : MAX (sums, operands));
}

gboolean
ocl_tile_fits (const OclTile *tile, const OclDevice *device)
{
  return ocl_tile_get_group_size (tile) <= ocl_gpu_get_group_limit (device) &&
      get_local_bytes (tile) <= device->local_memory;
}

/* Work-items run in lock step, so a tile costs the same however little of it is used. */
static gdouble
estimate_time (const OclTile *tile, const OclProductShape *shape, guint batch, guint units)
{
  guint64 groups = ocl_gpu_divide_up ((guint64) shape->pixels * batch, tile->pixels) *
      ocl_gpu_divide_up (shape->group_outputs, tile->channels) * shape->groups;
  guint step = tile->slices * (tile->design == OCL_DESIGN_TENSOR ? 4 : tile->stages);
  gdouble chunks = (gdouble) (ocl_gpu_divide_up (shape->chunks, step) + 1) * step;

  return (gdouble) ocl_gpu_divide_up (groups, units) * chunks *
      (tile->pixels + tile->channels + tile->pixels * tile->channels / 32.0);
}

const OclTile *
ocl_tile_choose (const OclStep *step, const OclDevice *device, OclDesign design, guint batch)
{
  OclProductShape shape = ocl_product_get_shape (step, design);
  const OclTile *best = NULL;
  gdouble least = G_MAXDOUBLE;

  for (const OclTile *tile = ocl_tiles; tile < ocl_tiles + ocl_n_tiles; tile++) {
    if (tile->design != design || !ocl_tile_fits (tile, device))
      continue;

    gdouble time = estimate_time (tile, &shape, batch, MAX (device->compute_units, 1));
    if (time < least) {
      least = time;
      best = tile;
    }
  }
  return best;
}
