/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's Resize and Upsample: one weighted gather for each axis that changes, from tables that are
 * computed here. */
#include "ocl/model/onnx/node.h"

#include <math.h>

/* These follow the order of the attributes' choices. */
enum
{
  MODE_NEAREST,
  MODE_LINEAR,
  MODE_CUBIC,
  MODE_BILINEAR, /* an old name of the second */
};

enum
{
  HALF_PIXEL,
  HALF_PIXEL_SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  HALF_PIXEL_FOR_NEAREST,
  CROP_AND_RESIZE,
};

enum
{
  ROUND_PREFER_FLOOR,
  ROUND_PREFER_CEIL,
  ROUND_FLOOR,
  ROUND_CEIL,
};

enum
{
  STRETCH,
  NOT_LARGER,
  NOT_SMALLER,
};

typedef struct
{
  gint mode, transformation, rounding;
  gboolean antialias, exclude_outside;
  gfloat cubic, extrapolation;
} Method;

typedef struct
{
  guint axis;
  gint from; /* its size before */
  gint64 to;
  gfloat scale;
  gfloat start, end; /* of the crop, in 0...1 */
} Axis;

/* Where output @index lies in the input. It is float, as in ONNX Runtime, so ties fall alike. */
static gfloat
locate (const Method *method, const Axis *axis, gint index)
{
  gfloat x = (gfloat) index, from = (gfloat) axis->from, to = (gfloat) axis->to;
  gfloat centered = (x + 0.5F) / axis->scale - 0.5F;

  switch (method->transformation) {
    case HALF_PIXEL:
      return centered;
    case HALF_PIXEL_SYMMETRIC:
      return centered + from / 2 * (1 - to / (axis->scale * from));
    case PYTORCH_HALF_PIXEL:
      return axis->to > 1 ? centered : 0;
    case ALIGN_CORNERS:
      return axis->to > 1 ? x * (from - 1) / (to - 1) : 0;
    case ASYMMETRIC:
      return x / axis->scale;
    case HALF_PIXEL_FOR_NEAREST:
      return (x + 0.5F) / axis->scale;
    default:
      if (axis->to == 1)
        return (axis->start + axis->end) / 2 * (from - 1);
      return axis->start * (from - 1) + x * (axis->end - axis->start) * (from - 1) / (to - 1);
  }
}

static gfloat
clamp_index (const Axis *axis, gfloat index)
{
  return fminf (fmaxf (index, 0), (gfloat) (axis->from - 1));
}

static gfloat
find_nearest (const Method *method, const Axis *axis, gint index)
{
  gfloat place = locate (method, axis, index);

  switch (method->rounding) {
    case ROUND_PREFER_FLOOR:
      return clamp_index (axis, ceilf (place - 0.5F));
    case ROUND_PREFER_CEIL:
      return clamp_index (axis, floorf (place + 0.5F));
    case ROUND_FLOOR:
      return clamp_index (axis, floorf (place));
    default:
      return clamp_index (axis, ceilf (place));
  }
}

