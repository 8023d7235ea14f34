/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 3x3 and 5x5 convolutions with fewer multiplications, for larger weights. */
#include "ocl/net/cpu/cpu.h"

/* Costs in the time of one multiply-add of a vector. */
#define TRANSFORM_COST 12.0 /* per position and vector of channels, on the way in or out */
#define CACHED_WEIGHT_COST 8.0 /* of fetching a vector of a small layer's weights */
#define WEIGHT_COST 24.0 /* the same from main memory */
#define SMALL_LAYER 4096 /* input channels times output channels */

#define MAX_SIDE 6
#define STRIP 8 /* output channels whose filters are transformed together */

static NetWinograd
get_shape (const OclStep *step, gint side)
{
  gint size = side - step->window.width + 1;

  return (NetWinograd){ side, size, ocl_divide_up (step->output.shape.dims[3], size),
    ocl_divide_up (step->output.shape.dims[2], size) };
}

static gint
count_tiles (const OclStep *step, const OclNetTarget *target, const NetWinograd *shape, guint batch)
{
  return ocl_divide_up (step->output.shape.dims[0] * (gint) batch * shape->across * shape->down,
      ocl_cpu_get_tile_rows (target));
}

/* The time that @step takes with patches of @side, or as a plain convolution if that is 0. */
static gdouble
estimate (const OclStep *step, const OclNetTarget *target, gint side)
{
  const gint *dims = step->output.shape.dims;
  gint depth = step->inputs[0].shape.dims[1] / step->groups;
  gdouble products = (gdouble) depth * dims[1];
  gdouble transforms = TRANSFORM_COST * (step->inputs[0].shape.dims[1] + dims[1]);
  gdouble pixels = (gdouble) dims[0] * dims[2] * dims[3];
  gdouble fetch = products < SMALL_LAYER ? CACHED_WEIGHT_COST : WEIGHT_COST;

  if (side == 0)
    return step->window.height * step->window.width * products * MAX (pixels, fetch);

  NetWinograd shape = get_shape (step, side);
  gdouble patches = count_tiles (step, target, &shape, 1) * ocl_cpu_get_tile_rows (target);
  return side * side * (products * MAX (patches, fetch + patches / 2) + transforms * patches);
}

static gint
choose_side (const OclStep *step, const OclNetTarget *target)
{
  return step->window.width == 3 && estimate (step, target, 4) <= estimate (step, target, 6) ? 4
                                                                                             : 6;
}

static gboolean
accepts (const OclStep *step, const OclNetTarget *target)
{
  const NetWindow *window = &step->window;
  gint lanes = ocl_cpu_get_lanes (target);

  return target->spare_memory && window->height == window->width &&
      (window->width == 3 || window->width == 5) && window->stride_y == 1 &&
      window->stride_x == 1 && window->dilation_y == 1 && window->dilation_x == 1 &&
      step->inputs[0].shape.dims[1] % lanes == 0 &&
      step->output.shape.dims[1] / step->groups % lanes == 0 &&
      ocl_cpu_can_index_padding (step, target) &&
      estimate (step, target, choose_side (step, target)) < estimate (step, target, 0);
}

static gsize
count_panel_rows (const OclStep *step, gint side)
{
  return 1 + (gsize) (side * side) * (gsize) (step->inputs[0].shape.dims[1] / step->groups);
}

static guint64
get_packed_size (const OclStep *step, const OclNetTarget *target)
{
  return count_panel_rows (step, choose_side (step, target)) *
      ocl_cpu_count_columns (step, target) * sizeof (gfloat);
}

/* Row i evaluates a filter, as a polynomial, at point i, over the product of that point's distances
 * to the other finite ones (with the sign that the kernel's first row has). */
static void
get_filter_transform (gint side, gint taps, gfloat matrix[MAX_SIDE][MAX_SIDE])
{
  static const gfloat points[] = { 0, 1, -1, 2, -2 };

  for (gint i = 0; i < side - 1; i++) {
    gfloat value = i == 0 && side == 4 ? -1.0f : 1.0f;
    for (gint other = 0; other < side - 1; other++)
      value /= other != i ? points[i] - points[other] : 1.0f;
    for (gint tap = 0; tap < taps; tap++, value *= points[i])
      matrix[i][tap] = value;
  }
  for (gint tap = 0; tap < taps; tap++)
    matrix[side - 1][tap] = tap == taps - 1 ? 1.0f : 0.0f;
}

typedef gfloat Strip __attribute__ ((vector_size (STRIP * sizeof (gfloat))));

