/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/wheel.h"

#include <math.h>

/* The steps from each corner of the RGB cube to the next; more where the eye tells more apart. */
static const struct
{
  gfloat steps;
  gfloat rgb[3];
} corners[] = {
  { 15, { 1, 0, 0 } },
  { 6, { 1, 1, 0 } },
  { 4, { 0, 1, 0 } },
  { 11, { 0, 1, 1 } },
  { 13, { 0, 0, 1 } },
  { 6, { 1, 0, 1 } },
};

/* The standard wheel spreads its 55 colours over 54 intervals. */
#define LAST_STEP 54

OclColor
ocl_wheel_get_color (gfloat x, gfloat y)
{
  gfloat turn = atan2f (y, x) / (2 * (gfloat) G_PI);
  gfloat step = (turn < 0 ? turn + 1 : turn) * LAST_STEP;
  gfloat saturation = MIN (hypotf (x, y), 1);
  OclColor color = 0xff;
  guint corner = 0;

  for (; corner + 1 < G_N_ELEMENTS (corners) && step >= corners[corner].steps; corner++)
    step -= corners[corner].steps;

  const gfloat *from = corners[corner].rgb,
               *to = corners[(corner + 1) % G_N_ELEMENTS (corners)].rgb;
  for (gint c = 0; c < 3; c++) {
    gfloat pure = from[c] + (to[c] - from[c]) * step / corners[corner].steps;
    color = color << 8 | (guint) lroundf (255 * (1 - saturation * (1 - pure)));
  }
  return color;
}
