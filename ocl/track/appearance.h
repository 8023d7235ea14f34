/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cheap description of how an object looks: the colours of a few horizontal bands of its box. */
#pragma once

#include "ocl/image/picture.h"
#include "ocl/track/box-flow.h"

#define OCL_APPEARANCE_BANDS 4
#define OCL_APPEARANCE_BINS 8

/* Starts as zeros, which means that nothing is known. */
typedef struct
{
  /* Histograms of luma and two colour differences; each sums to 1. */
  gfloat bins[OCL_APPEARANCE_BANDS][3 * OCL_APPEARANCE_BINS];
  gfloat seen[OCL_APPEARANCE_BANDS]; /* how much of each band was in view, in 0...1 */
} OclAppearance;

/* Describes the part of @box that is in @picture and not behind @occluders. The more boxes a frame
 * has (@n_boxes), the fewer pixels are read. */
void ocl_appearance_describe (OclAppearance *self, const OclPicture *picture, OclBounds box,
    const OclOccluders *occluders, guint n_boxes);

/* From 0 for the same colours to 1 for none in common. @certainty, in 0...1, is how much of the box
 * both have seen. */
gfloat ocl_appearance_compare (
    const OclAppearance *first, const OclAppearance *second, gfloat *certainty);

/* Moves @self towards @latest by the share @rate. */
void ocl_appearance_learn (OclAppearance *self, const OclAppearance *latest, gfloat rate);
