/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames for checks, painted by a function. */
#pragma once

#include "ocl/image/frame.h"

/* Component @c of pixel (@x, @y), in 0...255. */
typedef gdouble (*OclPaintFunc) (gdouble x, gdouble y, guint c, gconstpointer data);

typedef enum
{
  OCL_PICTURE_RGBX,
  OCL_PICTURE_NV12, /* with a matrix that takes Y, U and V as R, G and B */
} OclPictureFormat;

/* Fills in @frame, and returns its buffer for the caller to release. */
OclBuffer *ocl_check_paint (OclStream *stream, OclFrame *frame, OclPictureFormat format, gint width,
    gint height, OclPaintFunc paint, gconstpointer data, GError **error);
