/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/appearance.h"

#include "ocl/track/object-tuning.h"

#include <math.h>

#define BANDS OCL_APPEARANCE_BANDS
#define BINS OCL_APPEARANCE_BINS

/* Rows of samples in each band; there are three times as many columns. */
#define MAX_ROWS 6

/* A value is shared between the two nearest bins, so that a small change of it changes little. */
static inline void
count_value (gfloat *bins, gfloat share_of_range, gfloat weight)
{
  const gfloat position = CLAMP (share_of_range, 0, 0.999f) * (BINS - 1);
  const gint bin = (gint) position;
  const gfloat upper = weight * (position - (gfloat) bin);

  bins[bin] += weight - upper;
  bins[bin + 1] += upper;
}

typedef struct
{
  gint x, y;
  gfloat weight;
} Sample;

/* Fills @samples band by band, and @ends with where each band ends. Returns the weight that a band
 * has when all of it is in view. */
static gfloat
place_samples (Sample *samples, gint *ends, gint rows, const OclPicture *picture, OclBounds box,
    const OclOccluders *occluders)
{
  const gint columns = 3 * rows;
  const gfloat row_pitch = 1 / (gfloat) (BANDS * rows), column_pitch = 1 / (gfloat) columns;
  const OclPoint centre = ocl_bounds_get_centre (box);
  const OclPoint sides = { APPEARANCE_WIDTH * (box.right - box.left),
    APPEARANCE_HEIGHT * (box.bottom - box.top) };
  gfloat full = 0;
  gint count = 0;

  for (gint band = 0; band < BANDS; band++) {
    for (gint row = band * rows; row < (band + 1) * rows; row++) {
      for (gint column = 0; column < columns; column++) {
        const gfloat x = ((gfloat) column + 0.5f) * column_pitch - 0.5f;
        const gfloat y = ((gfloat) row + 0.5f) * row_pitch - 0.5f;
        const OclPoint point = { centre.x + x * sides.x, centre.y + y * sides.y };
        const gfloat weight = 1 - 4 * x * x;

        full += weight;
        if (point.x >= 0 && point.y >= 0 && point.x < (gfloat) picture->width &&
            point.y < (gfloat) picture->height && !ocl_occluders_cover (occluders, point)) {
          samples[count++] = (Sample){ (gint) point.x, (gint) point.y, weight };
          ocl_picture_prefetch (picture, (gint) point.x, (gint) point.y);
        }
      }
    }
    ends[band] = count;
  }
  return full / BANDS;
}

void
ocl_appearance_describe (OclAppearance *self, const OclPicture *picture, OclBounds box,
    const OclOccluders *occluders, guint n_boxes)
{
  const gint rows = (gint) sqrtf (SAMPLES_PER_FRAME / (3.0f * BANDS * (gfloat) MAX (n_boxes, 1)));
  Sample samples[BANDS * MAX_ROWS * 3 * MAX_ROWS];
  gint ends[BANDS];
  const gfloat full =
      place_samples (samples, ends, CLAMP (rows, 1, MAX_ROWS), picture, box, occluders);

  *self = (OclAppearance){ 0 };
  for (gint band = 0, start = 0; band < BANDS; start = ends[band++]) {
    gfloat *bins = self->bins[band], total = 0;

    for (gint i = start; i < ends[band]; i++)
      total += samples[i].weight;
    self->seen[band] = total / full;
    for (gint i = start; i < ends[band]; i++) {
      const gfloat weight = samples[i].weight / total;
      guint8 yuv[3];

      ocl_picture_read (picture, samples[i].x, samples[i].y, yuv);
      count_value (bins, (gfloat) yuv[0] * (1 / 255.0f), weight);
      count_value (bins + BINS, 0.5f + (gfloat) (yuv[1] - 128) * (1 / CHROMA_RANGE), weight);
      count_value (
          bins + (gsize) 2 * BINS, 0.5f + (gfloat) (yuv[2] - 128) * (1 / CHROMA_RANGE), weight);
    }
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
