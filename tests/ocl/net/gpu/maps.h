/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Batches of maps on the device, as float or half, for running one step outside a net. Whatever
 * goes wrong here fails the test. */
#pragma once

#include "ocl/net/step.h"

#define TEST_BATCH 2

gfloat test_float_from_half (guint16 half);

/* The elements of a batch. */
gsize test_map_count (const OclView *view);

/* A block of NaNs, but for @values in @view. They are in row-major order, or NULL. */
OclBuffer *test_map_upload (OclStream *stream, const OclView *view, const gfloat *values);

/* Also checks that the rest of the block is untouched. Free with g_free(). */
gfloat *test_map_download (OclBuffer *buffer, const OclView *view);

OclWindow test_step_get_window (const OclStep *step);

/* What plain C gives for @operation on @step's shapes. Only a convolution has @weights. */
gfloat *test_map_compute (const OclStep *step, const OclOperation *operation, const gfloat *input,
    const OclConvWeights *weights);

/* The same for a convolution with its residual and its activation, a plain or a leaky ReLU. */
gfloat *test_map_convolve (const OclStep *step, const OclConvWeights *weights, const gfloat *input,
    const gfloat *residual);
