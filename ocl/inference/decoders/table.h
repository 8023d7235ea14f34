/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the decoder for a model. */
#pragma once

#include "ocl/inference/decoders/decoder.h"

/* The first decoder of the task of @settings that recognises @net. If there is none, the error
 * lists the net's outputs and the decoders. */
const OclDecoder *ocl_decoder_find (
    const OclSharedNet *net, const OclSettings *settings, GError **error);
