/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A depthwise convolution or a maximum pooling, and a pointwise convolution, in one launch. */
#include "ocl/net/gpu/channelwise.h"
#include "ocl/net/gpu/methods.h"

#define QUAD_BYTES 16
#define MIN_GROUP_SIZE 64

/* The window is unrolled. */
#define MAX_TAPS 25

/* With more multiplications than this for each compute unit, the launch that is saved is worth less
 * than the tuned convolution's tiles and tensor cores. */
#define MAX_UNIT_WORK (256 << 10)

/* Pooling is lighter than a depthwise convolution, so less is saved by not writing its result. */
#define MAX_POOLING_UNIT_WORK (64 << 10)

/* A work-item sums about this many input channels, so that its loads are under way together. */
#define SLICE_CHANNELS 32

/* With fewer, a group would have too many pixels to filter. */
#define MIN_TILE_QUADS 8
#define MAX_TILE_QUADS 16

/* separable.gpu.cl explains these. */
typedef struct
{
  guint group_size, quads, slices, pixels;
} Tile;

static Tile
choose_tile (const OclStep *step, const OclDevice *device)
{
  guint inputs = step->inputs[0].shape.dims[1], outputs = step->output.shape.dims[1];
  Tile tile = { MAX (ocl_gpu_get_group_limit (device), MIN_GROUP_SIZE), MIN_TILE_QUADS, 1 };

  while (tile.quads < MAX_TILE_QUADS && tile.quads * 4 < outputs)
    tile.quads *= 2;
  while (tile.slices * SLICE_CHANNELS < inputs && tile.quads * tile.slices < tile.group_size)
    tile.slices *= 2;
  tile.pixels = tile.group_size / (tile.quads * tile.slices) * NET_SEPARABLE_PIXELS;
  return tile;
}

/* In quads. It is a power of two or three times one, which makes for fewer programs. */
static guint
get_local_size (const OclStep *step, const Tile *tile)
{
  guint needed = tile->pixels * (step->inputs[0].shape.dims[1] / 4 + 1);
  guint size = tile->group_size * NET_SEPARABLE_PIXELS;

  while (size < needed)
    size += size % 3 == 0 ? size / 3 : size / 2;
  return size;
}

static gboolean
fits (const OclStep *step, const OclNetTarget *target, guint64 max_unit_work)
{
  const OclDevice *device = target->device;
  Tile tile = choose_tile (step, device);
  guint64 work =
      (guint64) ocl_shape_get_count (&step->output.shape) * step->inputs[0].shape.dims[1];

  return work <= max_unit_work * device->compute_units &&
      ocl_channelwise_count_taps (step) <= MAX_TAPS && ocl_channelwise_accepts (step, target) &&
      (step->n_inputs < 4 || ocl_gpu_view_is_aligned (&step->inputs[3], 4)) &&
      ocl_gpu_group_fits (
          device, tile.group_size, (guint64) get_local_size (step, &tile) * QUAD_BYTES) &&
      (1 + (guint64) step->inputs[0].shape.dims[1]) * step->output.shape.dims[1] *
          sizeof (gfloat) <=
      ocl_net_target_get_buffer_limit (target);
}

static gboolean
accepts (const OclStep *step, const OclNetTarget *target)
{
  return !step->inputs[0].is_half && fits (step, target, MAX_UNIT_WORK);
}

/* The pair takes the GPU no less time than two launches do. So it pays only where each launch costs
 * the host, and not in a CUDA graph. */
static gboolean
accepts_pooling (const OclStep *step, const OclNetTarget *target)
{
  return target->device->api != OCL_API_CUDA &&
      fits (step, target, target->variant != NULL ? MAX_UNIT_WORK : MAX_POOLING_UNIT_WORK);
}

static gboolean
prepare (OclTask *task, GError **error)
{
  const OclStep *step = task->step;
  Tile tile = choose_tile (step, task->target->device);

  return ocl_gpu_add_kernel (task, "net/gpu/separable.gpu", "convolve", tile.group_size, error,
      "-DPOOLS=%d -DINPUT_HALF=%d -DWINDOW_HEIGHT=%d -DWINDOW_WIDTH=%d -DTILE_QUADS=%u -DSLICES=%u "
      "-DLOCAL_SIZE=%u -DINNER_ACTIVATION=%d -DACTIVATION=%d",
      step->kind == OCL_STEP_POOL_POINTWISE, step->inputs[0].is_half, step->window.height,
      step->window.width, tile.quads, tile.slices, get_local_size (step, &tile),
      ocl_gpu_prefer_clip (step->inner_activation).kind,
      ocl_gpu_prefer_clip (step->activation).kind);
}

static void
launch (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  Tile tile = choose_tile (step, task->target->device);
  NetSeparable args = {
    .filter = ocl_channelwise_describe (step, batch),
    .has_residual = step->n_inputs > 3,
    .adds_last = step->adds_last,
    .inner_activation = ocl_gpu_prefer_clip (step->inner_activation),
    .activation = ocl_gpu_prefer_clip (step->activation),
  };
  const NetMap *output = &args.filter.output;

  args.pixels = output->images * output->height * output->width;
  args.filter.pixel_quads = ocl_gpu_divisor (args.filter.input.channels / 4);
  if (args.has_residual)
    args.residual = ocl_view_get_map (&step->inputs[3], batch);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE (ocl_gpu_divide_up (args.pixels, tile.pixels) * tile.group_size,
          ocl_gpu_divide_up (output->channels / 4, tile.quads)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_input (task, 3, batch),
      ocl_task_output (task, batch), OCL_STRUCT (args));
}

const OclMethod ocl_gpu_separable_method = {
  .name = "separable",
  .kind = OCL_STEP_SEPARABLE,
  .accepts = accepts,
  .prepare = prepare,
  .launch = launch,
};

const OclMethod ocl_gpu_pool_pointwise_method = {
  .name = "pool and pointwise",
  .kind = OCL_STEP_POOL_POINTWISE,
  .accepts = accepts_pooling,
  .prepare = prepare,
  .launch = launch,
};
