/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame in host memory, for code that reads the colours of a few of its pixels. */
#pragma once

#include <glib.h>

typedef struct
{
  const guint8 *data;
  gint stride, step; /* bytes to the next row and the next sample */
  gint shift_x, shift_y; /* log2 of the subsampling */
} OclPictureComponent;

/* Nothing here is owned. A grey picture is RGB that repeats its one component. */
typedef struct
{
  gint left, top, width, height; /* the visible part */
  gboolean is_yuv;
  OclPictureComponent components[3];

  /* Unless @gain is 0, samples have two bytes and count as (sample - black) * gain. */
  gfloat black, gain;
  gboolean is_big_endian;
} OclPicture;

static inline const guint8 *
ocl_picture_get_sample (const OclPicture *picture, guint component, gint x, gint y)
{
  const OclPictureComponent *plane = &picture->components[component];

  return plane->data + (gssize) ((y + picture->top) >> plane->shift_y) * plane->stride +
      (gssize) ((x + picture->left) >> plane->shift_x) * plane->step;
}

/* Scattered pixels miss the cache. Asking for several before reading them overlaps the waits. */
static inline void
ocl_picture_prefetch (const OclPicture *picture, gint x, gint y)
{
  __builtin_prefetch (ocl_picture_get_sample (picture, 0, x, y));
  __builtin_prefetch (ocl_picture_get_sample (picture, 1, x, y));
}

/* Luma, and the blue and red differences around 128, of a visible pixel. */
static inline void
ocl_picture_read (const OclPicture *picture, gint x, gint y, guint8 yuv[3])
{
  gint values[3];

  for (guint c = 0; c < 3; c++) {
    const guint8 *sample = ocl_picture_get_sample (picture, c, x, y);

    values[c] = sample[0];
    if (picture->gain != 0) {
      const gint word = sample[!picture->is_big_endian] << 8 | sample[!!picture->is_big_endian];
      const gfloat level = ((gfloat) word - picture->black) * picture->gain;

      values[c] = (gint) CLAMP (level, 0, 255);
    }
  }
  if (picture->is_yuv) {
    for (guint c = 0; c < 3; c++)
      yuv[c] = (guint8) values[c];
  } else {
    /* Close to BT.601 */
    yuv[0] = (guint8) ((5 * values[0] + 9 * values[1] + 2 * values[2]) / 16);
    yuv[1] = (guint8) (128 + (values[2] - yuv[0]) / 2);
    yuv[2] = (guint8) (128 + (values[0] - yuv[0]) * 5 / 8);
  }
}
