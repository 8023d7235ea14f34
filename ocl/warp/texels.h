/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video frame as resampling sees it: up to three planes of texels, whatever their colours mean.
 * kernels/warp/texels.h reads and writes them. */
#pragma once

#include "kernels/warp/texel-plane.h"
#include "ocl/image/frame.h"

#define OCL_MAX_TEXEL_PLANES 3

/* What resampling needs to know of a format beyond its OclFrameLayout. */
typedef struct
{
  gboolean is_cosited_x, is_cosited_y; /* chroma lies on its first pixel, not amid its pixels */
  gboolean alpha_is_first; /* an RGB pixel starts with its alpha or its spare byte */
  gboolean is_grey;
} OclTexelFormat;

/* Frames of one size and format differ only in their buffers, offsets, strides and, after a crop at
 * an odd pixel, in the origin and size of their chroma. Plane 0 has the size of the frame. */
typedef struct
{
  OclBuffer *buffer; /* not owned */
  guint n_planes;
  OclTexelPlane planes[OCL_MAX_TEXEL_PLANES];
} OclTexelFrame;

OclTexelFrame ocl_texel_frame_make (const OclFrame *frame, const OclTexelFormat *format);

/* The argument for a launch that reads or writes @frame. */
OclArg ocl_texel_frame_get_arg (const OclTexelFrame *frame);

/* Makes @blank a frame like @shape, to record and warm up launches with, and returns its buffer for
 * the caller to release. No frame of that shape reaches less far into its buffer. */
OclBuffer *ocl_texel_frame_new_blank (
    OclTexelFrame *blank, const OclTexelFrame *shape, OclStream *stream, GError **error);

/* What changes from one frame to the next, for recording and replaying the launches that take a
 * frame's argument and OCL_STRUCT (@frame->planes[i]). */
#define OCL_TEXEL_FRAME_BINDINGS 2

void ocl_texel_frame_get_bindings (
    const OclTexelFrame *frame, OclBinding bindings[OCL_TEXEL_FRAME_BINDINGS]);
