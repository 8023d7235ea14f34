/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Products between activations, and attention with and without tensor cores. */
#include "ocl/net/gpu/geometry.h"
#include "ocl/net/gpu/methods.h"
#include "ocl/net/matrices.h"

#define WARP 32
#define QUAD_BYTES 16

#define TILED_PROGRAM "net/gpu/attention.gpu"
#define TILED_GROUP_SIZE (4 * NET_ATTENTION_QUERIES)
#define TENSOR_PROGRAM "net/gpu/attention-mma.gpu"

/* Warps that share the keys of 16 queries. A ViT has too few queries to fill a GPU without. */
#define SLICES 4

/* Where a head's size has no variant of its own, it takes one with room for a multiple of this. */
#define HEAD_ROOM_STEP 64

static gboolean
accepts_product (const OclStep *step, const OclNetTarget *target)
{
  return ocl_step_fits_stack (step) &&
      ocl_gpu_group_fits (target->device, NET_PRODUCT_GROUP,
          2 * NET_PRODUCT_DEPTH * (NET_PRODUCT_SIDE / 4 + 1) * QUAD_BYTES);
}

static gboolean
prepare_product (OclTask *task, GError **error)
{
  const OclView *inputs = task->step->inputs;

  return ocl_gpu_add_kernel (task, "net/gpu/product.gpu", "multiply_matrices", NET_PRODUCT_GROUP,
      error, "-DA_HALF=%d -DB_HALF=%d", inputs[0].is_half, inputs[1].is_half);
}

static void
launch_product (const OclTask *task, guint batch)
{
  NetProduct args = ocl_step_get_product (task->step, batch);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE (ocl_gpu_divide_up (args.columns, NET_PRODUCT_SIDE) * NET_PRODUCT_GROUP *
          ocl_gpu_divide_up (args.rows, NET_PRODUCT_SIDE) * ocl_stack_get_count (&args.stack)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_output (task, batch), OCL_STRUCT (args));
}

const OclMethod ocl_gpu_product_method = {
  .name = "matmul",
  .kind = OCL_STEP_MATMUL,
  .accepts = accepts_product,
  .prepare = prepare_product,
  .launch = launch_product,
};

/* Whether the rows of @matrices, or with @columns their columns, are aligned runs of @unit. */
static gboolean
is_aligned (const NetMatrices *matrices, gboolean columns, gint unit)
{
  gint places = matrices->offset | (columns ? matrices->column : matrices->row);

  for (guint axis = 0; axis < NET_STACK_AXES; axis++)
    places |= matrices->strides[axis];
  return (columns ? matrices->row : matrices->column) == 1 && places % unit == 0;
}

/* @length is what a head's size must be a multiple of, and @unit its place. */
static gboolean
has_aligned_heads (const NetAttention *args, gint length, gint unit)
{
  return args->depth % length == 0 && args->width % length == 0 &&
      is_aligned (&args->queries, FALSE, unit) && is_aligned (&args->keys, TRUE, unit) &&
      is_aligned (&args->values, FALSE, 4) && is_aligned (&args->output, FALSE, 4) &&
      args->keys.is_half == args->values.is_half;
}

static void
launch_attention (const OclTask *task, guint batch, guint group_size)
{
  NetAttention args = ocl_step_get_attention (task->step, batch);

  ocl_task_launch_attention (task, batch, &args,
      OCL_RANGE (ocl_gpu_divide_up (args.n_queries, NET_ATTENTION_QUERIES) * group_size *
          ocl_stack_get_count (&args.stack)));
}

/* The options that say how large a head is for @program, or NULL if @device has none that fit. */
static gchar *
describe_heads (
    const OclDevice *device, const gchar *program, guint group_size, const NetAttention *args)
{
  g_autoptr (GString) defines = g_string_new (NULL);

  g_string_printf (defines, "-DGROUP_SIZE=%u ", group_size);
  gsize start = defines->len;
  g_string_append_printf (defines, "-DDEPTH=%d -DWIDTH=%d", args->depth, args->width);
  if (!ocl_device_has_variant (device, program, defines->str)) {
    g_string_append_printf (defines, " -DHEAD_ROOM=%d",
        ocl_divide_up (MAX (args->depth, args->width), HEAD_ROOM_STEP) * HEAD_ROOM_STEP);
  }
  return ocl_device_has_variant (device, program, defines->str) ? g_strdup (defines->str + start)
                                                                : NULL;
}

static gboolean
accepts_tiled (const OclStep *step, const OclNetTarget *target)
{
  NetAttention args = ocl_step_get_attention (step, 1);
  g_autofree gchar *heads = describe_heads (target->device, TILED_PROGRAM, TILED_GROUP_SIZE, &args);
  guint quads =
      (NET_ATTENTION_QUERIES + NET_ATTENTION_KEYS) * (MAX (args.depth, args.width) / 4 + 1) +
      NET_ATTENTION_QUERIES * (NET_ATTENTION_KEYS / 4 + 2);

  return heads != NULL && has_aligned_heads (&args, 4, 4) &&
      ocl_gpu_group_fits (target->device, TILED_GROUP_SIZE, quads * QUAD_BYTES);
}

static gboolean
prepare_tiled (OclTask *task, GError **error)
{
  NetAttention args = ocl_step_get_attention (task->step, 1);
  g_autofree gchar *heads =
      describe_heads (task->target->device, TILED_PROGRAM, TILED_GROUP_SIZE, &args);

  return ocl_gpu_add_kernel (task, TILED_PROGRAM, "attend", TILED_GROUP_SIZE, error,
      "%s -DINPUT_HALF=%d", heads, args.keys.is_half);
}

static void
launch_tiled (const OclTask *task, guint batch)
{
  launch_attention (task, batch, TILED_GROUP_SIZE);
}

const OclMethod ocl_gpu_attention_method = {
  .name = "attention",
  .kind = OCL_STEP_ATTENTION,
  .accepts = accepts_tiled,
  .prepare = prepare_tiled,
  .launch = launch_tiled,
};

static gboolean
accepts_tensor (const OclStep *step, const OclNetTarget *target)
{
  NetAttention args = ocl_step_get_attention (step, 1);
  g_autofree gchar *heads = describe_heads (target->device, TENSOR_PROGRAM, SLICES * WARP, &args);
  guint quads = SLICES * NET_ATTENTION_QUERIES * (args.width / 4 + 1);
  gboolean is_wanted = target->variant != NULL ? strstr (target->variant, "QUERIES_HALF") != NULL
                                               : target->device->nvidia_capability >= 80;

  return is_wanted && args.keys.is_half && has_aligned_heads (&args, 32, 8) &&
      ocl_gpu_group_fits (target->device, SLICES * WARP, quads * QUAD_BYTES) && heads != NULL;
}

static gboolean
prepare_tensor (OclTask *task, GError **error)
{
  NetAttention args = ocl_step_get_attention (task->step, 1);

  return ocl_gpu_add_kernel (task, TENSOR_PROGRAM, "attend", SLICES * WARP, error,
      "-DDEPTH=%d -DWIDTH=%d -DQUERIES_HALF=%d -DHAS_BIAS=%d -DBIAS_HALF=%d", args.depth,
      args.width, args.queries.is_half, args.has_bias, args.bias.is_half);
}

static void
launch_tensor (const OclTask *task, guint batch)
{
  launch_attention (task, batch, SLICES * WARP);
}

const OclMethod ocl_gpu_tensor_attention_method = {
  .name = "tensor core attention",
  .kind = OCL_STEP_ATTENTION,
  .accepts = accepts_tensor,
  .prepare = prepare_tensor,
  .launch = launch_tensor,
};
