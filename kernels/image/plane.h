/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planes: the arrays that pyramids and flow work on. Shared by C and OpenCL C.
 *
 * A plane may have several channels, whose rows alternate. Element x of channel c in row y is at
 *
 *   OCL_PLANE_MARGIN + (y * channels + c) * pitch + x
 *
 * The pitch leaves room for a whole vector at the end of a row and for an apron on both sides of
 * it, where some kernels repeat the row's first and last elements. Rows have no apron above or
 * below: readers clamp y. */
#ifndef OCL_KERNELS_IMAGE_PLANE_H
#define OCL_KERNELS_IMAGE_PLANE_H

#define OCL_PLANE_ALIGNMENT 16 /* elements in the widest vector */
#define OCL_PLANE_APRON 8
#define OCL_PLANE_MARGIN 64 /* readable elements before the first row and after the last */

/* Luma is a ushort, this many times its value in 0...255. */
#define OCL_LUMA_ONE 256

/* A feature is a ushort that holds a pixel's gradient as two bytes, x then y, around this value. */
#define OCL_FEATURE_ZERO 128
/* Gradients well above this many levels per pixel count by their direction alone, which makes
 * matching blind to exposure; those below it, which are mostly noise, count for little. */
#define OCL_FEATURE_KNEE 2.5f

typedef struct
{
  int width, height, pitch;
} OclPlane;

/* The features of a picture lie in a plane that is larger by @border flat ones on every side. */
typedef struct
{
  OclPlane plane;
  int border; /* a multiple of OCL_PLANE_ALIGNMENT */
} OclFeaturePlane;

/* The sizes of a pyramid's level. A plane that it lacks is empty. */
typedef struct
{
  OclPlane plane;
  OclFeaturePlane features;
} OclLevelShape;

/* A GPU makes several levels from one in a launch. From the frame those are two, in tiles of this
 * side; from a level they are three, in tiles of half that side. */
#define OCL_PYRAMID_GPU_TILE 64

#endif
