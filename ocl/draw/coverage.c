/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/coverage.h"

/* One pixel is sampled in each square of this side. The smallest text is 16 pixels high. */
#define STEP 4

struct _OclCoverage
{
  gint columns, rows;
  guint8 *counts; /* of the boxes over each sample; NULL before the first, or without memory */
};

/* The first sample at or after @position. */
static gint
to_sample (gint64 position, gint limit)
{
  return (gint) CLAMP ((position + STEP - 1) / STEP, 0, limit);
}

static OclRect
get_samples (const OclCoverage *coverage, OclRect box)
{
  const gint left = to_sample (box.x, coverage->columns), top = to_sample (box.y, coverage->rows);

  return (OclRect){ left, top, to_sample ((gint64) box.x + box.width, coverage->columns) - left,
    to_sample ((gint64) box.y + box.height, coverage->rows) - top };
}

OclCoverage *
ocl_coverage_new (gint width, gint height)
{
  OclCoverage *coverage = g_new0 (OclCoverage, 1);

  coverage->columns = to_sample (width, G_MAXINT);
  coverage->rows = to_sample (height, G_MAXINT);
  return coverage;
}

void
ocl_coverage_free (OclCoverage *coverage)
{
  g_free (coverage->counts);
  g_free (coverage);
}

void
ocl_coverage_add (OclCoverage *coverage, OclRect box)
{
  const OclRect samples = get_samples (coverage, box);

  if (coverage->counts == NULL && samples.width > 0)
    coverage->counts = g_try_malloc0_n (coverage->rows, coverage->columns);

  for (gint y = samples.y; coverage->counts != NULL && y < samples.y + samples.height; y++) {
    guint8 *row = coverage->counts + (gsize) y * coverage->columns + samples.x;

    for (gint x = 0; x < samples.width; x++)
      row[x] += row[x] < G_MAXUINT8;
  }
}

gint64
ocl_coverage_measure (const OclCoverage *coverage, OclRect box)
{
  const OclRect samples = get_samples (coverage, box);
  gint64 sum = 0;

  for (gint y = samples.y; coverage->counts != NULL && y < samples.y + samples.height; y++) {
    const guint8 *row = coverage->counts + (gsize) y * coverage->columns + samples.x;

    for (gint x = 0; x < samples.width; x++)
      sum += row[x];
  }
  return sum * STEP * STEP;
}
