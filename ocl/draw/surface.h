/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame in host memory, in any of the engine's formats, and blending onto it.
 *
 * A row of a plane is a repeating group of samples, such as Y U Y V or B G R x. Pictures are turned
 * into that order first, so one loop blends every format. */
#pragma once

#include "ocl/draw/picture.h"
#include "ocl/base/workers.h"
#include "ocl/image/sample.h"

/* The channel of a sample that is alpha or padding. The others are the layout's components. */
#define OCL_SURFACE_ALPHA 3

typedef struct
{
  gint channel;
  gint x, width; /* the pixels of its group that it stands for */
} OclSurfaceSample;

typedef struct
{
  guint8 *data;
  gint stride;
  gint shift_y;
  gint group_width; /* in pixels */
  gint group_size; /* in samples */
  OclSurfaceSample samples[4];
} OclSurfacePlane;

typedef struct
{
  gint left, top, width, height; /* the visible part, from whose corner all positions count */
  OclSampleFormat sample;
  gint n_planes;
  OclSurfacePlane planes[3];
  gint from_rgb[4][4]; /* per channel, as ocl_row_convert() takes them */
  OclWorkers *workers; /* may be set, to share large jobs out */
} OclSurface;

/* Component c lies in @planes[@plane_of[c]], and its offset in @layout counts from there. */
void ocl_surface_init (OclSurface *surface, const OclFrameLayout *layout, guint8 *const *planes,
    const guint *plane_of);

/* The pixels of @picture, which stay premultiplied under blending. */
void ocl_surface_init_for_picture (OclSurface *surface, OclPicture *picture);

/* Whether the two hold their samples in the same order and colour space. */
gboolean ocl_surface_has_format_of (const OclSurface *surface, const OclSurface *other);

/* Runs @func over @count items, on the surface's workers if it has any and @pixels are many. */
void ocl_surface_share_out (
    const OclSurface *surface, OclWorkFunc func, gconstpointer data, guint count, gint64 pixels);

/* @row and @sample count from the plane's start. */
static inline guint8 *
ocl_surface_get_address (
    const OclSurface *surface, const OclSurfacePlane *plane, gint row, gint sample)
{
  return plane->data + (gsize) row * plane->stride +
      (gsize) sample * ocl_sample_get_size (surface->sample);
}

/* Everything that draws clips to the visible part. This stretches @picture over @box. */
void ocl_surface_draw (const OclSurface *surface, const OclPicture *picture, OclRect box);

/* A line with round ends, @radius pixels to each side. */
void ocl_surface_stroke (
    const OclSurface *surface, OclPoint from, OclPoint to, gfloat radius, OclColor color);

/* A small picture that is drawn many times, and keeps itself converted. */
typedef struct _OclStamp OclStamp;

/* Takes @picture, which may be NULL and otherwise has an even width and height. */
OclStamp *ocl_stamp_new (OclPicture *picture);
void ocl_stamp_free (OclStamp *stamp);

/* Draws @stamp around a point, to within a pixel. */
void ocl_surface_stamp (const OclSurface *surface, OclStamp *stamp, gint x, gint y);