static gfloat
weigh (const Method *method, gfloat distance)
{
  gfloat a = method->cubic, d = fabsf (distance);

  if (method->mode != MODE_CUBIC)
    return fmaxf (1 - d, 0);
  if (d <= 1)
    return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

/* Against aliasing, the filter widens by as much as the axis shrinks. */
static gfloat
get_compression (const Method *method, const Axis *axis)
{
  return method->antialias ? fminf (axis->scale, 1) : 1;
}

static void
fill_taps (
    const Method *method, const Axis *axis, gint index, gint taps, gfloat *indices, gfloat *weights)
{
  gfloat place = locate (method, axis, index), total = 0;
  gfloat first = floorf (place) + 1 - (gfloat) taps / 2;

  for (gint tap = 0; tap < taps; tap++) {
    gfloat source = first + (gfloat) tap;

    indices[tap] = clamp_index (axis, source);
    weights[tap] = method->exclude_outside && indices[tap] != source
        ? 0
        : weigh (method, (source - place) * get_compression (method, axis));
    total += weights[tap];
  }
  for (gint tap = 0; total != 0 && tap < taps; tap++)
    weights[tap] /= total;
}

/* A table of @length values along @axis of @x. */
static OclTensor *
allocate_along (OclBuilder *builder, const OclTensor *x, guint axis, gint64 length, gfloat **values)
{
  gint64 dims[OCL_MAX_RANK];
  OclShape shape;

  if (builder->error != NULL)
    return NULL;
  for (guint i = 0; i < x->shape.rank; i++)
    dims[i] = i == axis ? length : 1;
  if (!ocl_shape_init (&shape, dims, x->shape.rank, &builder->error))
    return NULL;
  return ocl_builder_allocate (builder, &shape, values);
}

static OclTensor *
interpolate (OclBuilder *builder, OclTensor *x, const Method *method, const Axis *axis)
{
  gfloat radius = (method->mode == MODE_CUBIC ? 2.0F : 1.0F) / get_compression (method, axis);
  gint taps = method->mode == MODE_NEAREST ? 1 : 2 * (gint) fminf (ceilf (radius), OCL_MAX_WINDOW);
  gfloat *indices = NULL, *weights = NULL;
  OclTensor *index_table = allocate_along (builder, x, axis->axis, axis->to * taps, &indices);
  OclTensor *weight_table =
      taps > 1 ? allocate_along (builder, x, axis->axis, axis->to * taps, &weights) : NULL;

  for (gsize i = 0; builder->error == NULL && i < (gsize) axis->to; i++) {
    if (taps == 1)
      indices[i] = find_nearest (method, axis, (gint) i);
    else
      fill_taps (method, axis, (gint) i, taps, indices + i * taps, weights + i * taps);
  }
  return ocl_builder_gather (builder, x, axis->axis, index_table, weight_table, taps);
}

/* Replaces what a crop took from outside the input. */
static OclTensor *
extrapolate (OclBuilder *builder, OclTensor *x, const Method *method, const Axis *axis)
{
  gfloat *inside = NULL;
  OclTensor *mask = allocate_along (builder, x, axis->axis, axis->to, &inside);

  for (gint i = 0; mask != NULL && i < axis->to; i++) {
    gfloat place = locate (method, axis, i);
    inside[i] = place == clamp_index (axis, place) ? 1 : 0;
  }
  return ocl_builder_select (builder, mask, x, ocl_builder_scalar (builder, method->extrapolation));
}

static gboolean
is_unchanged (const Method *method, const Axis *axis)
{
  return axis->to == axis->from && axis->scale == 1 &&
      (method->transformation != CROP_AND_RESIZE || (axis->start == 0 && axis->end == 1));
}

/* Whether each value is just repeated a whole number of times. */
static gboolean
only_repeats (OclBuilder *builder, const Method *method, const Axis *axis)
{
  gint64 times = axis->to / axis->from;

  if (method->mode != MODE_NEAREST || axis->to % axis->from != 0 ||
      !ocl_builder_spend (builder, (guint64) axis->to))
    return FALSE;
  for (gint i = 0; i < axis->to; i++)
    if ((gint64) find_nearest (method, axis, i) != i / times)
      return FALSE;
  return TRUE;
}

/* The usual upsampling of a feature map is a view, and one copy. */
static OclTensor *
repeat_pixels (OclBuilder *builder, OclTensor *x, const Axis *rows, const Axis *columns)
{
  const gint *in = x->shape.dims;
  OclShape cells = { 6, { in[0], in[1], in[2], 1, in[3], 1 } };

  x = ocl_builder_reshape (builder, x, &cells);
  cells.dims[3] = (gint) (rows->to / rows->from);
  cells.dims[5] = (gint) (columns->to / columns->from);
  return ocl_builder_reshape (builder, ocl_builder_expand (builder, x, &cells),
      &(OclShape){ 4, { in[0], in[1], (gint) rows->to, (gint) columns->to } });
}

static OclTensor *
resize (OclBuilder *builder, OclTensor *x, const Method *method, const Axis *axes)
{
  guint rank = x->shape.rank;
  gint64 dims[OCL_MAX_RANK];
  OclShape shape;

  for (guint i = 0; i < rank; i++)
    dims[i] = axes[i].to;
  if (builder->error != NULL || !ocl_shape_init (&shape, dims, rank, &builder->error))
    return NULL;

  if (rank == 4 && is_unchanged (method, &axes[0]) && is_unchanged (method, &axes[1]) &&
      only_repeats (builder, method, &axes[2]) && only_repeats (builder, method, &axes[3])) {
    x = repeat_pixels (builder, x, &axes[2], &axes[3]);
  } else {
    for (guint i = rank; i-- > 0;)
      if (!is_unchanged (method, &axes[i]))
        x = interpolate (builder, x, method, &axes[i]);
  }

  for (guint i = 0; method->transformation == CROP_AND_RESIZE && i < rank; i++)
    x = extrapolate (builder, x, method, &axes[i]);
  return x;
}

static void
init_axes (Axis *axes, const OclTensor *x)
{
  for (guint i = 0; i < x->shape.rank; i++)
    axes[i] = (Axis){ i, x->shape.dims[i], x->shape.dims[i], .scale = 1, .end = 1 };
}

static void
set_scale (Axis *axis, gfloat scale)
{
  axis->scale = scale;
  axis->to = ocl_onnx_to_int ((gfloat) axis->from * scale);
}

static void
set_sizes (OclOnnxNode *node, Axis **chosen, const gfloat *sizes, guint count)
{
  gint policy =
      ocl_onnx_get_choice (node, "keep_aspect_ratio_policy", "stretch not_larger not_smaller");
  gfloat common = policy == NOT_LARGER ? INFINITY : 0;

  for (guint i = 0; i < count; i++) {
    /* A batch that was written into the sizes follows the input's. */
    if (chosen[i]->axis != 0 || sizes[i] != (gfloat) node->builder->replaced_batch)
      chosen[i]->to = ocl_onnx_to_int (sizes[i]);
    chosen[i]->scale = (gfloat) chosen[i]->to / (gfloat) chosen[i]->from;
    common = (policy == NOT_LARGER ? fminf : fmaxf) (common, chosen[i]->scale);
  }
  for (guint i = 0; policy != STRETCH && i < count; i++) {
    chosen[i]->scale = common;
    chosen[i]->to = ocl_onnx_to_int (roundf (common * (gfloat) chosen[i]->from));
  }
}

static gint
get_mode (OclOnnxNode *node)
{
  return ocl_onnx_get_choice (node, "mode", "nearest linear cubic bilinear");
}

/* Also Resize as it was in opset 10 */
static OclTensor *
build_upsample (OclOnnxNode *node, OclTensor *x)
{
  const OnnxAttribute *attribute = ocl_onnx_find_attribute (node->message, "scales");
  Method method = { get_mode (node), ASYMMETRIC, ROUND_FLOOR, .cubic = -0.75F };
  gsize count = attribute != NULL ? attribute->n_reals : 0;
  const gfloat *scales =
      attribute != NULL ? attribute->reals : ocl_onnx_get_constant (node, 1, &count);
  Axis axes[OCL_MAX_RANK] = { 0 };

  if (count != x->shape.rank)
    return ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "it needs %u scales", x->shape.rank);

  init_axes (axes, x);
  for (guint i = 0; i < count; i++) {
    set_scale (&axes[i], scales[i]);
    if (scales[i] < 1)
      method.rounding = ROUND_CEIL;
  }
  return resize (node->builder, x, &method, axes);
}

