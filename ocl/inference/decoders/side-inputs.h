/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inputs that some detectors take beside the image. */
#pragma once

#include "ocl/inference/decoders/decoder.h"

/* Fills them, by their names, so that the whole input counts as picture and boxes come out in its
 * pixels. Fails for an input that it does not know. */
gboolean ocl_side_inputs_fill (const OclDecoderParams *params, GError **error);
