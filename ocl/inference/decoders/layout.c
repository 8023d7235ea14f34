/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/decoders/layout.h"

#include <math.h>

#include "ocl/inference/classification.h"

#define FINEST_STRIDE 4
#define COARSEST_STRIDE 128

const OclUsualInput ocl_yolo_input = { OCL_CHANNEL_ORDER_RGB, .scale = { 1, { 1 / 255.0f } },
  .resize_mode = OCL_RESIZE_LETTERBOX, .padding = 114 };

const OclUsualInput ocl_yolox_input = { OCL_CHANNEL_ORDER_BGR, .resize_mode = OCL_RESIZE_LETTERBOX,
  .alignment = OCL_ALIGN_TOP_LEFT, .padding = 114 };

const OclUsualInput ocl_imagenet_input = { OCL_CHANNEL_ORDER_RGB,
  { 3, { 123.675f, 116.28f, 103.53f } }, { 3, { 1 / 58.395f, 1 / 57.12f, 1 / 57.375f } } };

const OclUsualInput ocl_unit_input = { OCL_CHANNEL_ORDER_RGB, .scale = { 1, { 1 / 255.0f } } };

static gint
count_cells (const OclSharedNet *net, gint stride)
{
  return ocl_divide_up (net->width, stride) * ocl_divide_up (net->height, stride);
}

gboolean
ocl_table_read (const OclSharedNet *net, guint output, gboolean transposed, OclTable *table)
{
  OclShape shape = ocl_net_get_output (net->net, output).shape;

  if (shape.rank == 0)
    return FALSE;

  /* A vector is one row, and its only axis then serves for both. */
  guint inner = shape.rank - 1, outer = shape.rank > 1 ? inner - 1 : inner;
  gint n_inner = shape.dims[inner], n_outer = shape.rank > 1 ? shape.dims[outer] : 1;

  *table = (OclTable){
    .output = output,
    .n_rows = transposed ? n_inner : n_outer,
    .n_columns = transposed ? n_outer : n_inner,
    .row_axis = transposed ? inner : outer,
    .column_axis = transposed ? outer : inner,
    .width = transposed ? n_inner : n_outer,
  };
  return (gsize) n_inner * (gsize) n_outer == ocl_shape_get_count (&shape);
}

gboolean
ocl_table_read_rows (const OclSharedNet *net, guint output, gint n_rows, OclTable *table)
{
  return (ocl_table_read (net, output, FALSE, table) && table->n_rows == n_rows) ||
      (ocl_table_read (net, output, TRUE, table) && table->n_rows == n_rows);
}

gboolean
ocl_table_read_cells (const OclSharedNet *net, guint output, gint rows_per_cell, OclTable *table)
{
  for (guint transposed = 0; transposed < 2; transposed++) {
    if (!ocl_table_read (net, output, transposed != 0, table))
      return FALSE;
    if (table->n_rows % rows_per_cell == 0)
      table->stride = ocl_find_pyramid (net, table->n_rows / rows_per_cell);
    if (table->stride > 0)
      return TRUE;
  }
  return ocl_table_read (net, output, table->n_rows > table->n_columns, table);
}

static gboolean
read_map (const OclSharedNet *net, guint output, gint stride, OclTable *table)
{
  OclShape shape = ocl_net_get_output (net->net, output).shape;
  gint width = ocl_divide_up (net->width, stride), height = ocl_divide_up (net->height, stride);

  /* Channels first, and then channels last */
  for (guint row_axis = 3; shape.rank == 4 && shape.dims[0] == 1 && row_axis >= 2; row_axis--) {
    guint column_axis = row_axis == 3 ? 1 : 3;

    if (shape.dims[row_axis] == width && shape.dims[row_axis - 1] == height) {
      *table = (OclTable){ output, width * height, 0, shape.dims[column_axis], row_axis,
        column_axis, width };
      return TRUE;
    }
  }
  return FALSE;
}

gboolean
ocl_table_read_level (const OclSharedNet *net, guint output, OclTable *table)
{
  for (guint transposed = 0; transposed < 2; transposed++) {
    for (gint stride = FINEST_STRIDE; stride <= COARSEST_STRIDE; stride *= 2) {
      if (read_map (net, output, stride, table) ||
          (ocl_table_read (net, output, transposed != 0, table) &&
              table->n_rows == count_cells (net, stride))) {
        table->stride = stride;
        return TRUE;
      }
    }
  }
  return FALSE;
}

