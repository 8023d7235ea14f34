/* Each cell moves as one block, interpolated bilinearly, so the work per sample is a short vector
 * loop with fixed weights. */
#include "ocl/image/draw/warp.h"

#include <math.h>
#include <string.h>

/* Positions are in sixteenths of a sample, so that four weighted bytes fit 16 bits. */
#define FRACTION_BITS 4
#define ONE (1 << FRACTION_BITS)

typedef guint8 Bytes __attribute__ ((vector_size (8)));
typedef guint16 Words __attribute__ ((vector_size (16)));

/* The groups and rows of a plane that hold the visible part. */
static OclBox
get_extent (const OclSurface *surface, const OclSurfacePlane *plane)
{
  gint x = surface->left / plane->group_width, y = surface->top >> plane->shift_y;

  return (OclBox){ x, y, (surface->left + surface->width - 1) / plane->group_width + 1 - x,
    ((surface->top + surface->height - 1) >> plane->shift_y) + 1 - y };
}

static gint
get_group_bytes (const OclSurface *surface, const OclSurfacePlane *plane)
{
  return plane->group_size << surface->is_wide;
}

static guint8 *
get_corner (const OclSurface *surface, const OclSurfacePlane *plane)
{
  OclBox extent = get_extent (surface, plane);
  return plane->data + (gsize) extent.y * plane->stride +
      (gsize) extent.x * get_group_bytes (surface, plane);
}

gboolean
ocl_snapshot_take (OclSnapshot *snapshot, const OclSurface *surface)
{
  OclSurface *copy = &snapshot->surface;
  gsize offsets[G_N_ELEMENTS (copy->planes)], size = 0;

  *copy = *surface;
  copy->left &= 1;
  copy->top &= 1;
  for (gint p = 0; p < copy->n_planes; p++) {
    OclBox extent = get_extent (copy, &copy->planes[p]);
    copy->planes[p].stride = (extent.x + extent.width) * get_group_bytes (copy, &copy->planes[p]);
    offsets[p] = size;
    size += (gsize) copy->planes[p].stride * (extent.y + extent.height);
  }

  if (snapshot->size != size) {
    g_free (snapshot->data);
    snapshot->data = g_try_malloc0 (size + sizeof (Words));
    snapshot->size = size;
  }
  if (snapshot->data == NULL) {
    ocl_snapshot_clear (snapshot);
    return FALSE;
  }

  for (gint p = 0; p < copy->n_planes; p++) {
    const OclSurfacePlane *from = &surface->planes[p];
    OclSurfacePlane *to = &copy->planes[p];
    OclBox extent = get_extent (surface, from);

    to->data = snapshot->data + offsets[p];
    const guint8 *source = get_corner (surface, from);
    guint8 *target = get_corner (copy, to);
    for (gint y = 0; y < extent.height; y++, source += from->stride, target += to->stride)
      memcpy (target, source, (gsize) extent.width * get_group_bytes (surface, from));
  }
  return TRUE;
}

void
ocl_snapshot_clear (OclSnapshot *snapshot)
{
  g_free (snapshot->data);
  *snapshot = (OclSnapshot){ 0 };
}

/* The samples of a plane that lie on one lattice: all of them, or in YUY2 luma or one chroma. */
typedef struct
{
  guint8 *target;
  const guint8 *source;
  gsize target_stride, source_stride;
  gint columns, rows, source_columns, source_rows;
  gint step; /* bytes from one column to the next */
  gint size; /* bytes of a column that belong to the lattice */
  gint pixel_width, pixel_height; /* of a column and a row */
  gboolean is_wide;
} Lattice;

typedef struct
{
  gint x, y; /* in sixteenths */
} Shift;

static inline Words
load_words (const guint8 *bytes)
{
  Bytes vector;

  memcpy (&vector, bytes, sizeof vector);
  return __builtin_convertvector(vector, Words);
}

/* For a block of bytes that is inside the source. It may write up to seven bytes too many to the
 * right, which the next block then puts right. */
