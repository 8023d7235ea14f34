/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A translucent colour, and the arithmetic of blending two. */
#pragma once

#include <glib.h>

/* 0xAARRGGBB with the colour multiplied by alpha, as cairo and GStreamer's overlays have it. */
typedef guint32 OclColor;

/* @color with every channel multiplied by @share / 256. */
static inline OclColor
ocl_color_scale (OclColor color, guint share)
{
  return (((color & 0xff00ff) * share + 0x800080) >> 8 & 0xff00ff) |
      (((color >> 8 & 0xff00ff) * share + 0x800080) & 0xff00ff00);
}

/* The same for an @opacity in 0...1. */
static inline OclColor
ocl_color_fade (OclColor color, gfloat opacity)
{
  return ocl_color_scale (color, opacity >= 1 ? 256 : opacity > 0 ? (guint) (opacity * 256) : 0);
}

static inline OclColor
ocl_color_over (OclColor top, OclColor bottom)
{
  return top + ocl_color_scale (bottom, 256 - (top >> 24) - (top >> 31));
}
