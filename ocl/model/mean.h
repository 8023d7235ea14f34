/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean image that is subtracted from a net's input. */
#pragma once

#include <glib.h>

typedef struct
{
  gboolean per_pixel;
  gfloat *values; /* [channels, height, width] of the input if @per_pixel, else [channels] */
} OclMean;

/* Reads a Caffe binaryproto or a NumPy array and fits it to an input of the given size: one of that
 * size applies per pixel, a larger one is cropped at its centre, and a smaller one gives each
 * channel's average. The channels stay in the file's order, which is the net's. */
OclMean *ocl_mean_load (const gchar *path, gint channels, gint height, gint width, GError **error);
void ocl_mean_free (OclMean *mean);

/* The mean image's own channels, height and width. */
gboolean ocl_mean_get_size (const gchar *path, gint size[3], GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclMean, ocl_mean_free)
