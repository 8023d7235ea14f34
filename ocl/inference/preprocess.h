/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settles how pixels become a net's input. */
#pragma once

#include "ocl/inference/weights.h"

/* Whether @net takes colour, and nothing says what it was trained on. */
gboolean ocl_preprocessing_is_unknown (const OclSettings *settings, const OclSharedNet *net);

/* Fills in channel_order, scale, and mean or mean_file, where the user left them open: from the
 * preset, else from the model's file. Either wins over what a decoder has put there. Mean and scale
 * stay open if nothing says. */
gboolean ocl_preprocessing_complete (
    OclSettings *settings, const OclSharedNet *net, GError **error);

/* The value for channel @index, or @fallback if none is given. */
static inline gfloat
ocl_channel_values_get (const OclChannelValues *values, guint index, gfloat fallback)
{
  return values->count == 0 ? fallback : values->values[values->count == 3 ? index : 0];
}
