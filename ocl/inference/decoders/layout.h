/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a family of detectors lays its results out in a net's outputs.
 *
 * Every detector gives rows, each with scores and a box. A head is a run of rows that are read in
 * the same way, and says in which columns of which outputs their parts lie. A family's decoder only
 * fills in an OclDetectorLayout; detector.c does the rest. */
#pragma once

#include "kernels/inference/candidates.h"
#include "ocl/inference/decoders/decoder.h"

/* Three anchors on each of five grids is the most in use. */
#define OCL_MAX_HEADS 16

/* The most columns of a box: four distances of 64 bins. */
#define OCL_MAX_BOX_COLUMNS 256

/* Set predictors have at most 900 queries, and end-to-end exports list 300 objects. Nets that score
 * every cell have thousands of rows. */
#define OCL_MAX_LISTED_ROWS 1000

#define OCL_COCO_CLASSES 80

/* Columns of one output, seen as a table. */
typedef struct
{
  guint output;
  gint n_rows;
  gint first_column, n_columns; /* n_columns is 0 for no table */
  guint row_axis, column_axis;
  gint width; /* of a map, whose lines follow each other along row_axis - 1; else n_rows */
  gint plane; /* the index along axis 1, where that counts anchors */
  gint stride; /* of the first grid whose cells are its rows; 0 if there is none */
} OclTable;

/* The place of a row in its grid. */
typedef struct
{
  gfloat x, y; /* counted in cells */
  gfloat stride;
} OclCell;

typedef struct _OclHead OclHead;

/* The box in the net's input pixels, from the @values of its columns. They may be any floats. */
typedef OclBounds (*OclLocateFunc) (const OclHead *head, OclCell cell, const gfloat *values);

struct _OclHead
{
  OclTable classes, objectness, box;
  OclTable class_ids; /* if @classes has only the score of the class that the net has chosen */
  OclTable landmarks; /* x and y of each, in cells from the row's; not together with @class_ids */
  OclLocateFunc locate;
  gint stride; /* of the first rows' grid; each further grid has twice that. 0 without grids */
  OclPoint anchor; /* for @locate */
};

/* What a family's nets were trained on. */
typedef struct
{
  OclChannelOrder channel_order;
  OclChannelValues mean, scale;
  OclResizeMode resize_mode;
  OclAlignment alignment;
  gfloat padding;
} OclUsualInput;

extern const OclUsualInput ocl_yolo_input, ocl_yolox_input, ocl_imagenet_input, ocl_unit_input;

typedef struct
{
  OclHead heads[OCL_MAX_HEADS];
  guint n_heads;
  gint scoring; /* DETECT_PROBABILITIES and so on */
  gboolean has_background; /* a class that stands for no object */
  gint background;
  gboolean is_multi_label; /* a row may give an object of each class, not only of its best */
  gint n_runners_up; /* or else of this many classes after its best */
  gboolean are_shares; /* boxes come as shares of the input's size, not in its pixels */
  gboolean may_be_normalised; /* they come in either way, which their values tell */

  /* Defaults for the settings, where they are not 0 */
  const OclUsualInput *input;
  gfloat threshold, iou_threshold;
  const gchar *only_label; /* of a net with one class and no labels */

  const gchar *warning; /* for the user, or NULL */
} OclDetectorLayout;

/* These read @output as a table of all its columns, or return FALSE. */

/* From [rows, columns], or with @transposed from [columns, rows], after any axes of size 1. */
gboolean ocl_table_read (
    const OclSharedNet *net, guint output, gboolean transposed, OclTable *table);

/* From whichever of the two orders has @n_rows. */
gboolean ocl_table_read_rows (const OclSharedNet *net, guint output, gint n_rows, OclTable *table);

/* From the order that has @rows_per_cell for each cell of a pyramid of grids. If neither has, the
 * longer axis gives the rows, and the stride is 0. */