guint
ocl_table_read_levels (
    const OclSharedNet *net, guint n_parts, OclTable levels[OCL_MAX_LEVELS][OCL_MAX_PARTS])
{
  guint n_outputs = ocl_net_get_n_outputs (net->net), n_levels = 0;

  for (gint stride = FINEST_STRIDE; stride <= COARSEST_STRIDE; stride *= 2) {
    guint n_found = 0;

    for (guint i = 0; i < n_outputs; i++) {
      OclTable table;

      if (!ocl_table_read_level (net, i, &table))
        return 0;
      if (table.stride != stride)
        continue;
      if (n_found == n_parts || n_levels == OCL_MAX_LEVELS ||
          (n_levels > 0 && table.n_columns != levels[0][n_found].n_columns))
        return 0;
      levels[n_levels][n_found++] = table;
    }
    if (n_found > 0 && n_found < n_parts)
      return 0;
    n_levels += n_found > 0;
  }
  return n_levels;
}

OclTable
ocl_table_slice (OclTable table, gint first, gint count)
{
  table.first_column += first;
  table.n_columns = count >= 0 ? count : table.n_columns - first;
  return table;
}

const OclProvenance *
ocl_table_trace (const OclSharedNet *net, const OclTable *table, gint column)
{
  return ocl_output_provenance_get (
      &net->provenance[table->output], table->column_axis, table->first_column + column);
}

gboolean
ocl_table_is_named (const OclSharedNet *net, const OclTable *table, const gchar *part)
{
  g_autofree gchar *name = g_ascii_strdown (ocl_net_get_output (net->net, table->output).name, -1);

  return strstr (name, part) != NULL;
}

gboolean
ocl_table_has_objectness (const OclSharedNet *net, const OclTable *table)
{
  const OclProvenance *classes = ocl_table_trace (net, table, table->n_columns - 1);

  return classes->ending == OCL_NET_ENDS_IN_SIGMOID &&
      classes->source != ocl_table_trace (net, table, 4)->source;
}

gboolean
ocl_table_is_mixed (const OclSharedNet *net, const OclTable *classes)
{
  const OclProvenance *first = ocl_table_trace (net, classes, 0);
  const OclProvenance *last = ocl_table_trace (net, classes, classes->n_columns - 1);

  return first->source != last->source &&
      (first->ending == OCL_NET_ENDS_IN_SIGMOID || last->ending == OCL_NET_ENDS_IN_SIGMOID);
}

gint
ocl_table_get_raw_scoring (const OclSharedNet *net, const OclTable *table)
{
  return ocl_table_trace (net, table, table->n_columns - 1)->ending == OCL_NET_ENDS_IN_SIGMOID
      ? DETECT_PROBABILITIES
      : DETECT_SIGMOID;
}

gint
ocl_find_pyramid (const OclSharedNet *net, gint n_cells)
{
  for (gint finest = 2 * FINEST_STRIDE; finest >= FINEST_STRIDE; finest /= 2) {
    gint total = 0;

    for (gint stride = finest; stride <= COARSEST_STRIDE; stride *= 2) {
      total += count_cells (net, stride);
      /* Fewer than three grids would match too many other numbers. */
      if (total == n_cells && stride >= 4 * finest)
        return finest;
    }
  }
  return 0;
}

OclHead *
ocl_layout_add_yolo_head (
    OclDetectorLayout *layout, OclTable table, gboolean has_objectness, OclLocateFunc locate)
{
  OclHead *head = &layout->heads[layout->n_heads++];

  *head = (OclHead){
    .box = ocl_table_slice (table, 0, 4),
    .objectness = ocl_table_slice (table, 4, has_objectness ? 1 : 0),
    .classes = ocl_table_slice (table, has_objectness ? 5 : 4, -1),
    .locate = locate,
    .stride = table.stride,
  };
  return head;
}

/* How much speaks for a table of four columns being the boxes, and not four classes. */
static gint
rate_as_box (const OclSharedNet *net, const OclTable *table)
{
  return 1 + !ocl_table_is_transposed (table) +
      2 * (ocl_table_is_named (net, table, "box") || ocl_table_is_named (net, table, "dets"));
}

gboolean
ocl_head_find_box_and_classes (OclHead *head, const OclSharedNet *net)
{
  guint n_outputs = ocl_net_get_n_outputs (net->net);
  gint best = 0;

  for (guint i = 0; i < 2 * n_outputs; i++) {
    OclTable box, classes;

    if (!ocl_table_read (net, i / 2, i % 2 != 0, &box) || box.n_columns != 4 ||
        rate_as_box (net, &box) <= best)
      continue;
    /* Hidden states, which some exports add, come after the scores. */
    for (guint k = 0; k < n_outputs; k++) {
      if (k != box.output && ocl_table_read_rows (net, k, box.n_rows, &classes)) {
        best = rate_as_box (net, &box);
        head->box = box;
        head->classes = classes;
        break;
      }
    }
  }
  return best > 0;
}

