/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/hints/hints.h"

#include <math.h>

/* Far beyond any real normalisation, and far within a float. */
#define MAX_FACTOR 1e9

void
ocl_hints_clear (OclHints *hints)
{
  g_strfreev (hints->labels);
  *hints = (OclHints){ 0 };
}

gboolean
ocl_hints_set_channel (OclHints *hints, guint channel, gdouble gain, gdouble offset)
{
  if (!(fabs (gain) > 1 / MAX_FACTOR && fabs (gain) < MAX_FACTOR && fabs (offset) < MAX_FACTOR))
    return FALSE;
  hints->has_normalisation = TRUE;
  hints->mean[channel] = offset != 0 ? (gfloat) (-offset / gain) : 0;
  hints->scale[channel] = (gfloat) gain;
  return TRUE;
}

void
ocl_hints_set_size (OclHints *hints, gdouble width, gdouble height)
{
  if (width >= 1 && width <= OCL_MAX_HINTED_SIZE && height >= 1 && height <= OCL_MAX_HINTED_SIZE) {
    hints->width = (gint) width;
    hints->height = (gint) height;
  }
}

void
ocl_hints_set_crop_fraction (OclHints *hints, gdouble fraction)
{
  if (fraction >= OCL_MIN_CROP_FRACTION && fraction <= 1)
    hints->crop_fraction = (gfloat) fraction;
}
