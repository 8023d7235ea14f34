/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each cell moves as one block, interpolated bilinearly, so the work per sample is a short vector
 * loop with fixed weights. */
#include "ocl/draw/warp.h"

#include <math.h>
#include <string.h>

/* Positions are in sixteenths of a sample, so that four weighted bytes fit 16 bits. */
#define FRACTION_BITS 4
#define ONE (1 << FRACTION_BITS)

/* Up to this many cells of a row move as one if their vectors are within so many pixels, which no
 * eye tells apart. Longer runs would send more of the frame's edge through the slow loop. */
#define MAX_RUN 8
#define RUN_TOLERANCE 0.25f

/* One for each component at most. */
#define MAX_LATTICES 3

/* A block is read down its columns, which the processor does not foresee. This many bytes to the
 * right are fetched ahead. */
#define LOOK_AHEAD 256

typedef guint8 Bytes __attribute__ ((vector_size (8)));
typedef guint16 Words __attribute__ ((vector_size (16)));

/* The groups and rows of a plane that hold the visible part. */
static OclRect
get_extent (const OclSurface *surface, const OclSurfacePlane *plane)
{
  gint x = surface->left / plane->group_width, y = surface->top >> plane->shift_y;

  return (OclRect){ x, y, (surface->left + surface->width - 1) / plane->group_width + 1 - x,
    ((surface->top + surface->height - 1) >> plane->shift_y) + 1 - y };
}

static gint
get_group_bytes (const OclSurface *surface, const OclSurfacePlane *plane)
{
  return plane->group_size * ocl_sample_get_size (surface->sample);
}

static guint8 *
get_corner (const OclSurface *surface, const OclSurfacePlane *plane)
{
  OclRect extent = get_extent (surface, plane);
  return plane->data + (gsize) extent.y * plane->stride +
      (gsize) extent.x * get_group_bytes (surface, plane);
}

typedef struct
{
  guint8 *target;
  const guint8 *source;
  gsize target_stride, source_stride, size;
} Copy;

static void
copy_rows (gconstpointer data, guint64 first, guint64 end)
{
  const Copy *job = data;

  for (gsize y = (gsize) first; y < end; y++)
    memcpy (job->target + y * job->target_stride, job->source + y * job->source_stride, job->size);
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
    OclRect extent = get_extent (copy, &copy->planes[p]);
    copy->planes[p].stride = (extent.x + extent.width) * get_group_bytes (copy, &copy->planes[p]);
    offsets[p] = size;
    size += (gsize) copy->planes[p].stride * (extent.y + extent.height);
  }

  if (snapshot->size != size) {
    g_free (snapshot->data);
    snapshot->data = g_try_malloc0 (size + 2 * sizeof (Words));
    snapshot->size = size;
  }
  if (snapshot->data == NULL) {
    ocl_snapshot_clear (snapshot);
    return FALSE;
  }

  for (gint p = 0; p < copy->n_planes; p++) {
    const OclSurfacePlane *from = &surface->planes[p];
    OclSurfacePlane *to = &copy->planes[p];
    OclRect extent = get_extent (surface, from);

    to->data = snapshot->data + offsets[p];
    Copy job = { get_corner (copy, to), get_corner (surface, from), to->stride, from->stride,
      (gsize) extent.width * get_group_bytes (surface, from) };
    ocl_surface_share_out (
        surface, copy_rows, &job, extent.height, (gint64) surface->width * surface->height);
  }
  return TRUE;
}

void
ocl_snapshot_clear (OclSnapshot *snapshot)
{
  g_free (snapshot->data);
  *snapshot = (OclSnapshot){ 0 };
}

/* How the fast loop computes. */
typedef enum
{
  PRECISION_8_BITS,
  PRECISION_P010, /* ten bits at the top of a native word, which has room for the weights */
  PRECISION_16_BITS, /* any other wide sample */
} Precision;

/* The samples of a plane that lie on one lattice: all of them, or in YUY2 the luma or the chroma.
 */
