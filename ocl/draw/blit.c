/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures and stamps onto a surface. */
#include "ocl/draw/surface.h"

#include <string.h>

#include "ocl/draw/rows.h"

/* A large picture is drawn in this many bands. Each repeats two picture rows of its neighbour's. */
#define BANDS 12

/* Turns a picture that is stretched over a box into rows of inks for one plane. */
typedef struct
{
  const OclSurface *surface;
  const OclSurfacePlane *plane;
  const OclPicture *picture;
  OclRect box; /* from the plane's corner */
  gint first_sample, count; /* what the box covers of each row */
  gint first_row, end_row;

  guint32 *taps; /* into converted; the weights follow in the same allocation */
  guint8 *weights;

  /* Each thread has its own of these; they follow converted. */
  OclInk
      *converted; /* a picture row: each channel with a spare ink after it, then two clear ones */
  OclInk *stretched[2]; /* picture rows at the plane's width, by their number's parity */
  gint held[2];
  OclInk *mixed;
} Stretcher;

/* The picture's pixel at or before the centre of @width pixels from @position on, and the weight
 * of the next one. */
static inline gint
locate (gint position, gint width, gint box_size, gint picture_size, gint *weight)
{

  gfloat centre =
      ((gfloat) position + (gfloat) width / 2) * ((gfloat) picture_size / (gfloat) box_size);
  gfloat place = CLAMP (centre - 0.5f, 0, (gfloat) (picture_size - 1));

  *weight = (gint) ((place - (gfloat) (gint) place) * OCL_ROW_WEIGHT_ONE + 0.5f);
  return (gint) place;
}

static void
stretcher_set_taps (Stretcher *self, gint left, gint right)
{
  const OclSurfacePlane *plane = self->plane;
  const gint span = self->picture->width + 1;
  gint group_x = left - left % plane->group_width, used = 0;

  for (gint i = 0; i < self->count; group_x += plane->group_width) {
    for (gint s = 0; s < plane->group_size; s++, i++) {
      const OclSurfaceSample *sample = &plane->samples[s];
      gint x = group_x + sample->x, weight = 0;

      self->taps[i] = 4 * span;
      if (x + sample->width > left && x < right) {
        self->taps[i] = sample->channel * span +
            locate (x - self->box.x, sample->width, self->box.width, span - 1, &weight);
        used = i + 1;
      }
      self->weights[i] = (guint8) weight;
    }
  }
  /* A row of odd width may end inside its last group. */
  self->count = used;
}

/* FALSE if there is nothing to draw, or no memory; otherwise free self->taps. */
static gboolean
stretcher_init (Stretcher *self, const OclSurface *surface, const OclSurfacePlane *plane,
    const OclPicture *picture, OclRect box)
{
  gint left = surface->left + MAX (box.x, 0), top = surface->top + MAX (box.y, 0);
  gint right = surface->left + MIN (box.x + box.width, surface->width);
  gint bottom = surface->top + MIN (box.y + box.height, surface->height);

  if (left >= right || top >= bottom)
    return FALSE;

  gint first_group = left / plane->group_width;
  gsize count = (gsize) ((right - 1) / plane->group_width + 1 - first_group) * plane->group_size;

  *self = (Stretcher){ surface, plane, picture,
    .box = { surface->left + box.x, surface->top + box.y, box.width, box.height },
    .first_sample = first_group * plane->group_size, .count = (gint) count,
    .first_row = top >> plane->shift_y, .end_row = ((bottom - 1) >> plane->shift_y) + 1,
    .held = { -1, -1 }, .taps = g_try_malloc_n (count, sizeof (guint32) + 1) };
  if (self->taps == NULL)
    return FALSE;

  self->weights = (guint8 *) (self->taps + count);
  stretcher_set_taps (self, left, right);
  return TRUE;
}

/* Before the first row. NULL if there is no memory; otherwise free it after the last. */
static gpointer
stretcher_allocate_rows (Stretcher *self)
{
  const gsize converted = 4 * ((gsize) self->picture->width + 1) + 2, count = self->count;

  self->converted = g_try_new0 (OclInk, converted + 3 * count);
  if (self->converted != NULL) {
    self->stretched[0] = self->converted + converted;
    self->stretched[1] = self->stretched[0] + count;
    self->mixed = self->stretched[1] + count;
  }
  return self->converted;
}

static const OclInk *
stretcher_get_picture_row (Stretcher *self, gint y)
{
  const gsize width = self->picture->width;
  guint done = 0;

  if (self->held[y & 1] == y)
    return self->stretched[y & 1];

  for (gint i = 0; i < self->plane->group_size; i++) {
    gint channel = self->plane->samples[i].channel;
    if (!(done & 1U << channel))
      ocl_row_convert (self->converted + channel * (width + 1), self->picture->pixels + y * width,
          self->surface->from_rgb[channel], (gint) width);
    done |= 1U << channel;
  }
  ocl_row_resample (
      self->stretched[y & 1], self->converted, self->taps, self->weights, self->count);
  self->held[y & 1] = y;
  return self->stretched[y & 1];
}

