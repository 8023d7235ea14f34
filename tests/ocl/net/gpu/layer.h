/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One convolution as a bare step, for running it with a tile of the caller's choice. */
#pragma once

#include "ocl/net/step.h"

typedef struct
{
  gint height, width, inputs, outputs, groups;
  gint kernel[2], stride, dilation, pad;
  gboolean residual;
  /* Channels of another tensor on either side of each pixel, as in a concatenation. */
  gint margin;
  gboolean half_input, half_output; /* the residual is stored as the output is */
  NetActivation activation;
} TestLayer;

OclStep test_layer_get_step (const TestLayer *layer);
