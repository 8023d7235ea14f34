/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the decoders of all detectors share: the settings, thresholding on the device, suppression,
 * and the way back to the frame. A family supplies only an OclDescribeFunc:
 *
 *   const OclDecoder ocl_NAME_decoder = OCL_DETECTOR_DECODER ("NAME", describe); */
#pragma once

#include "ocl/inference/decoders/decoder.h"
#include "ocl/inference/decoders/layout.h"

/* Fills in @layout, which starts as zeros, unless it returns OCL_FIT_NONE. All its heads have parts
 * of the same widths, and a head's tables have the same number of rows. */
typedef OclFit (*OclDescribeFunc) (const OclModelFacts *facts, OclDetectorLayout *layout);

typedef struct
{
  OclDescribeFunc describe;
} OclDetectorFamily;

/* clang-format off */
#define OCL_DETECTOR_DECODER(decoder_name, function) { \
    .name = (decoder_name), \
    .task = OCL_INFERENCE_DETECT, \
    .data = &(const OclDetectorFamily) { (function) }, \
    .recognise = ocl_detector_recognise, \
    .configure = ocl_detector_configure, \
    .check = ocl_detector_check, \
    .create = ocl_detector_create, \
    .destroy = ocl_detector_destroy, \
    .queue = ocl_detector_queue, \
    .decode = ocl_detector_decode, \
  }
/* clang-format on */

/* That of `boxes`, for the families whose end-to-end exports give such a list. */
OclFit ocl_describe_boxes (const OclModelFacts *facts, OclDetectorLayout *layout);

/* Calls the family's function on an empty @layout. */
OclFit ocl_detector_describe (
    const OclDecoder *decoder, const OclModelFacts *facts, OclDetectorLayout *layout);

/* The members of OclDecoder */
OclFit ocl_detector_recognise (const OclDecoder *self, const OclModelFacts *facts);
gsize ocl_detector_configure (
    const OclDecoder *self, const OclModelFacts *facts, OclSettings *settings, GPtrArray *warnings);
gboolean ocl_detector_check (
    const OclDecoder *self, const OclModelFacts *facts, GPtrArray *labels, GError **error);
gpointer ocl_detector_create (const OclDecoderParams *params, GError **error);
void ocl_detector_destroy (gpointer state);
void ocl_detector_queue (gpointer state, guint batch, const OclSettings *settings);
OclResult *ocl_detector_decode (
    gpointer state, const OclDecoderItem *item, const OclSettings *settings, GError **error);