static inline void
move_block_fast (const Lattice *lattice, OclBox block, Shift shift)
{
  const guint16 right = shift.x & (ONE - 1), left = ONE - right;
  const guint16 lower = shift.y & (ONE - 1), upper = ONE - lower;
  const gsize source_stride = lattice->source_stride, target_stride = lattice->target_stride;
  const gsize step = lattice->step;

  for (gsize i = 0; i < block.width * step; i += sizeof (Bytes)) {
    const guint8 *source = lattice->source +
        (block.y + (shift.y >> FRACTION_BITS)) * source_stride +
        (block.x + (shift.x >> FRACTION_BITS)) * step + i;
    guint8 *target = lattice->target + block.y * target_stride + block.x * step + i;
    Words above = load_words (source) * left + load_words (source + step) * right;

    for (gint y = 0; y < block.height; y++, target += target_stride) {
      source += source_stride;
      Words below = load_words (source) * left + load_words (source + step) * right;
      Words sum = (above * upper + below * lower + ONE * ONE / 2) >> 2 * FRACTION_BITS;
      Bytes result = __builtin_convertvector(sum, Bytes);
      memcpy (target, &result, sizeof result);
      above = below;
    }
  }
}

static inline guint
load_sample (const guint8 *sample, gboolean is_wide)
{
  return is_wide ? sample[0] | (guint) sample[1] << 8 : sample[0];
}

static void
move_block (const Lattice *lattice, OclBox block, Shift shift)
{
  const guint right = shift.x & (ONE - 1), lower = shift.y & (ONE - 1);
  const gboolean is_wide = lattice->is_wide;

  for (gint y = block.y; y < block.y + block.height; y++) {
    gint row = y + (shift.y >> FRACTION_BITS), last_row = lattice->source_rows - 1;
    const guint8 *above = lattice->source + CLAMP (row, 0, last_row) * lattice->source_stride;
    const guint8 *below = lattice->source + CLAMP (row + 1, 0, last_row) * lattice->source_stride;

    for (gint x = block.x; x < block.x + block.width; x++) {
      gint column = x + (shift.x >> FRACTION_BITS), last = lattice->source_columns - 1;
      gint first = CLAMP (column, 0, last) * lattice->step;
      gint second = CLAMP (column + 1, 0, last) * lattice->step;
      guint8 *target = lattice->target + y * lattice->target_stride + (gsize) x * lattice->step;

      for (gint i = 0; i < lattice->size; i += 1 + is_wide) {
        guint top = load_sample (above + first + i, is_wide) * (ONE - right) +
            load_sample (above + second + i, is_wide) * right;
        guint bottom = load_sample (below + first + i, is_wide) * (ONE - right) +
            load_sample (below + second + i, is_wide) * right;
        guint value = (top * (ONE - lower) + bottom * lower + ONE * ONE / 2) >> 2 * FRACTION_BITS;

        target[i] = (guint8) (is_wide ? value & 0xc0 : value);
        if (is_wide)
          target[i + 1] = (guint8) (value >> 8);
      }
    }
  }
}

/* Where in the other frame the cell at @column, @row finds its pixels. */
static inline OclPoint
get_offset (const OclField *field, gint column, gint row)
{
  const gfloat *vector = field->vectors + 2 * ((gsize) row * field->grid_width + column);

  if (ocl_warp_rebuilds_reference (field))
    return (OclPoint){ vector[0], vector[1] };

  /* A grid on the reference: look for the cell whose vector ends here. */
  for (gint i = 0; field->on_reference && i < 2; i++) {
    gfloat x = field->grid_x + ((gfloat) column + 0.5f) * field->cell_width - vector[0];
    gfloat y = field->grid_y + ((gfloat) row + 0.5f) * field->cell_height - vector[1];
    vector = field->vectors + 2 * ocl_field_get_cell (field, x, y);
  }
  return (OclPoint){ -vector[0], -vector[1] };
}

