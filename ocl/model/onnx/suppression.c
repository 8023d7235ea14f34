/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/onnx/suppression.h"

/* A tail with one of these before its suppression has already chosen boxes or classes. */
#define CHOOSERS "ArgMax NonZero Compress"

/* What a tail does to the head before it takes it apart */
#define ADAPTERS "Transpose Gather Squeeze Split Cast Identity"

static gboolean
is_convolution (const OclOnnxStep *step)
{
  return strstr (step->type, "Conv") != NULL;
}

/* An operator that cannot run on a frame has a longer type, for errors. */
static gboolean
is_one_of (const OclOnnxStep *step, const gchar *operators)
{
  return step->message->op != NULL && ocl_words_find (operators, step->message->op) >= 0;
}

static void
add_if_varying (GHashTable *values, OclOnnxValue *value)
{
  if (value != NULL && value->varies)
    g_hash_table_add (values, value);
}

/* If @step makes any of @values, replaces those by the frame's values that it reads. */
static gboolean
step_back (GHashTable *values, const OclOnnxStep *step)
{
  gboolean makes_any = FALSE;

  for (guint i = 0; i < step->outputs->len; i++)
    makes_any |= g_hash_table_remove (values, g_ptr_array_index (step->outputs, i));
  for (guint i = 0; makes_any && i < step->inputs->len; i++)
    add_if_varying (values, g_ptr_array_index (step->inputs, i));
  return makes_any;
}

static OclOnnxValue *
get_only (GHashTable *values)
{
  GHashTableIter iter;
  gpointer value = NULL;

  g_hash_table_iter_init (&iter, values);
  if (g_hash_table_size (values) == 1)
    g_hash_table_iter_next (&iter, &value, NULL);
  return value;
}

/* The last value before step @end that all of @outputs flow through, after any convolution. */
static OclOnnxValue *
find_head (const GPtrArray *steps, const GPtrArray *outputs, guint end)
{
  g_autoptr (GHashTable) live = g_hash_table_new (NULL, NULL);
  OclOnnxValue *head = NULL;

  for (guint i = 0; i < outputs->len; i++)
    add_if_varying (live, g_ptr_array_index (outputs, i));
  for (guint i = steps->len; head == NULL && i-- > 0;) {
    const OclOnnxStep *step = g_ptr_array_index (steps, i);
    if (step_back (live, step) && is_convolution (step))
      return NULL;
    head = i <= end ? get_only (live) : NULL;
  }

  while (head != NULL && head->producer != NULL && is_one_of (head->producer, ADAPTERS) &&
      step_back (live, head->producer) && get_only (live) != NULL)
    head = get_only (live);
  return head;
}

/* Whether the way from @head to @boxes turns centres and sizes into corners. */
static gboolean
makes_corners (const GPtrArray *steps, OclOnnxValue *head, OclOnnxValue *boxes)
{
  g_autoptr (GHashTable) live = g_hash_table_new (NULL, NULL);

  add_if_varying (live, boxes);
  for (guint i = steps->len; i-- > 0;) {
    const OclOnnxStep *step = g_ptr_array_index (steps, i);

    g_hash_table_remove (live, head);
    if (step_back (live, step) && is_one_of (step, "Sub MatMul"))
      return TRUE;
  }
  return FALSE;
}

OclOnnxCut
ocl_onnx_find_cut (const GPtrArray *steps, const GPtrArray *outputs)
{
  static const OclOnnxCut none = { OCL_CUT_NOWHERE };
  OclOnnxCut cut = { OCL_CUT_AT_BOXES };
  guint first_chooser = G_MAXUINT;

  for (guint i = 0; i < steps->len; i++) {
    const OclOnnxStep *step = g_ptr_array_index (steps, i);
    gboolean suppresses = g_str_equal (step->type, "NonMaxSuppression");

    if (!step->needed || !((const OclOnnxValue *) step->outputs->pdata[0])->varies)
      continue;
    if (cut.suppression != NULL && (suppresses || is_convolution (step)))
      return none;
    if (suppresses)
      cut.suppression = step;
    else if (cut.suppression == NULL && is_one_of (step, CHOOSERS))
      first_chooser = MIN (first_chooser, i);
  }
  if (cut.suppression == NULL || cut.suppression->inputs->len < 2)
    return none;

  const OnnxAttribute *centered =
      ocl_onnx_find_attribute (cut.suppression->message, "center_point_box");
  OclOnnxValue *boxes = g_ptr_array_index (cut.suppression->inputs, 0);

  cut.centered = centered != NULL && centered->integer != 0;
  if (first_chooser == G_MAXUINT) {
    cut.outputs[0] = boxes;
    cut.outputs[1] = g_ptr_array_index (cut.suppression->inputs, 1);
    return boxes != NULL && cut.outputs[1] != NULL ? cut : none;
  }

  cut.kind = OCL_CUT_AT_HEAD;
  cut.outputs[0] = find_head (steps, outputs, first_chooser);
  cut.centered |= makes_corners (steps, cut.outputs[0], boxes);
  return cut.outputs[0] != NULL ? cut : none;
}
