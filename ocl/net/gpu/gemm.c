/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/gpu/gemm.h"

#include "ocl/net/gpu/geometry.h"
#include "ocl/net/gpu/methods.h"
#include "ocl/net/gpu/pack.h"

/* NVIDIA's limit on the groups along y and z. */
#define MAX_GROUPS 65535

/* Every group normalises its own pixels. With more multiplications than this for each compute unit,
 * that costs more than the launch of a layer norm. */
#define MAX_NORMALIZING_WORK (2 << 20)

static gboolean
is_pointwise (const NetWindow *window)
{
  return window->height == 1 && window->width == 1 && window->pad_top == 0 &&
      window->pad_left == 0 && window->pad_bottom == 0 && window->pad_right == 0;
}

static gboolean
has_tensor_cores (OclDesign design, const OclDevice *device)
{
  return ocl_device_has_tensor_cores (device) &&
      (design == OCL_DESIGN_TENSOR_HALF || device->nvidia_capability >= 80);
}

gchar *
ocl_gemm_describe (
    const OclStep *step, const OclDevice *device, const OclTile *tile, OclKernelDesc *desc)
{
  OclGemmShape shape = ocl_gemm_get_shape (step, tile->design);
  gboolean tensor = tile->design != OCL_DESIGN_TILED;
  gboolean aligned = ocl_gpu_view_is_aligned (&step->inputs[0], (gint) shape.chunk) &&
      shape.group_inputs % shape.chunk == 0;
  /* NVIDIA's GPUs from before tensor cores mostly do half arithmetic at 1/64 of the speed. */
  gboolean half_arithmetic =
      !tensor && shape.is_half && device->has_half && device->nvidia_capability == 0;
  guint group_size = ocl_tile_get_group_size (tile);
  g_autofree gchar *sizes = ocl_tile_get_defines (tile);
  gchar *defines =
      g_strdup_printf ("-DNVIDIA_CAPABILITY=%u -DINPUT_HALF=%d -DINPUT_ALIGNED=%d -DPOINTWISE=%d "
                       "-DHALF_ARITHMETIC=%d %s -DACTIVATION=%d -DNORMALIZES=%d",
          !tensor || has_tensor_cores (tile->design, device) ? device->nvidia_capability : 0,
          shape.is_half, aligned, tensor && aligned && is_pointwise (&step->window),
          half_arithmetic, sizes, ocl_gpu_prefer_clip (step->activation).kind, step->normalizes);

  *desc = (OclKernelDesc){
    .program = tensor ? "net/gpu/mma.gpu" : "net/gpu/tiled.gpu",
    .name = "convolve",
    .defines = defines,
    .group = { group_size, 1, 1 },
    .fixed_group = TRUE,
  };
  return defines;
}

static gboolean
has_plain_output (const OclStep *step, const OclGemmShape *shape)
{
  if (step->n_inputs > 1 && !ocl_gpu_view_is_aligned (&step->inputs[1], 4))
    return FALSE;
  return ocl_gpu_view_is_aligned (&step->output, 4) && shape->group_outputs % 4 == 0;
}

void
ocl_gemm_launch (const OclTask *task, const OclTile *tile, OclKernel *kernel, guint batch)
{
  const OclStep *step = task->step;
  OclGemmShape shape = ocl_gemm_get_shape (step, tile->design);
  NetMap output = ocl_view_get_map (&step->output, batch);
  NetGemm conv = {
    .input = ocl_view_get_map (&step->inputs[0], batch),
    .residual = step->n_inputs > 1 ? ocl_view_get_map (&step->inputs[1], batch) : output,
    .output = output,
    .window = step->window,
    .activation = ocl_gpu_prefer_clip (step->activation),
    .layer_norm = step->layer_norm,
    .has_residual = step->n_inputs > 1,
    .plain_output = has_plain_output (step, &shape),
    .group_inputs = (gint) shape.group_inputs,
    .group_outputs = (gint) shape.group_outputs,
    .group_blocks = (gint) shape.group_blocks,
    .blocks = (gint) (shape.groups * shape.group_blocks),
    .pixels = (gint) (shape.pixels * batch),
    .chunks = (gint) shape.chunks,
    .output_width = ocl_gpu_divisor (output.width),
    .output_height = ocl_gpu_divisor (output.height),
    .tap_chunks = ocl_gpu_divisor ((gint) shape.tap_chunks),
    .window_width = ocl_gpu_divisor (step->window.width),
  };
  OclRange range = {
    ocl_gpu_divide_up (conv.pixels, tile->pixels) * ocl_tile_get_group_size (tile),
    ocl_gpu_divide_up (shape.group_outputs, tile->channels),
    shape.groups,
  };

  ocl_launch (task->stream, kernel, range, ocl_task_input (task, 0, batch),
      OCL_BUFFER (task->weights, ocl_gemm_get_packed_size (step, tile->design)),
      ocl_task_input (task, 1, batch), ocl_task_output (task, batch), OCL_STRUCT (conv));
}

static OclDesign
get_tensor_design (const OclStep *step)
{
  return step->inputs[0].is_half || step->normalizes ? OCL_DESIGN_TENSOR_HALF
                                                     : OCL_DESIGN_TENSOR_FLOAT;
}

