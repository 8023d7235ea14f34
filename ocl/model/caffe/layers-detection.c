/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers of SSD: its priors, and the boxes that it makes of them. */
#include <math.h>

#include "ocl/base/geometry.h"
#include "ocl/model/caffe/layer.h"

/* The most values of one field of PriorBox. SSD512 has at most two. */
#define MAX_VALUES 32

/* The most priors of one layer. SSD512 has 24,564 in all. */
#define MAX_PRIORS (1 << 22)

typedef struct
{
  guint count;
  gfloat values[2 * MAX_VALUES + 1];
} Numbers;

static Numbers
read_positive (OclFields params, const gchar *name)
{
  Numbers numbers = { 0 };

  OCL_TEXT_FOR_EACH (field, params.block, name) {
    gfloat value = ocl_field_to_float (params.builder, field);

    if (numbers.count == MAX_VALUES || !(value > 0 && isfinite (value))) {
      ocl_builder_fail (params.builder, OCL_ERROR_FORMAT,
          "\"%s\" at line %u takes at most %d numbers, each above 0", name, field->line,
          MAX_VALUES);
      break;
    }
    numbers.values[numbers.count++] = value;
  }
  return numbers;
}

static gboolean
has_value (const Numbers *numbers, gfloat value)
{
  for (guint i = 0; i < numbers->count; i++) {
    if (fabsf (numbers->values[i] - value) < 1e-6f)
      return TRUE;
  }
  return FALSE;
}

/* They begin with 1. */
static Numbers
read_aspect_ratios (OclFields params)
{
  Numbers given = read_positive (params, "aspect_ratio"), ratios = { 1, { 1 } };
  gboolean flip = ocl_fields_get_boolean (params, "flip", TRUE);

  for (guint i = 0; i < given.count; i++) {
    if (has_value (&ratios, given.values[i]))
      continue;
    ratios.values[ratios.count++] = given.values[i];
    if (flip)
      ratios.values[ratios.count++] = 1 / given.values[i];
  }
  return ratios;
}

/* The OclPoint sizes of one cell's priors, in Caffe's order. */
static GArray *
list_sizes (OclFields params)
{
  Numbers smallest = read_positive (params, "min_size"),
          largest = read_positive (params, "max_size");
  Numbers ratios = read_aspect_ratios (params);
  GArray *sizes = g_array_new (FALSE, FALSE, sizeof (OclPoint));

  if (smallest.count == 0 || (largest.count > 0 && largest.count != smallest.count))
    ocl_builder_fail (params.builder, OCL_ERROR_FORMAT,
        "it needs a min_size, and a max_size for each or for none; it has %u and %u",
        smallest.count, largest.count);
  for (guint i = 0; i < smallest.count; i++) {
    for (guint k = 0; k < ratios.count; k++) {
      gfloat root = sqrtf (ratios.values[k]), mean = sqrtf (smallest.values[i] * largest.values[i]);

      g_array_append_vals (
          sizes, &(OclPoint){ smallest.values[i] * root, smallest.values[i] / root }, 1);
      if (k == 0 && largest.count > 0)
        g_array_append_vals (sizes, &(OclPoint){ mean, mean }, 1);
    }
  }
  return sizes;
}

/* A pair that is given for each axis, or for both at once; @fallback stands in for 0. */
static OclPoint
read_pair (OclFields params, const gchar *both, const gchar *x, const gchar *y, OclPoint fallback)
{
  gfloat common = ocl_fields_get_float (params, both, 0);
  OclPoint pair = { ocl_fields_get_float (params, x, common),
    ocl_fields_get_float (params, y, common) };

  return pair.x > 0 && pair.y > 0 ? pair : fallback;
}

/* The top is a constant: [1, 2, 4 * priors], the corners as shares of the image and then their
 * variances. */