static const OclInk *
stretcher_get_row (Stretcher *self, gint row)
{
  const gint shift = self->plane->shift_y;
  gint weight;
  gint y = locate (
      (row << shift) - self->box.y, 1 << shift, self->box.height, self->picture->height, &weight);
  const OclInk *upper = stretcher_get_picture_row (self, y);

  if (weight == 0)
    return upper;
  ocl_row_mix (self->mixed, upper, stretcher_get_picture_row (self, y + 1), weight, self->count);
  return self->mixed;
}

static void
draw_bands (gconstpointer data, guint64 first, guint64 end)
{
  Stretcher self = *(const Stretcher *) data;
  g_autofree gpointer memory = stretcher_allocate_rows (&self);
  const gint rows = self.end_row - self.first_row;

  for (gint row = self.first_row + (gint) (rows * first / BANDS);
       memory != NULL && row < self.first_row + (gint) (rows * end / BANDS); row++)
    ocl_row_blend (ocl_surface_get_address (self.surface, self.plane, row, self.first_sample), 0,
        &self.surface->sample, stretcher_get_row (&self, row), self.count, 1);
}

void
ocl_surface_draw (const OclSurface *surface, const OclPicture *picture, OclRect box)
{
  for (gint p = 0; picture != NULL && p < surface->n_planes; p++) {
    Stretcher stretcher;

    if (!stretcher_init (&stretcher, surface, &surface->planes[p], picture, box))
      return;
    ocl_surface_share_out (surface, draw_bands, &stretcher, BANDS, (gint64) box.width * box.height);
    g_free (stretcher.taps);
  }
}

struct _OclStamp
{
  OclPicture *picture;
  OclSurface format; /* of inks */
  OclInk *inks[3];
  gint counts[3]; /* per row, filled up with clear inks to whole vectors */
};

/* The samples that one AVX2 or two SSE2 or NEON instructions blend. */
#define STAMP_VECTOR 16

OclStamp *
ocl_stamp_new (OclPicture *picture)
{
  OclStamp *stamp = g_new0 (OclStamp, 1);

  stamp->picture = picture;
  return stamp;
}

void
ocl_stamp_free (OclStamp *stamp)
{
  if (stamp == NULL)
    return;
  for (guint p = 0; p < G_N_ELEMENTS (stamp->inks); p++)
    g_free (stamp->inks[p]);
  ocl_picture_unref (stamp->picture);
  g_free (stamp);
}

static void
stamp_convert (OclStamp *stamp, const OclSurface *surface)
{
  const OclRect box = { 0, 0, stamp->picture->width, stamp->picture->height };
  OclSurface *format = &stamp->format;

  *format = *surface;
  format->left = format->top = 0;
  format->width = box.width;
  format->height = box.height;

  for (gint p = 0; p < format->n_planes; p++) {
    Stretcher stretcher;

    g_clear_pointer (&stamp->inks[p], g_free);
    if (!stretcher_init (&stretcher, format, &format->planes[p], stamp->picture, box))
      continue;

    gsize count = ((gsize) stretcher.count + STAMP_VECTOR - 1) / STAMP_VECTOR * STAMP_VECTOR;
    stamp->counts[p] = (gint) count;
    g_autofree gpointer memory = stretcher_allocate_rows (&stretcher);
    if (memory != NULL)
      stamp->inks[p] = g_try_new0 (OclInk, count * stretcher.end_row);
    for (gint row = 0; stamp->inks[p] != NULL && row < stretcher.end_row; row++)
      memcpy (stamp->inks[p] + row * count, stretcher_get_row (&stretcher, row),
          stretcher.count * sizeof (OclInk));
    g_free (stretcher.taps);
  }
}

void
ocl_surface_stamp (const OclSurface *surface, OclStamp *stamp, gint x, gint y)
{
  if (stamp->picture == NULL)
    return;

  /* On even pixels of the planes, where chroma samples start. */
  const gint width = stamp->picture->width, height = stamp->picture->height;
  const gint left = (surface->left + x - width / 2) & ~1,
             top = (surface->top + y - height / 2) & ~1;
  const OclRect box = { left - surface->left, top - surface->top, width, height };

  if (box.x < 0 || box.y < 0 || box.x + width + 2 * STAMP_VECTOR > surface->width ||
      box.y + height > surface->height) {
    ocl_surface_draw (surface, stamp->picture, box);
    return;
  }

  if (!ocl_surface_has_format_of (&stamp->format, surface))
    stamp_convert (stamp, surface);
  for (gint p = 0; p < surface->n_planes && stamp->inks[p] != NULL; p++) {
    const OclSurfacePlane *plane = &surface->planes[p];
    ocl_row_blend (ocl_surface_get_address (surface, plane, top >> plane->shift_y,
                       left / plane->group_width * plane->group_size),
        plane->stride, &surface->sample, stamp->inks[p], stamp->counts[p],
        height >> plane->shift_y);
  }
}
