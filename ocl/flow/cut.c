/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/flow/cut.h"

#include <math.h>

/* The matched share of the detail at which the cut score is one half. Unrelated pictures reach at
 * most half of this, and a blurred fight at close range over twice as much. */
#define EVEN_SHARE 0.05f
/* In a frame of very few cells, more of them find each other by chance. */
#define TINY_CELLS 400
#define TINY_EVEN_SHARE 0.09f
/* Cells that differ by less than this in luma show only noise. */
#define NOISE_CONTRAST 4.0f
/* Detail in less than this share of the cells, or in fewer than this many, proves no cut. */
#define LEAST_SHARE 0.08f
#define LEAST_CELLS 24.0f
/* No motion leaves a picture with this many times fewer edges. */
#define EDGE_RATIO 4.0f

/* Soft counts of one picture's cells. */
typedef struct
{
  gfloat edges;
  gfloat details; /* corners and texture, which can be matched; straight edges and ramps cannot */
  gfloat matched; /* of the details */
} Census;

static gfloat
above_noise (gfloat contrast)
{
  return CLAMP (contrast / NOISE_CONTRAST - 1, 0, 1);
}

static Census
take_census (const gfloat *samples, OclPlane cells, gsize direction)
{
  gsize pitch = cells.pitch, stride = OCL_SAMPLE_CHANNELS * pitch;
  Census census = { 0 };

  for (gint y = 1; y < cells.height; y++) {
    const gfloat *row = samples + OCL_PLANE_MARGIN + (direction * cells.height + y) * stride;
    const gfloat *luma = row + OCL_SAMPLE_LUMA * pitch, *above = luma - stride;

    for (gint x = 1; x < cells.width; x++) {
      gfloat across = luma[x] - luma[x - 1];
      gfloat detail = above_noise (fabsf (across - (above[x] - above[x - 1])));

      census.edges += above_noise (fabsf (across) + fabsf (luma[x] - above[x]));
      census.details += detail;
      census.matched += detail * row[OCL_SAMPLE_WEIGHT * pitch + x];
    }
  }
  return census;
}

gfloat
ocl_cut_get_score (const gfloat *samples, OclPlane cells)
{
  Census a = take_census (samples, cells, 0), b = take_census (samples, cells, 1);
  gfloat least = MAX (LEAST_SHARE * (gfloat) (cells.width * cells.height), LEAST_CELLS);
  gfloat most_edges = MAX (a.edges, b.edges);

  if (MAX (a.details, b.details) < least &&
      (most_edges < least || most_edges < EDGE_RATIO * MIN (a.edges, b.edges)))
    return 0;

  /* A flash wipes out detail in one picture, but what is left of it matches in the other. */
  gfloat share = MAX (a.matched / (a.details + 1), b.matched / (b.details + 1));
  gfloat even = cells.width * cells.height < TINY_CELLS ? TINY_EVEN_SHARE : EVEN_SHARE;
  return even / (even + share);
}