/* Transforms STRIP filters that are @length apart into rows that are @position_stride apart. */
static void
transform_filters (const gfloat *filters, gsize length, gint taps, gint side,
    gfloat matrix[MAX_SIDE][MAX_SIDE], gfloat *to, gsize position_stride)
{
  Strip plain[MAX_SIDE * MAX_SIDE], halfway[MAX_SIDE];

  for (gsize lane = 0; lane < STRIP; lane++) {
    for (gint tap = 0; tap < taps * taps; tap++)
      plain[tap][lane] = filters[lane * length + (gsize) tap];
  }

  for (gint y = 0; y < side; y++) {
    for (gint x = 0; x < taps; x++) {
      Strip sum = { 0 };
      for (gint tap = 0; tap < taps; tap++)
        sum += matrix[y][tap] * plain[tap * taps + x];
      halfway[x] = sum;
    }
    for (gint x = 0; x < side; x++, to += position_stride) {
      Strip sum = { 0 };
      for (gint tap = 0; tap < taps; tap++)
        sum += matrix[x][tap] * halfway[tap];
      memcpy (to, &sum, sizeof sum);
    }
  }
}

static void
pack (const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed)
{
  gint side = choose_side (step, target), taps = step->window.width;
  gsize length = ocl_step_get_filter_length (step), area = (gsize) taps * (gsize) taps;
  gsize depth = length / area, width = 2 * (gsize) ocl_cpu_get_lanes (target);
  gfloat matrix[MAX_SIDE][MAX_SIDE] = { { 0 } };

  get_filter_transform (side, taps, matrix);
  for (OclCpuPanel panel = { 0 }; ocl_cpu_next_panel (step, target, width, &panel);) {
    gfloat *to = (gfloat *) packed + panel.column * count_panel_rows (step, side);

    memcpy (to, from->bias + panel.first, panel.count * sizeof (gfloat));
    for (gsize channel = 0; channel < depth; channel++) {
      for (gsize lane = 0; lane < panel.count; lane += STRIP) {
        transform_filters (from->weights + (panel.first + lane) * length + channel * area, length,
            taps, side, matrix, to + (1 + channel) * panel.width + lane, depth * panel.width);
      }
    }
  }
}

static guint64
get_scratch_size (const OclStep *step, const OclNetTarget *target, guint batch)
{
  NetWinograd shape = get_shape (step, choose_side (step, target));

  return (guint64) count_tiles (step, target, &shape, batch) *
      (guint64) (ocl_cpu_get_tile_rows (target) * shape.side * shape.side) *
      (guint64) step->inputs[0].shape.dims[1] * sizeof (gfloat);
}

static gboolean
prepare (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
             task, &(OclKernelDesc){ "net/cpu/winograd.cpu", "transform_input" }, error) &&
      ocl_task_add_kernel (
          task, &(OclKernelDesc){ "net/cpu/winograd.cpu", "multiply_and_finish" }, error);
}

static void
launch (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  NetConv conv = ocl_cpu_get_conv (step, batch);
  NetWinograd shape = get_shape (step, choose_side (step, task->target));
  gint rows = ocl_cpu_get_tile_rows (task->target);
  OclArg scratch = OCL_BUFFER (task->scratch, (gsize) get_scratch_size (step, task->target, batch));
  OclArg weights = ocl_task_weights (task);
  OclCpuGemm gemm = {
    .tiles = count_tiles (step, task->target, &shape, batch),
    .most_tiles = NET_CPU_WINOGRAD_VECTORS / (shape.side * shape.side * rows * 2),
    .panels = ocl_cpu_count_panels (step, task->target),
    .most_panels = 1,
    .weight_bytes = weights.size,
  };
  OclRange range;
  NetShares shares = ocl_cpu_deal (&gemm, task->target, &range);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE ((gsize) shares.tiles * (gsize) rows),
      ocl_task_input (task, 0, batch), scratch, OCL_STRUCT (conv), OCL_STRUCT (shape),
      OCL_INT (shares.tiles * rows));
  ocl_launch (task->stream, task->kernels[1], range, scratch, ocl_task_input (task, 1, batch),
      weights, ocl_task_output (task, batch), OCL_STRUCT (conv), OCL_STRUCT (shape),
      OCL_STRUCT (shares));
}

const OclMethod ocl_cpu_winograd = { "cpu winograd", OCL_STEP_CONV, accepts, get_packed_size, pack,
  get_scratch_size, prepare, launch };
