#include "ocl/image/draw/surface.h"

#include <math.h>
#include <string.h>

#include "ocl/image/draw/rows.h"

#define COLOR_ONE (1 << OCL_ROW_COLOR_BITS)

/* Inverts the layout's matrix. Grey has no inverse, and takes BT.709's luma. */
static void
init_colors (OclSurface *surface, const OclFrameLayout *layout)
{
  const gfloat (*to_rgb)[4] = layout->to_rgb;
  const gdouble luma[3] = { 0.2126, 0.7152, 0.0722 };
  gdouble adjugate[3][3], determinant = 0;

  for (gint c = 0; c < 3; c++) {
    for (gint i = 0; i < 3; i++) {
      const gfloat *first = to_rgb[(i + 1) % 3], *second = to_rgb[(i + 2) % 3];
      adjugate[c][i] = (gdouble) first[(c + 1) % 3] * second[(c + 2) % 3] -
          (gdouble) first[(c + 2) % 3] * second[(c + 1) % 3];
    }
    determinant += adjugate[c][0] * to_rgb[0][c];
  }

  for (gint c = 0; c < 3; c++) {
    gdouble bias = 0;
    for (gint i = 0; i < 3; i++) {
      gdouble weight = determinant != 0 ? adjugate[c][i] / determinant : luma[i] / to_rgb[0][0];
      surface->from_rgb[c][i] = (gint) lround (weight * COLOR_ONE);
      bias -= weight * to_rgb[i][3];
    }
    surface->from_rgb[c][3] = (gint) lround (bias / 255 * COLOR_ONE);
  }
  surface->from_rgb[OCL_SURFACE_ALPHA][3] = COLOR_ONE;
}

void
ocl_surface_init (
    OclSurface *surface, const OclFrameLayout *layout, guint8 *const *planes, const guint *plane_of)
{
  const gint sample_size = layout->is_wide ? 2 : 1;

  *surface = (OclSurface){ layout->left, layout->top, layout->width, layout->height,
    .is_wide = layout->is_wide };
  init_colors (surface, layout);

  for (gint c = 0; c < 3; c++) {
    const OclComponentLayout *component = &layout->component[c];
    OclSurfacePlane *plane = &surface->planes[plane_of[c]];

    surface->n_planes = MAX (surface->n_planes, (gint) plane_of[c] + 1);
    if (1 << component->shift_x > plane->group_width) {
      *plane = (OclSurfacePlane){ planes[plane_of[c]], component->stride, component->shift_y,
        1 << component->shift_x, component->step / sample_size };
      for (gint i = 0; i < plane->group_size; i++)
        plane->samples[i] = (OclSurfaceSample){ OCL_SURFACE_ALPHA, 0, 1 };
    }
  }

  /* Backwards, so that grey's one sample ends as the first component. */
  for (gint c = 2; c >= 0; c--) {
    const OclComponentLayout *component = &layout->component[c];
    OclSurfacePlane *plane = &surface->planes[plane_of[c]];
    gint width = 1 << component->shift_x;

    for (gint i = 0; i * width < plane->group_width; i++)
      plane->samples[(component->offset + i * component->step) / sample_size] =
          (OclSurfaceSample){ c, i * width, width };
  }
}

void
ocl_surface_init_for_picture (OclSurface *surface, OclPicture *picture)
{
  OclFrameLayout layout = { .width = picture->width, .height = picture->height };
  guint8 *data = (guint8 *) picture->pixels;

  for (gint c = 0; c < 3; c++) {
    gint offset = G_BYTE_ORDER == G_LITTLE_ENDIAN ? 2 - c : 1 + c;
    layout.component[c] = (OclComponentLayout){ offset, picture->width * 4, 4 };
    layout.to_rgb[c][c] = 1;
  }
  ocl_surface_init (surface, &layout, &data, (const guint[]){ 0, 0, 0 });
}

gboolean
ocl_surface_has_format_of (const OclSurface *surface, const OclSurface *other)
{
  gboolean same = surface->n_planes == other->n_planes && surface->is_wide == other->is_wide &&
      memcmp (surface->from_rgb, other->from_rgb, sizeof other->from_rgb) == 0;

  for (gint p = 0; same && p < surface->n_planes; p++) {
    const OclSurfacePlane *plane = &surface->planes[p];
    same = plane->shift_y == other->planes[p].shift_y &&
        memcmp (plane->samples, other->planes[p].samples, sizeof plane->samples) == 0;
  }
  return same;
}