/* The tile that a check asks for, or NULL. */
static const OclTile *
find_wanted_tile (const OclStep *step, const OclNetTarget *target)
{
  for (guint i = 0; target->variant != NULL && i < ocl_n_tiles; i++) {
    const OclTile *tile = &ocl_tiles[i];
    g_autofree gchar *sizes = ocl_tile_get_defines (tile);

    if ((tile->design == OCL_DESIGN_TILED || tile->design == get_tensor_design (step)) &&
        strstr (target->variant, sizes) != NULL)
      return tile;
  }
  return NULL;
}

/* Three TF32 products beat one in float only on the chips for data centres, whose capability ends
 * in 0: elsewhere TF32 is no faster than float. */
static OclDesign
choose_design (const OclStep *step, const OclNetTarget *target)
{
  const OclDevice *device = target->device;
  const OclTile *wanted = find_wanted_tile (step, target);
  OclDesign design = get_tensor_design (step);
  guint capability = device->nvidia_capability;
  gboolean gains = design == OCL_DESIGN_TENSOR_HALF || (capability % 10 == 0 && capability <= 100);

  if (wanted != NULL)
    return wanted->design;
  return gains && has_tensor_cores (design, device) ? design : OCL_DESIGN_TILED;
}

static gboolean
accepts (const OclStep *step, const OclNetTarget *target, gboolean tiled)
{
  OclDesign design = choose_design (step, target);
  OclGemmShape shape = ocl_gemm_get_shape (step, design);

  return (design == OCL_DESIGN_TILED) == tiled && shape.groups <= MAX_GROUPS &&
      shape.group_blocks <= MAX_GROUPS && ocl_gemm_get_packed_size (step, design) <= G_MAXINT32 &&
      ocl_tile_choose (step, target->device, design, 1) != NULL;
}

/* A task holds a kernel each for batches of about 1, 4, 16 and 64. */
static guint
get_kernel_index (const OclTask *task, guint batch)
{
  return MIN (g_bit_storage (batch) / 2, OCL_STEP_MAX_KERNELS - 1);
}

static const OclTile *
choose_tile (const OclTask *task, guint kernel_index)
{
  const OclTile *wanted = find_wanted_tile (task->step, task->target);

  if (wanted != NULL)
    return wanted;

  const OclDevice *device = task->target->device;
  guint batch = MIN (1U << 2 * kernel_index, task->max_batch);
  const OclTile *tile = ocl_tile_choose (task->step, device,
      choose_design (task->step, task->target), task->batch_invariant ? 1 : batch);

  return task->batch_invariant ? ocl_tile_choose_alike (task->step, device, tile, batch) : tile;
}

/* Its weights must not need splitting, which may end in a method that cannot normalise. */
static gboolean
gains_from_normalizing (const OclStep *step, const OclNetTarget *target)
{
  guint64 work =
      (guint64) ocl_shape_get_count (&step->output.shape) * ocl_step_get_filter_length (step);

  return work <= (guint64) MAX_NORMALIZING_WORK * target->device->compute_units &&
      ocl_gpu_view_is_aligned (&step->inputs[0], 8) &&
      ocl_gemm_get_packed_size (step, choose_design (step, target)) <=
      ocl_net_target_get_buffer_limit (target);
}

static gboolean
accepts_tensor (const OclStep *step, const OclNetTarget *target)
{
  return accepts (step, target, FALSE) &&
      (!step->normalizes || gains_from_normalizing (step, target));
}

static gboolean
accepts_tiled (const OclStep *step, const OclNetTarget *target)
{
  return accepts (step, target, TRUE) &&
      (!step->normalizes || gains_from_normalizing (step, target));
}

static guint64
get_packed_size (const OclStep *step, const OclNetTarget *target)
{
  return ocl_gemm_get_packed_size (step, choose_design (step, target));
}

static void
pack (const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed)
{
  ocl_gemm_pack (step, choose_design (step, target), from, packed);
}

static gboolean
prepare (OclTask *task, GError **error)
{
  for (guint i = 0; i <= get_kernel_index (task, task->max_batch); i++) {
    OclKernelDesc desc;
    G_GNUC_UNUSED g_autofree gchar *defines =
        ocl_gemm_describe (task->step, task->target->device, choose_tile (task, i), &desc);

    if (!ocl_task_add_kernel (task, &desc, error))
      return FALSE;
  }
  return TRUE;
}

static void
launch (const OclTask *task, guint batch)
{
  guint index = get_kernel_index (task, batch);

  ocl_gemm_launch (task, choose_tile (task, index), task->kernels[index], batch);
}

const OclMethod ocl_gpu_tensor_method = {
  .name = "tensor cores",
  .kind = OCL_STEP_CONV,
  .accepts = accepts_tensor,
  .get_packed_size = get_packed_size,
  .pack = pack,
  .prepare = prepare,
  .launch = launch,
  .can_normalize = TRUE,
};

const OclMethod ocl_gpu_tiled_method = {
  .name = "tiled",
  .kind = OCL_STEP_CONV,
  .accepts = accepts_tiled,
  .get_packed_size = get_packed_size,
  .pack = pack,
  .prepare = prepare,
  .launch = launch,
  .can_normalize = TRUE,
};
