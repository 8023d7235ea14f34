/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/image/range.h"

#include <string.h>

#define FULL_SCALE 65535

/* A frame is probed on a grid of at most this side, which leaves 40 probes in each tail. */
#define GRID 64
#define MAX_PROBES (GRID * GRID)

/* One in this many probes is ignored at each end of the scale. */
#define TAIL 100

/* What covers less than a tenth of the frame may widen the range by only this many times the span
 * of the rest, so that a stove does not flatten the room. */
#define MAX_REACH 2

/* Nothing, however large, takes the range further from the most uniform half of the frame than
 * this many times that half's span. It is enough for the ground under a clear sky, 70 K colder. */
#define MAX_HALF_REACH 10

/* One count of the sensor never becomes more than one grey level. */
#define MIN_SPAN 256

/* The lower quartile of a probe's roughness is 0.64 deviations of the noise, and is hardly raised
 * by texture. This many times that leaves noise of 1.5 levels, like an ordinary camera's. */
#define SPAN_PER_ROUGHNESS 256

/* What passes within this many frames does not move the range at all. */
#define PATIENCE 10

/* An end of the range moves by one part in this many of the span for each frame. Moving outwards
 * uncovers what was clipped, which must be too slow to look like motion. */
#define WIDENING 64
#define NARROWING 32

/* While the scene has under a quarter of the range it is faint, and may gain contrast faster: both
 * ends go this part of the way with each frame, which keeps its brightness. */
#define FAINT_NARROWING 8

typedef struct
{
  guint16 values[MAX_PROBES], roughness[MAX_PROBES]; /* sorted */
  gint n_values, n_roughness;
} Probes;

/* A radix sort, a byte at a time. */
static void
sort (guint16 *values, gint count)
{
  guint16 spare[MAX_PROBES];

  for (guint shift = 0; shift < 16; shift += 8) {
    const guint16 *from = shift == 0 ? values : spare;
    guint16 *to = shift == 0 ? spare : values;
    guint starts[257] = { 0 };

    for (gint i = 0; i < count; i++)
      starts[(from[i] >> shift & 255) + 1]++;
    for (guint digit = 1; digit < 256; digit++)
      starts[digit] += starts[digit - 1];
    for (gint i = 0; i < count; i++)
      to[starts[from[i] >> shift & 255]++] = from[i];
  }
}

static inline gint
read_pixel (const guint8 *data, const OclFrameLayout *layout, gint x, gint y)
{
  const OclComponentLayout *grey = &layout->component[0];
  gsize column = layout->left + MIN (x, layout->width - 1);
  gsize row = layout->top + MIN (y, layout->height - 1);

  return (gint) ocl_sample_load (
      data + grey->offset + row * grey->stride + column * grey->step, layout->sample);
}

/* A probe looks at 3x3 pixels. Its value is the median of their diagonal, which no single faulty
 * pixel, row or column can spoil. Its roughness is a difference of the corners that cancels any
 * slope, and is left out where they are all equal, as in a border. */
static void
probe_frame (Probes *probes, const guint8 *data, const OclFrameLayout *layout)
{
  const gint width = MAX (layout->width - 2, 1), height = MAX (layout->height - 2, 1);
  const gint columns = MIN (width, GRID), rows = MIN (height, GRID);

  probes->n_values = probes->n_roughness = 0;
  for (gint row = 0; row < rows; row++) {
    const gint y = (gint) ((gint64) height * (2 * row + 1) / rows / 2);

    for (gint column = 0; column < columns; column++) {
      const gint x = (gint) ((gint64) width * (2 * column + 1) / columns / 2);
      const gint first = read_pixel (data, layout, x, y);
      const gint last = read_pixel (data, layout, x + 2, y + 2);
      const gint right = read_pixel (data, layout, x + 2, y);
      const gint below = read_pixel (data, layout, x, y + 2);
      const gint centre = read_pixel (data, layout, x + 1, y + 1);

      probes->values[probes->n_values++] =
          (guint16) CLAMP (centre, MIN (first, last), MAX (first, last));
      if (first != last || first != right || first != below)
        probes->roughness[probes->n_roughness++] =
            (guint16) MIN (ABS (first + last - right - below), FULL_SCALE);
    }
  }
  sort (probes->values, probes->n_values);
  sort (probes->roughness, probes->n_roughness);
}

/* In 256ths of a count. Each whole value stands for the interval that was rounded to it, or else
 * the estimate for a quiet sensor would jump by half from frame to frame. */
static gint
get_roughness (const Probes *probes)
{
  const guint16 *sorted = probes->roughness;
  const gint quartile = probes->n_roughness / 4;
  gint first = quartile, end = quartile + 1;

  /* A few edges in a picture that is otherwise flat are not noise. */
  if (probes->n_roughness <= probes->n_values / 4)
    return 0;
  while (first > 0 && sorted[first - 1] == sorted[quartile])
    first--;
  while (end < probes->n_roughness && sorted[end] == sorted[quartile])
    end++;
  return MAX (256 * sorted[quartile] - 128 + 256 * (quartile - first) / (end - first), 0);
}

static gint
get_span (OclGreyRange range)
{
  return range.white - range.black;
}