static OclTensor *
build_resize (OclOnnxNode *node, OclTensor *x)
{
  if (node->opset < 11)
    return build_upsample (node, x);

  Method method = {
    .mode = get_mode (node),
    .transformation = ocl_onnx_get_choice (node, "coordinate_transformation_mode",
        "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
        "tf_half_pixel_for_nn tf_crop_and_resize"),
    .rounding = ocl_onnx_get_choice (
        node, "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"),
    .antialias = ocl_onnx_get_int (node, "antialias", 0) != 0,
    .exclude_outside = ocl_onnx_get_int (node, "exclude_outside", 0) != 0,
    .cubic = ocl_onnx_get_float (node, "cubic_coeff_a", -0.75F),
    .extrapolation = ocl_onnx_get_float (node, "extrapolation_value", 0),
  };
  gint64 listed[OCL_MAX_RANK];
  guint n_listed = ocl_onnx_get_ints (node, "axes", OCL_ONNX_NO_INPUT, listed, OCL_MAX_RANK);
  guint count = n_listed > 0 ? n_listed : x->shape.rank;
  gsize n_bounds = 0, n_scales, n_sizes;
  const gfloat *bounds =
      method.transformation == CROP_AND_RESIZE ? ocl_onnx_get_constant (node, 1, &n_bounds) : NULL;
  const gfloat *scales = ocl_onnx_get_constant (node, 2, &n_scales);
  const gfloat *sizes = ocl_onnx_get_constant (node, 3, &n_sizes);
  Axis axes[OCL_MAX_RANK] = { 0 }, *chosen[OCL_MAX_RANK];

  if ((sizes != NULL ? n_sizes : n_scales) != count || (bounds != NULL && n_bounds != 2ul * count))
    return ocl_builder_fail (
        node->builder, OCL_ERROR_FORMAT, "it needs scales or sizes for %u axes", count);

  init_axes (axes, x);
  for (guint i = 0; i < count; i++) {
    chosen[i] = &axes[n_listed > 0 ? ocl_builder_axis (node->builder, x, listed[i]) : i];
    if (bounds != NULL) {
      chosen[i]->start = bounds[i];
      chosen[i]->end = bounds[count + i];
    }
    if (sizes == NULL)
      set_scale (chosen[i], scales[i]);
  }
  if (sizes != NULL)
    set_sizes (node, chosen, sizes, count);
  return resize (node->builder, x, &method, axes);
}

const OclOnnxOperator ocl_onnx_resize_operators[] = {
  { "Resize", build_resize, 1,
      "mode coordinate_transformation_mode nearest_mode antialias exclude_outside cubic_coeff_a "
      "extrapolation_value axes keep_aspect_ratio_policy",
      .reach = OCL_ONNX_MOVES_LEVELS },
  { "Upsample", build_upsample, 1, "mode scales" },
  { NULL },
};
