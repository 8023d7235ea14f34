/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/overlaps.h"

/* The second list is sorted into the cells of a square grid by the boxes' top left corners. */
#define GRID 32

typedef struct
{
  OclPoint origin, scale; /* a position's cell is (position - origin) * scale */
  OclPoint largest; /* width and height */
  guint starts[GRID * GRID + 2]; /* cell c has the entries from starts[c] up to starts[c + 1] */
} Grid;

static guint
get_index (gfloat position, gfloat origin, gfloat scale)
{
  gfloat index = (position - origin) * scale;

  return (guint) CLAMP (index, 0, GRID - 1);
}

static guint
get_cell (const Grid *grid, OclBounds box)
{
  return get_index (box.top, grid->origin.y, grid->scale.y) * GRID +
      get_index (box.left, grid->origin.x, grid->scale.x);
}

static void
sort_into_grid (Grid *grid, const OclBounds *boxes, guint n_boxes, guint *entries)
{
  OclBounds corners = OCL_NO_BOUNDS;

  for (guint i = 0; i < n_boxes; i++) {
    corners =
        ocl_bounds_include (corners, (OclPoint){ boxes[i].left, boxes[i].top }, (OclPoint){ 1, 1 });
    grid->largest.x = MAX (grid->largest.x, boxes[i].right - boxes[i].left);
    grid->largest.y = MAX (grid->largest.y, boxes[i].bottom - boxes[i].top);
  }
  grid->origin = (OclPoint){ corners.left, corners.top };
  grid->scale = (OclPoint){ GRID / MAX (corners.right - corners.left, 1),
    GRID / MAX (corners.bottom - corners.top, 1) };

  for (guint i = 0; i < n_boxes; i++)
    grid->starts[get_cell (grid, boxes[i]) + 2]++;
  for (guint cell = 2; cell < G_N_ELEMENTS (grid->starts); cell++)
    grid->starts[cell] += grid->starts[cell - 1];
  for (guint i = 0; i < n_boxes; i++)
    entries[grid->starts[get_cell (grid, boxes[i]) + 1]++] = i;
}

/* Once @found is full, a box that overlaps more takes the place of the one that overlaps least. */
static guint
keep_closest (OclPair *found, gfloat *ious, guint count, OclPair pair, gfloat iou)
{
  guint place = count;

  if (count == OCL_MAX_OVERLAPS) {
    place = 0;
    for (guint i = 1; i < count; i++)
      place = ious[i] < ious[place] ? i : place;
    if (ious[place] >= iou)
      return count;
  }
  found[place] = pair;
  ious[place] = iou;
  return MAX (count, place + 1);
}

void
ocl_find_overlaps (
    const OclBounds *first, guint n_first, const OclBounds *second, guint n_second, GArray *pairs)
{
  g_array_set_size (pairs, 0);
  if (n_first == 0 || n_second == 0)
    return;

  g_autofree guint *entries = g_new (guint, n_second);
  Grid grid = { 0 };

  sort_into_grid (&grid, second, n_second, entries);
  for (guint i = 0; i < n_first; i++) {
    const OclBounds box = first[i];
    const guint left = get_index (box.left - grid.largest.x, grid.origin.x, grid.scale.x);
    const guint right = get_index (box.right, grid.origin.x, grid.scale.x);
    const guint top = get_index (box.top - grid.largest.y, grid.origin.y, grid.scale.y);
    const guint bottom = get_index (box.bottom, grid.origin.y, grid.scale.y);
    OclPair found[OCL_MAX_OVERLAPS];
    gfloat ious[OCL_MAX_OVERLAPS];
    guint count = 0;

    for (guint row = top; row <= bottom; row++) {
      for (guint e = grid.starts[row * GRID + left]; e < grid.starts[row * GRID + right + 1]; e++) {
        const OclBounds other = second[entries[e]];

        if ((other.left < box.right) & (other.right > box.left) & (other.top < box.bottom) &
            (other.bottom > box.top))
          count = keep_closest (
              found, ious, count, (OclPair){ i, entries[e], 0 }, ocl_bounds_get_iou (box, other));
      }
    }
    g_array_append_vals (pairs, found, count);
  }
}
