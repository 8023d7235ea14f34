/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/step.h"

gboolean
ocl_task_add_kernel (OclTask *task, const OclKernelDesc *desc, GError **error)
{
  g_autofree gchar *key = g_strdup_printf ("%s %s %u %u %u %d %s", desc->program, desc->name,
      desc->group[0], desc->group[1], desc->group[2], desc->fixed_group,
      desc->defines != NULL ? desc->defines : "");
  OclKernel *kernel = g_hash_table_lookup (task->kernel_cache, key);

  g_return_val_if_fail (task->n_kernels < OCL_STEP_MAX_KERNELS, FALSE);

  if (kernel == NULL) {
    OclContext *context = ocl_stream_get_context (task->stream);

    kernel = ocl_kernel_new (context, desc, error);
    if (kernel == NULL) {
      if (ocl_context_refuses (context, desc->program))
        ocl_context_refuse (context, task->method->name);
      return FALSE;
    }
    g_hash_table_insert (task->kernel_cache, g_steal_pointer (&key), kernel);
  }
  task->kernels[task->n_kernels++] = kernel;
  return TRUE;
}

OclArg
ocl_task_input (const OclTask *task, guint index, guint batch)
{
  if (index >= task->step->n_inputs)
    index = 0;
  return OCL_BUFFER (task->inputs[index], ocl_view_get_reach (&task->step->inputs[index], batch));
}

OclArg
ocl_task_output (const OclTask *task, guint batch)
{
  return OCL_BUFFER (task->output, ocl_view_get_reach (&task->step->output, batch));
}

OclArg
ocl_task_weights (const OclTask *task)
{
  return OCL_BUFFER (
      task->weights, (gsize) task->method->get_packed_size (task->step, task->target));
}

gsize
ocl_step_get_filter_length (const OclStep *step)
{
  return (gsize) (step->inputs[0].shape.dims[1] / step->groups) * (gsize) step->window.height *
      (gsize) step->window.width;
}

gboolean
ocl_step_is_pointwise (const OclStep *step)
{
  const NetWindow *window = &step->window;

  return window->height == 1 && window->width == 1 && window->stride_y == 1 &&
      window->stride_x == 1 &&
      window->pad_top + window->pad_left + window->pad_bottom + window->pad_right == 0;
}

gboolean
ocl_step_is_depthwise (const OclStep *step)
{
  return step->groups == step->inputs[0].shape.dims[1] &&
      step->groups == step->output.shape.dims[1];
}

NetConv
ocl_step_get_conv (const OclStep *step, guint batch)
{
  return (NetConv){
    .input = ocl_view_get_map (&step->inputs[0], batch),
    .residual = ocl_view_get_map (&step->inputs[step->n_inputs - 1], batch),
    .output = ocl_view_get_map (&step->output, batch),
    .window = step->window,
    .activation = step->activation,
    .groups = step->groups,
    .has_residual = step->n_inputs > 1,
  };
}

NetElementwise
ocl_step_get_elementwise (const OclStep *step, guint batch)
{
  OclView views[4] = { step->output };
  NetStrides strides[G_N_ELEMENTS (views)];

  for (guint i = 0; i < 3; i++)
    views[1 + i] = step->inputs[i < step->n_inputs ? i : 0];

  NetExtent extent = ocl_view_get_loops (views, G_N_ELEMENTS (views), batch, strides);
  return (NetElementwise){ extent, strides[0], strides[1], strides[2], strides[3], step->operation,
    step->activation };
}

void
ocl_step_pack_panel (const OclStep *step, const OclConvWeights *from, gsize first, gsize count,
    gsize width, gfloat *panel)
{
  /* Filters are often a power of two apart, so no more are read at once than a cache has ways. */
  const gsize strip = 8;
  gsize length = ocl_step_get_filter_length (step);
  gsize taps = (gsize) step->window.height * (gsize) step->window.width, depth = length / taps;

  memcpy (panel, from->bias + first, count * sizeof (gfloat));
  for (gsize start = 0; start < count; start += strip) {
    const gfloat *filters = from->weights + (first + start) * length;
    gsize lanes = MIN (strip, count - start);
    for (gsize channel = 0; channel < depth; channel++) {
      for (gsize tap = 0; tap < taps; tap++) {
        gfloat *row = panel + (1 + tap * depth + channel) * width + start;
        for (gsize lane = 0; lane < lanes; lane++)
          row[lane] = filters[lane * length + channel * taps + tap];
      }
    }
  }
}

guint64
ocl_step_get_plain_size (const OclStep *step, const OclNetTarget *target)
{
  return (1 + (guint64) ocl_step_get_filter_length (step)) * (guint64) step->output.shape.dims[1] *
      sizeof (gfloat);
}

void
ocl_step_pack_plain (
    const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed)
{
  gsize channels = (gsize) step->output.shape.dims[1];

  ocl_step_pack_panel (step, from, 0, channels, channels, packed);
}

NetLines
ocl_step_get_lines (const OclStep *step, guint batch)
{
  gint axis = g_bit_nth_lsf (step->axes, -1);
  OclView views[] = { step->output, step->inputs[0] };
  NetStrides strides[2];

  views[0].shape.dims[axis] = 1;
  NetExtent lines = ocl_view_get_loops (views, 2, batch, strides);
  return (NetLines){ lines, strides[1], strides[0], step->output.shape.dims[axis],
    step->inputs[0].strides[axis], step->output.strides[axis] };
}

void
ocl_task_launch_softmax (const OclTask *task, guint batch)
{
  NetLines args = ocl_step_get_lines (task->step, batch);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (ocl_extent_get_count (&args.lines, 0)),
      ocl_task_input (task, 0, batch), ocl_task_output (task, batch), OCL_STRUCT (args));
}
