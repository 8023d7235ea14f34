/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/appearance.h"

#include "ocl/track/object-tuning.h"

#include <math.h>

#define BANDS OCL_APPEARANCE_BANDS
#define BINS OCL_APPEARANCE_BINS

/* Rows of samples in each band; there are three times as many columns. */
#define MAX_ROWS 6

/* A value is shared between the two nearest bins, so that a small change of it changes little. */
static void
count_value (gfloat *bins, gfloat share_of_range, gfloat weight)
{
  const gfloat position = CLAMP (share_of_range, 0, 0.999f) * (BINS - 1);
  const gint bin = (gint) position;
  const gfloat upper = weight * (position - (gfloat) bin);

  bins[bin] += weight - upper;
  bins[bin + 1] += upper;
}

void
ocl_appearance_describe (OclAppearance *self, const OclPicture *picture, OclBounds box,
    const OclOccluders *occluders, guint n_boxes)
{
  const gint affordable = (gint) sqrtf (SAMPLES_PER_FRAME / (3.0f * BANDS * MAX (n_boxes, 1)));
  const gint rows = CLAMP (affordable, 1, MAX_ROWS), columns = 3 * rows;
  const gfloat row_pitch = APPEARANCE_HEIGHT / (gfloat) (BANDS * rows);
  const gfloat column_pitch = APPEARANCE_WIDTH / (gfloat) columns;
  const OclPoint centre = ocl_bounds_get_centre (box);

  *self = (OclAppearance){ 0 };
  for (gint band = 0; band < BANDS; band++) {
    gfloat *bins = self->bins[band], total = 0, full = 0;

    for (gint row = band * rows; row < (band + 1) * rows; row++) {
      for (gint column = 0; column < columns; column++) {
        const gfloat x = ((gfloat) column + 0.5f) * column_pitch - APPEARANCE_WIDTH / 2;
        const gfloat y = ((gfloat) row + 0.5f) * row_pitch - APPEARANCE_HEIGHT / 2;
        const OclPoint point = { centre.x + x * (box.right - box.left),
          centre.y + y * (box.bottom - box.top) };
        const gfloat weight = 1 - 4 * x * x / (APPEARANCE_WIDTH * APPEARANCE_WIDTH);
        guint8 yuv[3];

        full += weight;
        if (point.x < 0 || point.y < 0 || point.x >= (gfloat) picture->width ||
            point.y >= (gfloat) picture->height || ocl_occluders_cover (occluders, point))
          continue;
        ocl_picture_read (picture, (gint) point.x, (gint) point.y, yuv);
        total += weight;
        count_value (bins, (gfloat) yuv[0] * (1 / 255.0f), weight);
        count_value (bins + BINS, 0.5f + (gfloat) (yuv[1] - 128) * (1 / CHROMA_RANGE), weight);
        count_value (bins + 2 * BINS, 0.5f + (gfloat) (yuv[2] - 128) * (1 / CHROMA_RANGE), weight);
      }
    }

    const gfloat scale = total > 0 ? 1 / total : 0;

    for (gint bin = 0; bin < 3 * BINS; bin++)
      bins[bin] *= scale;
    self->seen[band] = total / full;
  }
}

gfloat
ocl_appearance_compare (const OclAppearance *first, const OclAppearance *second, gfloat *certainty)
{
  gfloat sum = 0, total = 0;

  for (gint band = 0; band < BANDS; band++) {
    const gfloat weight = MIN (first->seen[band], second->seen[band]);
    gfloat differences[BINS] = { 0 };

    /* Separate sums let the compiler use vectors. */
    for (gint start = 0; start < 3 * BINS; start += BINS) {
      for (gint bin = 0; bin < BINS; bin++)
        differences[bin] +=
            fabsf (first->bins[band][start + bin] - second->bins[band][start + bin]);
    }
    for (gint bin = 0; bin < BINS; bin++)
      sum += weight * differences[bin];
    total += weight;
  }
  *certainty = total / BANDS;
  return total > 0 ? sum / (2 * 3 * total) : 0;
}

void
ocl_appearance_learn (
    OclAppearance *restrict self, const OclAppearance *restrict latest, gfloat rate)
{
  for (gint band = 0; band < BANDS; band++) {
    const gfloat old = (1 - rate) * self->seen[band], new = rate * latest->seen[band];

    if (new <= 0)
      continue;

    const gfloat share = new / (old + new);

    for (gint bin = 0; bin < 3 * BINS; bin++)
      self->bins[band][bin] += share * (latest->bins[band][bin] - self->bins[band][bin]);
    self->seen[band] = MAX (self->seen[band], latest->seen[band]);
  }
}
