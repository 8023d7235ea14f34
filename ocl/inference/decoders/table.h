/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the decoder for a model. */
#pragma once

#include "ocl/inference/decoders/decoder.h"

/* The decoder that the settings name, or else the one of their task that fits the net best. If
 * there is none, the error lists the net's outputs and the decoders. */
const OclDecoder *ocl_decoder_find (const OclModelFacts *facts, GError **error);
