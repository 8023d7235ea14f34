/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a frame's stored pixels are meant to be seen: which way up, and in what shape. */
#pragma once

#include <glib.h>

/* What makes a frame upright: first the mirrorings, then the transposition. */
typedef enum
{
  OCL_ORIENTATION_UPRIGHT = 0,
  OCL_ORIENTATION_MIRROR_X = 1 << 0, /* left and right change places */
  OCL_ORIENTATION_MIRROR_Y = 1 << 1,
  OCL_ORIENTATION_TRANSPOSE = 1 << 2,
} OclOrientation;

#define OCL_N_ORIENTATIONS 8

/* All zero for an upright frame of square pixels. */
typedef struct
{
  OclOrientation orientation;
  gint pixel_width, pixel_height; /* the aspect ratio of a stored pixel */
} OclView;