gboolean ocl_table_read_cells (
    const OclSharedNet *net, guint output, gint rows_per_cell, OclTable *table);

/* From one grid of the input: as a map, or as rows in either order. */
gboolean ocl_table_read_level (const OclSharedNet *net, guint output, OclTable *table);

/* Reads all the outputs as levels, into @levels [grid][part]: the grids from fine to coarse, each
 * with @n_parts outputs in the net's order. Returns the number of grids, or 0. */
#define OCL_MAX_LEVELS 5
#define OCL_MAX_PARTS 4
guint ocl_table_read_levels (
    const OclSharedNet *net, guint n_parts, OclTable levels[OCL_MAX_LEVELS][OCL_MAX_PARTS]);

/* @count columns from @first on; all that are left if @count is -1. */
OclTable ocl_table_slice (OclTable table, gint first, gint count);

/* How the net computes a @column of the first row. */
const OclProvenance *ocl_table_trace (const OclSharedNet *net, const OclTable *table, gint column);

/* Whether the name of the table's output has @part in it, in either case. */
gboolean ocl_table_is_named (const OclSharedNet *net, const OclTable *table, const gchar *part);

static inline gboolean
ocl_table_is_transposed (const OclTable *table)
{
  return table->column_axis < table->row_axis;
}

/* Whether the net computes column 4 apart from the class scores that follow it. */
gboolean ocl_table_has_objectness (const OclSharedNet *net, const OclTable *table);

/* Whether the net shows that these columns hold more than scores, such as key points or an angle.
 */
gboolean ocl_table_is_mixed (const OclSharedNet *net, const OclTable *classes);

/* DETECT_SIGMOID unless the net applies that to the last column of @table itself. */
gint ocl_table_get_raw_scoring (const OclSharedNet *net, const OclTable *table);

/* The finest stride of the pyramid of grids that has @n_cells on the net's input; 0 if none has. */
gint ocl_find_pyramid (const OclSharedNet *net, gint n_cells);

/* Adds a head whose rows are a box, perhaps the objectness, and the class scores. */
OclHead *ocl_layout_add_yolo_head (
    OclDetectorLayout *layout, OclTable table, gboolean has_objectness, OclLocateFunc locate);

/* Finds an output of four columns, and another with as many rows. */
gboolean ocl_head_find_box_and_classes (OclHead *head, const OclSharedNet *net);

OclCell ocl_head_find_cell (const OclHead *head, const OclSharedNet *net, gint row);

/* Whether the model has @count classes: by its labels, or else because that number is common. */
gboolean ocl_model_facts_suggest_classes (const OclModelFacts *facts, gint count);

/* Whether the model's file says that Ultralytics' package wrote it. */
gboolean ocl_is_ultralytics (const OclSharedNet *net);

/* Whether the net has masks, key points or angles among its class scores' columns. */
gboolean ocl_has_other_task (const OclModelFacts *facts);

/* Whether the only output is a short list of objects that the net has selected. */
gboolean ocl_is_end_to_end (const OclModelFacts *facts);

gboolean ocl_has_input (const OclSharedNet *net, const gchar *name);

/* The usual codings of a box, as OclLocateFunc. */

/* For the boxes that a YOLO net has decoded: centres, unless its own suppression took corners. */
OclLocateFunc ocl_get_decoded_locator (const OclSharedNet *net);

/* Left, top, right and bottom */
OclBounds ocl_locate_corners (const OclHead *head, OclCell cell, const gfloat *values);
/* The centre and the size */
OclBounds ocl_locate_centre (const OclHead *head, OclCell cell, const gfloat *values);
/* The centre from the cell's corner, and the logarithm of the size, both in cells */
OclBounds ocl_locate_in_cell (const OclHead *head, OclCell cell, const gfloat *values);
/* The logits of the distance to each edge being 0, 1, 2... cells, from the point @anchor of the
 * cell */
OclBounds ocl_locate_distances (const OclHead *head, OclCell cell, const gfloat *values);