static inline gint
round_shift (gfloat shift)
{
  const gfloat most = 1 << 20;
  return fabsf (shift) < most ? (gint) (shift + copysignf (0.5f, shift)) : 0;
}

/* The first column or row of the lattice whose centre is past @edge, a position in pixels. */
static inline gint
find_edge (gfloat edge, gint pixels, gint count)
{
  return ocl_field_clamp_index (edge / (gfloat) pixels + 0.5f, count + 1);
}

static void
warp_lattice (const Lattice *lattice, const OclField *field, const gint *edges)
{
  const gboolean is_dense = lattice->size == lattice->step && !lattice->is_wide;
  const gint spare = ((gint) sizeof (Bytes) - 2) / lattice->step + 1;
  const OclPoint gain = { (gfloat) ONE / (gfloat) lattice->pixel_width,
    (gfloat) ONE / (gfloat) lattice->pixel_height };

  for (gint row = 0, top = 0; row < field->grid_height; row++) {
    gfloat edge = field->grid_y + (gfloat) (row + 1) * field->cell_height;
    gint bottom = row + 1 < field->grid_height
        ? find_edge (edge, lattice->pixel_height, lattice->rows)
        : lattice->rows;

    for (gint column = 0; bottom > top && column < field->grid_width; column++) {
      OclBox block = { edges[column], top, edges[column + 1] - edges[column], bottom - top };
      OclPoint offset = get_offset (field, column, row);
      Shift shift = { round_shift (offset.x * gain.x), round_shift (offset.y * gain.y) };
      gint x = block.x + (shift.x >> FRACTION_BITS), y = top + (shift.y >> FRACTION_BITS);

      if (is_dense && x >= 0 && y >= 0 && x + block.width < lattice->source_columns &&
          y + block.height < lattice->source_rows &&
          block.x + block.width + spare <= lattice->columns)
        move_block_fast (lattice, block, shift);
      else
        move_block (lattice, block, shift);
    }
    top = bottom;
  }
}

static void
warp_plane (const OclSurface *target, const OclSurface *source, gint index, const OclField *field,
    gint *edges)
{
  const OclSurfacePlane *to = &target->planes[index], *from = &source->planes[index];
  const OclBox extent = get_extent (target, to), source_extent = get_extent (source, from);
  const gint group = get_group_bytes (target, to);
  const gboolean is_mixed = to->samples[0].width != to->samples[to->group_size - 1].width;

  for (gint i = 0; i < (is_mixed ? to->group_size : 1); i++) {
    const gint width = to->samples[i].width, per_group = to->group_width / width;
    if (to->samples[i].x != 0)
      continue;

    const Lattice lattice = {
      .target = get_corner (target, to) + i,
      .source = get_corner (source, from) + i,
      .target_stride = to->stride,
      .source_stride = from->stride,
      .columns = extent.width * per_group,
      .rows = extent.height,
      .source_columns = source_extent.width * per_group,
      .source_rows = source_extent.height,
      .step = group / per_group,
      .size = is_mixed ? 1 : group,
      .pixel_width = width,
      .pixel_height = 1 << to->shift_y,
      .is_wide = target->is_wide,
    };

    edges[0] = 0;
    for (gint column = 1; column < field->grid_width; column++)
      edges[column] =
          find_edge (field->grid_x + (gfloat) column * field->cell_width, width, lattice.columns);
    edges[field->grid_width] = lattice.columns;
    warp_lattice (&lattice, field, edges);
  }
}

void
ocl_warp (const OclSurface *target, const OclSnapshot *source, const OclField *field)
{
  const OclSurface *pixels = &source->surface;

  if (pixels->width != target->width || pixels->height != target->height ||
      !ocl_surface_has_format_of (pixels, target))
    return;

  g_autofree gint *edges = g_try_new (gint, (gsize) field->grid_width + 1);
  for (gint p = 0; edges != NULL && p < target->n_planes; p++)
    warp_plane (target, pixels, p, field, edges);
}