OclCell
ocl_head_find_cell (const OclHead *head, const OclSharedNet *net, gint row)
{
  gint stride = head->stride;

  if (stride == 0)
    return (OclCell){ 0, 0, 1 };
  for (; row >= count_cells (net, stride); stride *= 2)
    row -= count_cells (net, stride);

  gint width = ocl_divide_up (net->width, stride), line = row / width;

  return (OclCell){ (gfloat) (row % width), (gfloat) line, (gfloat) stride };
}

gboolean
ocl_model_facts_suggest_classes (const OclModelFacts *facts, gint count)
{
  if (facts->n_labels > 0)
    return count > 0 && facts->n_labels == (gsize) count;
  return count == OCL_COCO_CLASSES || count == 1;
}

gboolean
ocl_is_ultralytics (const OclSharedNet *net)
{
  return g_strcmp0 (ocl_shared_net_get_metadata (net, "author"), "Ultralytics") == 0 ||
      g_strcmp0 (ocl_shared_net_get_metadata (net, "task"), "detect") == 0;
}

gboolean
ocl_has_other_task (const OclModelFacts *facts)
{
  const OclSharedNet *net = facts->net;
  const gchar *task = ocl_shared_net_get_metadata (net, "task");

  /* A net that segments has the masks' prototypes as a second output. */
  return (task != NULL && !g_str_equal (task, "detect")) || ocl_net_get_n_outputs (net->net) == 2;
}

gboolean
ocl_is_end_to_end (const OclModelFacts *facts)
{
  const OclSharedNet *net = facts->net;
  OclTable table, transposed;

  if (ocl_net_get_n_outputs (net->net) != 1 || net->model->suppression.cut != OCL_CUT_NOWHERE ||
      !ocl_table_read (net, 0, FALSE, &table) || (table.n_columns != 6 && table.n_columns != 7))
    return FALSE;
  if (g_strcmp0 (ocl_shared_net_get_metadata (net, "end2end"), "True") == 0)
    return TRUE;
  return table.n_rows <= OCL_MAX_LISTED_ROWS && ocl_find_pyramid (net, table.n_rows) == 0 &&
      ocl_table_read_cells (net, 0, 3, &transposed) && transposed.stride == 0;
}

gboolean
ocl_has_input (const OclSharedNet *net, const gchar *name)
{
  for (guint i = 0; i < ocl_net_get_n_inputs (net->net); i++) {
    if (g_str_equal (ocl_net_get_input (net->net, i).name, name))
      return TRUE;
  }
  return FALSE;
}

OclLocateFunc
ocl_get_decoded_locator (const OclSharedNet *net)
{
  const OclSuppression *own = &net->model->suppression;

  return own->cut == OCL_CUT_AT_HEAD && !own->centered ? ocl_locate_corners : ocl_locate_centre;
}

OclBounds
ocl_locate_corners (const OclHead *head, OclCell cell, const gfloat *values)
{
  return (OclBounds){ values[0], values[1], values[2], values[3] };
}

OclBounds
ocl_locate_centre (const OclHead *head, OclCell cell, const gfloat *values)
{
  return (OclBounds){ values[0] - values[2] / 2, values[1] - values[3] / 2,
    values[0] + values[2] / 2, values[1] + values[3] / 2 };
}

OclBounds
ocl_locate_in_cell (const OclHead *head, OclCell cell, const gfloat *values)
{
  gfloat decoded[] = { (cell.x + values[0]) * cell.stride, (cell.y + values[1]) * cell.stride,
    expf (values[2]) * cell.stride, expf (values[3]) * cell.stride };

  return ocl_locate_centre (head, cell, decoded);
}

static gfloat
get_expected_bin (const gfloat *logits, gsize n_bins)
{
  gfloat probabilities[OCL_MAX_BOX_COLUMNS / 4], mean = 0;

  ocl_scores_softmax (logits, probabilities, n_bins);
  for (gsize i = 1; i < n_bins; i++)
    mean += (gfloat) i * probabilities[i];
  return mean;
}

OclBounds
ocl_locate_distances (const OclHead *head, OclCell cell, const gfloat *values)
{
  gsize n_bins = (gsize) head->box.n_columns / 4;
  gfloat x = cell.x + head->anchor.x, y = cell.y + head->anchor.y;

  return (OclBounds){ (x - get_expected_bin (values, n_bins)) * cell.stride,
    (y - get_expected_bin (values + n_bins, n_bins)) * cell.stride,
    (x + get_expected_bin (values + 2 * n_bins, n_bins)) * cell.stride,
    (y + get_expected_bin (values + 3 * n_bins, n_bins)) * cell.stride };
}