static OclTensor *
build_prior_box (OclCaffeLayer *layer, OclTensor *map)
{
  OclFields params = layer->params;
  const OclShape *image_shape = &layer->bottoms[layer->n_bottoms - 1]->shape;
  g_autoptr (GArray) sizes = list_sizes (params);
  Numbers variances = read_positive (params, "variance");

  if (map->shape.rank != 4 || image_shape->rank != 4)
    return ocl_builder_fail (
        layer->builder, OCL_ERROR_FORMAT, "its bottoms must be a feature map and the image");
  if (variances.count > 1 && variances.count != 4)
    return ocl_builder_fail (
        layer->builder, OCL_ERROR_FORMAT, "it has %u variances, and takes 1 or 4", variances.count);

  gint width = map->shape.dims[3], height = map->shape.dims[2];
  gint64 n_priors = (gint64) width * height * sizes->len;

  if (n_priors > MAX_PRIORS)
    return ocl_builder_fail (layer->builder, OCL_ERROR_LIMIT,
        "it has %" G_GINT64_FORMAT " priors, and the limit is %d; use a smaller input-size",
        n_priors, MAX_PRIORS);

  OclPoint image = read_pair (params, "img_size", "img_w", "img_h",
      (OclPoint){ (gfloat) image_shape->dims[3], (gfloat) image_shape->dims[2] });
  OclPoint step = read_pair (params, "step", "step_w", "step_h",
      (OclPoint){ image.x / (gfloat) width, image.y / (gfloat) height });
  gfloat offset = ocl_fields_get_float (params, "offset", 0.5f);
  gboolean clip = ocl_fields_get_boolean (params, "clip", FALSE);
  gfloat *values = NULL;
  OclTensor *top = ocl_builder_allocate (
      layer->builder, &(OclShape){ 3, { 1, 2, (gint) (4 * n_priors) } }, &values);

  for (gint64 i = 0; top != NULL && i < n_priors; i++) {
    gint64 cell = i / sizes->len, line = cell / width;
    OclPoint size = g_array_index (sizes, OclPoint, i % sizes->len);
    gfloat x = ((gfloat) (cell % width) + offset) * step.x, y = ((gfloat) line + offset) * step.y;
    gfloat corners[] = { (x - size.x / 2) / image.x, (y - size.y / 2) / image.y,
      (x + size.x / 2) / image.x, (y + size.y / 2) / image.y };

    for (guint k = 0; k < 4; k++) {
      values[4 * i + k] = clip ? CLAMP (corners[k], 0, 1) : corners[k];
      values[4 * (n_priors + i) + k] =
          variances.count > 0 ? variances.values[k % variances.count] : 0.1f;
    }
  }
  return top;
}

enum
{
  CODE_CORNER = 1,
  CODE_CENTER_SIZE,
  CODE_CORNER_SIZE,
};

/* The columns @first and @first + 1 of [1, priors, 4]. */
static OclTensor *
take_pair (OclBuilder *builder, OclTensor *x, gint first)
{
  return ocl_builder_slice (builder, x, 2, first, 2, 1);
}

static OclTensor *
join_pairs (OclBuilder *builder, OclTensor *first, OclTensor *second)
{
  return ocl_builder_concat (builder, (OclTensor *[]){ first, second }, 2, 2);
}

/* All three are [1, priors, 4]. What depends only on @priors is folded. */
static OclTensor *
decode_boxes (OclBuilder *builder, OclTensor *offsets, OclTensor *priors, gint code)
{
  OclTensor *near = take_pair (builder, priors, 0), *far = take_pair (builder, priors, 2);
  OclTensor *size = ocl_builder_binary (builder, OCL_BINARY_SUB, far, near);

  if (code == CODE_CORNER_SIZE)
    offsets =
        ocl_builder_binary (builder, OCL_BINARY_MUL, offsets, join_pairs (builder, size, size));
  if (code != CODE_CENTER_SIZE)
    return ocl_builder_binary (builder, OCL_BINARY_ADD, offsets, priors);

  OclTensor *half = ocl_lower_affine (builder, size, 0.5f, 0);
  OclTensor *shift =
      ocl_builder_binary (builder, OCL_BINARY_MUL, take_pair (builder, offsets, 0), size);
  OclTensor *centre = ocl_builder_binary (
      builder, OCL_BINARY_ADD, shift, ocl_builder_binary (builder, OCL_BINARY_ADD, near, half));
  OclTensor *growth =
      ocl_builder_unary (builder, OCL_UNARY_EXP, take_pair (builder, offsets, 2), 0, 0);
  OclTensor *reach = ocl_builder_binary (builder, OCL_BINARY_MUL, growth, half);

  return join_pairs (builder, ocl_builder_binary (builder, OCL_BINARY_SUB, centre, reach),
      ocl_builder_binary (builder, OCL_BINARY_ADD, centre, reach));
}

