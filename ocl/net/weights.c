/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/weights.h"

#include "ocl/net/methods.h"

/* Where the device's memory is the host's, smaller parts lower the peak while loading. */
#define UNIFIED_PART_BYTES (48 << 20)

/* Parts end at multiples of the widest tile, so that only the last has a ragged edge. */
#define PART_CHANNELS 256

static guint64
get_packed_size (const OclStep *step, const OclNetTarget *target)
{
  if (step->kind != OCL_STEP_CONV)
    return 0;
  return ocl_method_choose (step, target)->get_packed_size (step, target);
}

static const gfloat *
skip (const gfloat *values, gsize count)
{
  return values != NULL ? values + count : NULL;
}

/* @count output channels from @first: whole groups, or a part of the only group. */
static OclPlanStep
get_part (const OclPlanStep *conv, gint first, gint count)
{
  const OclStep *whole = &conv->step;
  OclPlanStep part = {
    .step = *whole,
    .filter = conv->filter,
    .input_scale = conv->input_scale,
    .input_shift = conv->input_shift,
    .weights = conv->weights + (gsize) first * ocl_step_get_filter_length (whole),
    .bias = skip (conv->bias, (gsize) first),
    .scale = skip (conv->scale, (gsize) first),
    .shift = skip (conv->shift, (gsize) first),
  };

  part.step.output = ocl_view_slice (&whole->output, 1, first, 1, count);
  if (whole->n_inputs > 1)
    part.step.inputs[1] = ocl_view_slice (&whole->inputs[1], 1, first, 1, count);
  if (whole->groups > 1) {
    gint inputs = whole->inputs[0].shape.dims[1] / whole->groups;
    gint outputs = whole->output.shape.dims[1] / whole->groups;
    part.step.groups = count / outputs;
    part.step.inputs[0] = ocl_view_slice (
        &whole->inputs[0], 1, first / outputs * inputs, 1, part.step.groups * inputs);
  }
  return part;
}

/* The output channels of the first half. */
static gint
get_half (const OclStep *step)
{
  gint channels = step->output.shape.dims[1];

  if (step->groups > 1)
    return step->groups / 2 * (channels / step->groups);
  if (channels >= 2 * PART_CHANNELS)
    return channels / 2 / PART_CHANNELS * PART_CHANNELS;
  return channels / 2;
}

static gboolean
needs_split (const OclStep *step, const OclNetTarget *target)
{
  guint64 size = get_packed_size (step, target);

  if (size == 0)
    return FALSE;
  if (size > ocl_net_target_get_buffer_limit (target))
    return step->output.shape.dims[1] > 1;
  return target->device->unified_memory && size > UNIFIED_PART_BYTES &&
      step->output.shape.dims[1] >= 2 * PART_CHANNELS;
}

GArray *
ocl_weights_split (const GArray *steps, const OclNetTarget *target)
{
  GArray *parts = g_array_copy ((GArray *) steps);

  for (guint i = 0; i < parts->len;) {
    OclPlanStep whole = g_array_index (parts, OclPlanStep, i);
    if (!needs_split (&whole.step, target)) {
      i++;
      continue;
    }
    gint half = get_half (&whole.step);
    OclPlanStep rest = get_part (&whole, half, whole.step.output.shape.dims[1] - half);
    g_array_index (parts, OclPlanStep, i) = get_part (&whole, 0, half);
    g_array_insert_val (parts, i + 1, rest);
  }
  return parts;
}

guint64
ocl_weights_get_total_size (const GArray *steps, const OclNetTarget *target)
{
  guint64 total = 0;

  for (guint i = 0; i < steps->len; i++)
    total += get_packed_size (&g_array_index (steps, OclPlanStep, i).step, target);
  return total;
}

void
ocl_weights_workspace_clear (OclWeightsWorkspace *workspace)
{
  g_clear_pointer (&workspace->data, g_free);
  workspace->size = 0;
}

static gboolean
reserve (OclWeightsWorkspace *workspace, guint64 size, GError **error)
{
  if (size <= workspace->size)
    return TRUE;

  ocl_weights_workspace_clear (workspace);
  workspace->data = ocl_host_try_malloc (size, "preparing a layer's weights", error);
  workspace->size = workspace->data != NULL ? (gsize) size : 0;
  return workspace->data != NULL;
}

static gboolean
has_scale (const OclPlanStep *conv)
{
  return conv->scale != NULL || conv->input_scale != NULL;
}

/* @room takes a bias, and then the weights if they have a scale. */
static OclConvWeights
fold (const OclPlanStep *conv, gfloat *room)
{
  gsize channels = (gsize) conv->step.output.shape.dims[1];
  gsize length = ocl_step_get_filter_length (&conv->step);
  gfloat *bias = room, *weights = room + channels;

  for (gsize c = 0; c < channels; c++)
    bias[c] = conv->bias != NULL ? conv->bias[c] : 0.0f;
  if (!has_scale (conv))
    return (OclConvWeights){ conv->weights, bias };

  for (gsize c = 0; c < channels; c++) {
    gfloat scale = conv->scale != NULL ? conv->scale[c] : 1.0f, *filter = weights + c * length;

    if (conv->scale != NULL)
      bias[c] = bias[c] * scale + conv->shift[c];
    for (gsize i = 0; i < length; i++)
      filter[i] = conv->weights[c * length + i] * scale;
    for (gsize i = 0; conv->input_scale != NULL && i < length; i++) {
      bias[c] += filter[i] * conv->input_shift[i];
      filter[i] *= conv->input_scale[i];
    }
  }
  return (OclConvWeights){ weights, bias };
}

GBytes *
ocl_weights_pack_plain (const OclPlanStep *conv)
{
  gsize size = (gsize) ocl_step_get_plain_size (&conv->step, NULL);
  g_autofree gfloat *room = g_try_malloc (size), *packed = g_try_malloc (size);

  if (room == NULL || packed == NULL)
    return NULL;

  OclConvWeights folded = fold (conv, room);
  ocl_step_pack_plain (&conv->step, NULL, &folded, packed);
  return g_bytes_new_take (g_steal_pointer (&packed), size);
}

OclBuffer *
ocl_weights_upload (const OclPlanStep *conv, const OclNetTarget *target, OclAccount *account,
    OclWeightsWorkspace *workspace, GError **error)
{
  const OclStep *step = &conv->step;
  const OclMethod *method = ocl_method_choose (step, target);
  guint64 size = method->get_packed_size (step, target);
  guint64 packed_floats = (size + sizeof (gfloat) - 1) / sizeof (gfloat);
  guint64 folded_floats = (guint64) step->output.shape.dims[1] *
      (1 + (has_scale (conv) ? ocl_step_get_filter_length (step) : 0));

  if (!reserve (workspace, (packed_floats + folded_floats) * sizeof (gfloat), error))
    return NULL;

  gfloat *packed = workspace->data;
  OclConvWeights folded = fold (conv, packed + packed_floats);
  memset (packed, 0, (gsize) size);
  method->pack (step, target, &folded, packed);
  return ocl_buffer_new (account, step->name, (gsize) size, packed, error);
}