/* The range of @span around @centre, moved as far as needed to lie on the scale. */
static OclGreyRange
place_range (gint centre, gint span)
{
  span = CLAMP (span, MIN_SPAN, FULL_SCALE);

  gint black = CLAMP (centre - span / 2, 0, FULL_SCALE - span);
  return (OclGreyRange){ black, black + span };
}

/* The narrowest range that holds half of the probes. */
static OclGreyRange
find_densest_half (const Probes *probes)
{
  const gint half = probes->n_values / 2;
  OclGreyRange best = { 0, FULL_SCALE };

  for (gint i = 0; i + half < probes->n_values; i++) {
    if (probes->values[i + half] - probes->values[i] < get_span (best))
      best = (OclGreyRange){ probes->values[i], probes->values[i + half] };
  }
  return best;
}

/* The range that suits this frame alone. It has a margin of a tenth at each end. */
static OclGreyRange
choose_range (const Probes *probes, const gint quantiles[3])
{
  const gint tail = probes->n_values / TAIL;
  const gint least = (gint) CLAMP (
      (gint64) get_roughness (probes) * SPAN_PER_ROUGHNESS / 256, MIN_SPAN, FULL_SCALE);
  const gint reach = MAX_REACH * MAX (quantiles[2] - quantiles[0], least);
  const OclGreyRange half = find_densest_half (probes);
  gint low = MAX (probes->values[tail], quantiles[0] - reach);
  gint high = MIN (probes->values[probes->n_values - 1 - tail], quantiles[2] + reach);

  /* A half that is all one value is a border or a backdrop, and says nothing about the scene. */
  if (get_span (half) > 0) {
    low = MAX (low, half.black - MAX_HALF_REACH * MAX (get_span (half), least));
    high = MIN (high, half.white + MAX_HALF_REACH * MAX (get_span (half), least));
  }
  return place_range ((low + high) / 2, MAX ((high - low) * 5 / 4, least));
}

/* How far the whole scene has jumped since the last frame, as when a camera recalibrates, or 0. An
 * object that enters moves the quantiles by different amounts. */
static gint
find_jump (const OclRangeFollower *follower, const gint quantiles[3])
{
  const gint jump = quantiles[1] - follower->quantiles[1];

  for (guint i = 0; i < 3; i++) {
    if (ABS (quantiles[i] - follower->quantiles[i] - jump) > ABS (jump) / 8)
      return 0;
  }
  return ABS (jump) > get_span (follower->range) / WIDENING ? jump : 0;
}

/* Whether three quarters of the picture would be plain black or white. */
static gboolean
loses_scene (OclGreyRange range, const Probes *probes)
{
  gint inside = 0;

  for (gint i = 0; i < probes->n_values; i++)
    inside += probes->values[i] >= range.black && probes->values[i] <= range.white;
  return 4 * inside < probes->n_values;
}

/* Whether @range clips more than the margins of @wanted, or wastes a third of its span. */
static gboolean
is_misfit (OclGreyRange range, OclGreyRange wanted)
{
  const gint margin = get_span (wanted) / 10;

  return range.black > wanted.black + margin || range.white < wanted.white - margin ||
      2 * get_span (range) > 3 * get_span (wanted);
}

static OclGreyRange
approach (OclGreyRange range, OclGreyRange wanted)
{
  const gint outwards = get_span (range) / WIDENING, inwards = get_span (range) / NARROWING;

  if (get_span (range) > 4 * get_span (wanted))
    return (OclGreyRange){ range.black + (wanted.black - range.black) / FAINT_NARROWING,
      range.white + (wanted.white - range.white) / FAINT_NARROWING };

  const gint black = CLAMP (wanted.black, range.black - outwards, range.black + inwards);
  const gint white = CLAMP (wanted.white, range.white - inwards, range.white + outwards);

  /* A range that travels must not shrink on the way. */
  const gint span = MAX (white - black, MIN (get_span (range), get_span (wanted)));
  return place_range ((black < range.black ? black : white - span) + span / 2, span);
}

void
ocl_range_follower_update (
    OclRangeFollower *follower, const guint8 *data, const OclFrameLayout *layout)
{
  Probes probes;

  probe_frame (&probes, data, layout);

  const gint count = probes.n_values;
  const gint quantiles[3] = { probes.values[count / 10], probes.values[count / 2],
    probes.values[count - 1 - count / 10] };
  const OclGreyRange wanted = choose_range (&probes, quantiles);
  const gint span = get_span (follower->range);
  OclGreyRange range =
      place_range (follower->range.black + span / 2 + find_jump (follower, quantiles), span);

  if (span == 0 || loses_scene (range, &probes)) {
    range = wanted;
    follower->misfits = 0;
  } else if (follower->misfits < PATIENCE) {
    follower->misfits = is_misfit (range, wanted) ? follower->misfits + 1 : 0;
  } else {
    range = approach (range, wanted);
    if (ABS (range.black - wanted.black) + ABS (range.white - wanted.white) <= span / NARROWING)
      follower->misfits = 0;
  }
  follower->range = range;
  memcpy (follower->quantiles, quantiles, sizeof quantiles);
}

void
ocl_grey_range_apply (OclGreyRange range, OclFrameLayout *layout)
{
  const gdouble gain = 255.0 / get_span (range);

  for (guint c = 0; c < 3; c++) {
    OCL_TO_RGB (layout, c)[0] = (gfloat) (gain * 256);
    OCL_TO_RGB (layout, c)[3] = (gfloat) (gain * -range.black);
  }
}