static void
read_suppression (OclCaffeLayer *layer)
{
  OclFields params = layer->params, nms = ocl_fields_get_block (params, "nms_param");

  for (const OclTextField *field = nms.block != NULL ? nms.block->children : NULL; field != NULL;
       field = field->next) {
    if (ocl_words_find ("nms_threshold top_k eta", field->name) < 0 ||
        (g_str_equal (field->name, "eta") && ocl_field_to_float (layer->builder, field) != 1))
      ocl_field_refuse (layer->builder, field);
  }
  *layer->suppression = (OclSuppression){
    .cut = OCL_CUT_AT_DETECTION_OUTPUT,
    .iou_threshold = ocl_fields_get_float (nms, "nms_threshold", 0.3f),
    .score_threshold = ocl_fields_get_float (params, "confidence_threshold", 0),
    .max_candidates_per_class = ocl_fields_get_int (nms, "top_k", 0),
    .max_total = ocl_fields_get_int (params, "keep_top_k", 0),
    .background = ocl_fields_get_int (params, "background_label_id", 0),
  };
}

/* How many boxes survive depends on the frame, so the top has them all, for a decoder to choose
 * from: [1, priors, 4 + classes]. */
static OclTensor *
build_detection_output (OclCaffeLayer *layer, OclTensor *locations)
{
  OclBuilder *builder = layer->builder;
  OclFields params = layer->params;
  OclTensor *scores = layer->bottoms[1], *priors = layer->bottoms[2];
  gint n_classes = ocl_fields_get_int (params, "num_classes", 0);
  gint code =
      ocl_fields_get_enum (params, "code_type", "NONE CORNER CENTER_SIZE CORNER_SIZE", CODE_CORNER);
  gsize n_priors = ocl_shape_get_count (&priors->shape) / 8;

  if (!ocl_fields_get_boolean (params, "share_location", TRUE))
    return ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "a box for each class (share_location: false) is not supported");
  if (n_classes < 1 || code < CODE_CORNER || ocl_shape_get_count (&priors->shape) != 8 * n_priors ||
      ocl_shape_get_count (&locations->shape) != 4 * n_priors ||
      ocl_shape_get_count (&scores->shape) != (guint64) n_classes * n_priors)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "its %" G_GSIZE_FORMAT " priors and %d classes do not agree with its %" G_GSIZE_FORMAT
        " locations and %" G_GSIZE_FORMAT " scores; check num_classes, code_type and the PriorBox "
        "layers",
        n_priors, n_classes, ocl_shape_get_count (&locations->shape),
        ocl_shape_get_count (&scores->shape));
  read_suppression (layer);

  OclTensor *offsets =
      ocl_builder_reshape (builder, locations, &(OclShape){ 3, { 1, (gint) n_priors, 4 } });

  priors = ocl_builder_reshape (builder, priors, &(OclShape){ 3, { 2, (gint) n_priors, 4 } });
  if (!ocl_fields_get_boolean (params, "variance_encoded_in_target", FALSE))
    offsets = ocl_builder_binary (
        builder, OCL_BINARY_MUL, offsets, ocl_builder_slice (builder, priors, 0, 1, 1, 1));

  OclTensor *boxes =
      decode_boxes (builder, offsets, ocl_builder_slice (builder, priors, 0, 0, 1, 1), code);

  if (ocl_fields_get_boolean (params, "clip", FALSE))
    boxes = ocl_builder_unary (builder, OCL_UNARY_CLIP, boxes, 0, 1);
  return join_pairs (builder, boxes,
      ocl_builder_reshape (builder, scores, &(OclShape){ 3, { 1, (gint) n_priors, n_classes } }));
}

const OclCaffeLayerType ocl_caffe_detection_layers[] = {
  { "PriorBox", build_prior_box, "prior_box_param",
      "min_size max_size aspect_ratio flip clip variance img_size img_h img_w step step_h step_w "
      "offset",
      .min_bottoms = 2, .max_bottoms = 2 },
  /* A fourth bottom is the image, to draw on. That and the last four fields are only for display.
   */
  { "DetectionOutput", build_detection_output, "detection_output_param",
      "num_classes share_location background_label_id nms_param code_type "
      "variance_encoded_in_target keep_top_k confidence_threshold clip "
      "save_output_param visualize visualize_threshold save_file",
      .min_bottoms = 3, .max_bottoms = 4 },
  { NULL },
};