typedef struct
{
  const OclField *field;
  const gint *edges; /* the first column of each cell of a row, and the end */
  guint8 *target;
  const guint8 *source;
  gsize target_stride, source_stride;
  gint columns, rows, source_columns, source_rows;
  gint step; /* bytes from one column to the next */
  gint pixel_width, pixel_height; /* of a column and a row */
  Bytes mask; /* the bytes of a row that belong to the lattice */
  gboolean is_sparse; /* not all do */
  OclSampleFormat sample;
  Precision precision;
} Lattice;

typedef struct
{
  gint x, y; /* in sixteenths */
} Shift;

static inline Words
order_bytes (Words words, OclSampleFormat format)
{
  return ocl_sample_needs_swap (format) ? words << 8 | words >> 8 : words;
}

/* Eight samples. */
static inline Words
load_samples (const guint8 *samples, Precision precision, OclSampleFormat format)
{
  Bytes bytes;
  Words words;

  if (precision != PRECISION_8_BITS) {
    memcpy (&words, samples, sizeof words);
    return precision == PRECISION_P010 ? words >> 6 : order_bytes (words, format);
  }
  memcpy (&bytes, samples, sizeof bytes);
  return __builtin_convertvector(bytes, Words);
}

/* The lowest bits are weighted apart from the others, so that nothing overflows. */
static inline Words
mix_words (Words first, Words second, guint16 weight)
{
  const guint16 rest = ONE - weight;

  return (first >> FRACTION_BITS) * rest + (second >> FRACTION_BITS) * weight +
      (((first & (ONE - 1)) * rest + (second & (ONE - 1)) * weight + ONE / 2) >> FRACTION_BITS);
}

/* In sixteenths of an 8-bit sample, quarters of P010's, or whole words. */
static inline Words
mix_across (
    const guint8 *samples, gsize step, guint16 right, Precision precision, OclSampleFormat format)
{
  Words first = load_samples (samples, precision, format);
  Words second = load_samples (samples + step, precision, format);

  if (precision == PRECISION_16_BITS)
    return mix_words (first, second, right);

  Words sum = first * (guint16) (ONE - right) + second * right;
  return precision == PRECISION_P010 ? sum >> 2 : sum;
}

static inline void
store_words (guint8 *samples, Words words, OclSampleFormat format)
{
  words = order_bytes (words & (guint16) (0xffff << ocl_sample_count_low_bits (format)), format);
  memcpy (samples, &words, sizeof words);
}

/* @values are in 256ths of an 8-bit sample. */
static inline void
store_samples (guint8 *samples, Words values, const Bytes *mask, Precision precision)
{
  if (precision == PRECISION_P010) {
    Words words = (values + 32) & 0xffc0;
    memcpy (samples, &words, sizeof words);
    return;
  }

  Bytes old, bytes = __builtin_convertvector((values + 128) >> 8, Bytes);
  if (mask != NULL) {
    memcpy (&old, samples, sizeof old);
    bytes = (bytes & *mask) | (old & ~*mask);
  }
  memcpy (samples, &bytes, sizeof bytes);
}

/* For a block that is inside the source. It may write up to seven samples too many to the right,
 * which the next block then puts right. The last two arguments are constants at each call. */
static inline __attribute__ ((always_inline)) void
move_block_fast (
    const Lattice *lattice, OclRect block, Shift shift, Precision precision, gboolean is_sparse)
{
  const guint16 right = shift.x & (ONE - 1), lower = shift.y & (ONE - 1), upper = ONE - lower;
  const gsize source_stride = lattice->source_stride, target_stride = lattice->target_stride;
  const gsize step = lattice->step, width = block.width * step;
  const guint8 *first_source = lattice->source +
      (block.y + (shift.y >> FRACTION_BITS)) * source_stride +
      (block.x + (shift.x >> FRACTION_BITS)) * step;
  guint8 *first_target = lattice->target + block.y * target_stride + block.x * step;
  const Bytes mask = lattice->mask;
  const OclSampleFormat format = lattice->sample;

  for (gsize i = 0; i < width;
       i += precision == PRECISION_8_BITS ? sizeof (Bytes) : sizeof (Words)) {
    const guint8 *source = first_source + i;
    guint8 *target = first_target + i;
    Words above = mix_across (source, step, right, precision, format);

    for (gint y = 0; y < block.height; y++, target += target_stride) {
      source += source_stride;
      __builtin_prefetch (source + LOOK_AHEAD, 0);
      __builtin_prefetch (target + LOOK_AHEAD, 1);
      Words below = mix_across (source, step, right, precision, format);
      if (precision == PRECISION_16_BITS)
        store_words (target, mix_words (above, below, lower), format);
      else
        store_samples (target, above * upper + below * lower, is_sparse ? &mask : NULL, precision);
      above = below;
    }
  }
}