/* @row and @sample count from the plane's start. */
static guint8 *
get_address (const OclSurface *surface, const OclSurfacePlane *plane, gint row, gint sample)
{
  return plane->data + (gsize) row * plane->stride + ((gsize) sample << surface->is_wide);
}

/* Turns a picture that is stretched over a box into rows of inks for one plane. */
typedef struct
{
  const OclSurface *surface;
  const OclSurfacePlane *plane;
  const OclPicture *picture;
  OclBox box; /* from the plane's corner */
  gint first_sample, count; /* what the box covers of each row */
  gint first_row, end_row;

  guint32 *taps; /* into converted; the one allocation, which the other arrays follow */
  guint8 *weights;
  OclInk
      *converted; /* a picture row: each channel with a spare ink after it, then two clear ones */
  OclInk *stretched[2]; /* picture rows at the plane's width, by their number's parity */
  gint held[2];
  OclInk *mixed;
} Stretcher;

/* The picture's pixel at or before the centre of @width pixels from @position on, and the weight
 * of the next one. */
static gint
locate (gint position, gint width, gint box_size, gint picture_size, gint *weight)
{
  gfloat centre =
      ((gfloat) position + (gfloat) width / 2) * (gfloat) picture_size / (gfloat) box_size;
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
    const OclPicture *picture, OclBox box)
{
  gint left = surface->left + MAX (box.x, 0), top = surface->top + MAX (box.y, 0);
  gint right = surface->left + MIN (box.x + box.width, surface->width);
  gint bottom = surface->top + MIN (box.y + box.height, surface->height);

  if (left >= right || top >= bottom)
    return FALSE;

  gint first_group = left / plane->group_width;
  gsize count = (gsize) ((right - 1) / plane->group_width + 1 - first_group) * plane->group_size;
  gsize converted = 4 * ((gsize) picture->width + 1) + 2;

  *self = (Stretcher){ surface, plane, picture,
    .box = { surface->left + box.x, surface->top + box.y, box.width, box.height },
    .first_sample = first_group * plane->group_size, .count = (gint) count,
    .first_row = top >> plane->shift_y, .end_row = ((bottom - 1) >> plane->shift_y) + 1,
    .held = { -1, -1 },
    .taps = g_try_malloc0 (
        count * (sizeof (guint32) + 1) + (converted + 3 * count) * sizeof (OclInk)) };
  if (self->taps == NULL)
    return FALSE;

  self->stretched[0] = (OclInk *) (self->taps + count);
  self->stretched[1] = self->stretched[0] + count;
  self->mixed = self->stretched[1] + count;
  self->converted = self->mixed + count;
  self->weights = (guint8 *) (self->converted + converted);
  stretcher_set_taps (self, left, right);
  return TRUE;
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

void
ocl_surface_draw (const OclSurface *surface, const OclPicture *picture, OclBox box)
{
  for (gint p = 0; picture != NULL && p < surface->n_planes; p++) {
    const OclSurfacePlane *plane = &surface->planes[p];
    Stretcher stretcher;

    if (!stretcher_init (&stretcher, surface, plane, picture, box))
      return;
    for (gint row = stretcher.first_row; row < stretcher.end_row; row++)
      ocl_row_blend (get_address (surface, plane, row, stretcher.first_sample), 0, surface->is_wide,
          stretcher_get_row (&stretcher, row), stretcher.count, 1);
    g_free (stretcher.taps);
  }
}

/* A line, from the plane's corner. */
typedef struct
{
  OclPoint from, along;
  gfloat inverse_square; /* of its length */
  gfloat radius;
  OclInk inks[4]; /* per channel */
} Stroke;

static OclInk
stroke_get_ink (const Stroke *stroke, gint channel, gfloat x, gfloat y)
{
  OclPoint to = { x - stroke->from.x, y - stroke->from.y };
  gfloat part = (to.x * stroke->along.x + to.y * stroke->along.y) * stroke->inverse_square;

  part = CLAMP (part, 0, 1);
  to = (OclPoint){ to.x - part * stroke->along.x, to.y - part * stroke->along.y };

  OclInk ink = stroke->inks[channel];
  OclColor faded = ocl_color_fade ((ink & 255U) | (ink & 0xff00U) << 8,
      stroke->radius + 0.5f - sqrtf (to.x * to.x + to.y * to.y));
  return (OclInk) (faded | faded >> 8);
}

static void
stroke_row (const OclSurface *surface, const OclSurfacePlane *plane, const Stroke *stroke, gint row)
{
  const gfloat y = ((gfloat) row + 0.5f) * (gfloat) (1 << plane->shift_y);
  const gfloat reach = stroke->radius + 0.5f;
  gfloat parts[2] = { 0, 1 };
  OclInk inks[64];

  for (gint i = 0; i < 2 && fabsf (stroke->along.y) > 1e-3f; i++) {
    gfloat part = (y + (i == 0 ? -reach : reach) - stroke->from.y) / stroke->along.y;
    parts[i] = CLAMP (part, 0, 1);
  }

  const gfloat first = stroke->from.x + parts[0] * stroke->along.x;
  const gfloat second = stroke->from.x + parts[1] * stroke->along.x;
  const gint left = MAX ((gint) (MIN (first, second) - reach), surface->left);
  const gint right = MIN ((gint) (MAX (first, second) + reach) + 1, surface->left + surface->width);

  for (gint group = left / plane->group_width; group * plane->group_width < right;) {
    guint8 *samples = get_address (surface, plane, row, group * plane->group_size);
    gint count = 0, used = 0;

    for (; group * plane->group_width < right && count + 4 <= (gint) G_N_ELEMENTS (inks); group++) {
      for (const OclSurfaceSample *s = plane->samples; s < plane->samples + plane->group_size;
           s++) {
        gint x = group * plane->group_width + s->x;
        gboolean inside = x + s->width > left && x < right;
        inks[count++] =
            inside ? stroke_get_ink (stroke, s->channel, (gfloat) x + (gfloat) s->width / 2, y) : 0;
        used = inside ? count : used;
      }
    }
    ocl_row_blend (samples, 0, surface->is_wide, inks, used, 1);
  }
}

void
ocl_surface_stroke (
    const OclSurface *surface, OclPoint from, OclPoint to, gfloat radius, OclColor color)
{
  /* Far beyond any frame, and still exact as a float; NaN fails too. */
  if (!(fabsf (from.x) + fabsf (from.y) + fabsf (to.x) + fabsf (to.y) < 1e6f))
    return;

  Stroke stroke = {
    .from = { from.x + (gfloat) surface->left, from.y + (gfloat) surface->top },
    .along = { to.x - from.x, to.y - from.y },
    .radius = radius,
  };
  stroke.inverse_square =
      1 / (stroke.along.x * stroke.along.x + stroke.along.y * stroke.along.y + 1e-6f);
  for (gint channel = 0; channel < 4; channel++)
    ocl_row_convert (&stroke.inks[channel], &color, surface->from_rgb[channel], 1);

  gint top = surface->top + MAX ((gint) (MIN (from.y, to.y) - radius - 0.5f), 0);
  gint bottom = surface->top + MIN ((gint) (MAX (from.y, to.y) + radius + 1.5f), surface->height);
  for (gint p = 0; top < bottom && p < surface->n_planes; p++) {
    const OclSurfacePlane *plane = &surface->planes[p];
    for (gint row = top >> plane->shift_y; row <= (bottom - 1) >> plane->shift_y; row++)
      stroke_row (surface, plane, &stroke, row);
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
  const OclBox box = { 0, 0, stamp->picture->width, stamp->picture->height };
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
  const OclBox box = { left - surface->left, top - surface->top, width, height };

  if (box.x < 0 || box.y < 0 || box.x + width + 2 * STAMP_VECTOR > surface->width ||
      box.y + height > surface->height) {
    ocl_surface_draw (surface, stamp->picture, box);
    return;
  }

  if (!ocl_surface_has_format_of (&stamp->format, surface))
    stamp_convert (stamp, surface);
  for (gint p = 0; p < surface->n_planes && stamp->inks[p] != NULL; p++) {
    const OclSurfacePlane *plane = &surface->planes[p];
    ocl_row_blend (get_address (surface, plane, top >> plane->shift_y,
                       left / plane->group_width * plane->group_size),
        plane->stride, surface->is_wide, stamp->inks[p], stamp->counts[p],
        height >> plane->shift_y);
  }
}