/* For any block: the source's edges are repeated. */
static void
move_block (const Lattice *lattice, OclRect block, Shift shift)
{
  const guint right = shift.x & (ONE - 1), lower = shift.y & (ONE - 1);
  const OclSampleFormat format = lattice->sample;
  const gint size = ocl_sample_get_size (format), low_bits = ocl_sample_count_low_bits (format);

  for (gint y = block.y; y < block.y + block.height; y++) {
    gint row = y + (shift.y >> FRACTION_BITS), last_row = lattice->source_rows - 1;
    const guint8 *above = lattice->source + CLAMP (row, 0, last_row) * lattice->source_stride;
    const guint8 *below = lattice->source + CLAMP (row + 1, 0, last_row) * lattice->source_stride;

    for (gint x = block.x; x < block.x + block.width; x++) {
      gint column = x + (shift.x >> FRACTION_BITS), last = lattice->source_columns - 1;
      gint first = CLAMP (column, 0, last) * lattice->step;
      gint second = CLAMP (column + 1, 0, last) * lattice->step;
      guint8 *target = lattice->target + y * lattice->target_stride + (gsize) x * lattice->step;

      for (gint i = 0; i < lattice->step; i += size) {
        if (lattice->mask[i] == 0)
          continue;

        guint top = ocl_sample_load (above + first + i, format) * (ONE - right) +
            ocl_sample_load (above + second + i, format) * right;
        guint bottom = ocl_sample_load (below + first + i, format) * (ONE - right) +
            ocl_sample_load (below + second + i, format) * right;
        guint value = (top * (ONE - lower) + bottom * lower + ONE * ONE / 2) >> 2 * FRACTION_BITS;

        ocl_sample_store (target + i, format, value >> low_bits << low_bits);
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

/* The first column or row of the lattice whose centre is past @edge, a position in pixels. */
static inline gint
find_edge (gfloat edge, gint pixels, gint count)
{
  return ocl_field_clamp_index (edge / (gfloat) pixels + 0.5f, count + 1);
}

static gint
get_top (const Lattice *lattice, gint row)
{
  const OclField *field = lattice->field;

  if (row == 0 || row == field->grid_height)
    return row == 0 ? 0 : lattice->rows;
  return find_edge (
      field->grid_y + (gfloat) row * field->cell_height, lattice->pixel_height, lattice->rows);
}

static inline void
move (const Lattice *lattice, OclRect block, OclPoint offset)
{
  const gfloat most = 1 << 20;
  const OclPoint exact = { offset.x * ((gfloat) ONE / (gfloat) lattice->pixel_width),
    offset.y * ((gfloat) ONE / (gfloat) lattice->pixel_height) };
  Shift shift = { 0, 0 };

  if (fabsf (exact.x) + fabsf (exact.y) < most)
    shift = (Shift){ (gint) (exact.x + copysignf (0.5f, exact.x)),
      (gint) (exact.y + copysignf (0.5f, exact.y)) };

  const gint x = block.x + (shift.x >> FRACTION_BITS), y = block.y + (shift.y >> FRACTION_BITS);
  if (x < 0 || y < 0 || x + block.width >= lattice->source_columns ||
      y + block.height >= lattice->source_rows ||
      (lattice->columns - block.x - block.width) * lattice->step < (gint) sizeof (Words))
    move_block (lattice, block, shift);
  else if (lattice->precision == PRECISION_16_BITS)
    move_block_fast (lattice, block, shift, PRECISION_16_BITS, FALSE);
  else if (lattice->precision == PRECISION_P010)
    move_block_fast (lattice, block, shift, PRECISION_P010, FALSE);
  else if (lattice->is_sparse)
    move_block_fast (lattice, block, shift, PRECISION_8_BITS, TRUE);
  else
    move_block_fast (lattice, block, shift, PRECISION_8_BITS, FALSE);
}

static void
warp_row (const Lattice *shared, gint row)
{
  const Lattice lattice = *shared;
  const OclField field = *lattice.field;
  const gint top = get_top (&lattice, row), height = get_top (&lattice, row + 1) - top;

  for (gint column = 0, next; height > 0 && column < field.grid_width; column = next) {
    const OclPoint offset = get_offset (&field, column, row);

    for (next = column + 1; next < MIN (column + MAX_RUN, field.grid_width); next++) {
      OclPoint other = get_offset (&field, next, row);
      if (!(fabsf (other.x - offset.x) + fabsf (other.y - offset.y) < RUN_TOLERANCE))
        break;
    }
    move (&lattice,
        (OclRect){
            lattice.edges[column], top, lattice.edges[next] - lattice.edges[column], height },
        offset);
  }
}

typedef struct
{
  Lattice lattices[MAX_LATTICES];
  gint count;
} Warp;

/* Lattices take turns row by row, while the vectors and any bytes that they share are cached. */
static void
warp_rows (gconstpointer data, guint64 first, guint64 end)
{
  const Warp *warp = data;

  for (gint row = (gint) first; row < (gint) end; row++) {
    for (gint i = 0; i < warp->count; i++)
      warp_row (&warp->lattices[i], row);
  }
}

static Precision
choose_precision (OclSampleFormat format)
{
  if (!OCL_SAMPLE_IS_WIDE (format))
    return PRECISION_8_BITS;
  return format.depth == 10 && format.spare_bits == 0 && !ocl_sample_needs_swap (format)
      ? PRECISION_P010
      : PRECISION_16_BITS;
}

/* Adds the samples of a plane that are @width pixels wide, if it has any. */
static void
add_lattice (Warp *warp, const OclSurface *target, const OclSurface *source, gint index, gint width,
    const OclField *field, gint *edges)
{
  const OclSurfacePlane *to = &target->planes[index], *from = &source->planes[index];
  const OclRect extent = get_extent (target, to), source_extent = get_extent (source, from);
  const gint per_group = to->group_width / width;
  gsize members = 0;
  Lattice lattice = {
    .field = field,
    .edges = edges,
    .target = get_corner (target, to),
    .source = get_corner (source, from),
    .target_stride = to->stride,
    .source_stride = from->stride,
    .columns = extent.width * per_group,
    .rows = extent.height,
    .source_columns = source_extent.width * per_group,
    .source_rows = source_extent.height,
    .step = get_group_bytes (target, to) / per_group,
    .pixel_width = width,
    .pixel_height = 1 << to->shift_y,
    .sample = target->sample,
    .precision = choose_precision (target->sample),
  };

  for (gsize i = 0; i < sizeof (Bytes); i++) {
    lattice.mask[i] = to->samples[i % to->group_size].width == width ? 0xff : 0;
    members += lattice.mask[i] != 0;
  }
  if (members == 0)
    return;
  lattice.is_sparse = members < sizeof (Bytes);

  edges[0] = 0;
  for (gint column = 1; column < field->grid_width; column++)
    edges[column] =
        find_edge (field->grid_x + (gfloat) column * field->cell_width, width, lattice.columns);
  edges[field->grid_width] = lattice.columns;
  warp->lattices[warp->count++] = lattice;
}

void
ocl_warp (const OclSurface *target, const OclSnapshot *source, const OclField *field)
{
  const OclSurface *pixels = &source->surface;

  if (pixels->width != target->width || pixels->height != target->height ||
      !ocl_surface_has_format_of (pixels, target))
    return;

  const gsize n_edges = (gsize) field->grid_width + 1;
  g_autofree gint *edges = g_try_new (gint, MAX_LATTICES * n_edges);
  Warp warp = { .count = 0 };

  if (edges == NULL)
    return;
  for (gint p = 0; p < target->n_planes; p++) {
    for (gint width = 1; width <= target->planes[p].group_width; width++)
      add_lattice (&warp, target, pixels, p, width, field, edges + warp.count * n_edges);
  }
  ocl_surface_share_out (
      target, warp_rows, &warp, field->grid_height, (gint64) target->width * target->height);
}
