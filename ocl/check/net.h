/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks of a net's kernels. Such a check only builds a small graph whose steps use the program. It
 * is run on random inputs, and each output is compared with plain C's (reference/net.h). */
#pragma once

#include "ocl/check/check.h"
#include "ocl/model/builder.h"
#include "ocl/net/net.h"

struct _OclCheckNet
{
  OclBuilder builder;
  const OclDevice *device;
  const gchar *defines; /* of the variant to use; one that reads halves runs the net in fp16 */
  GRand *random;
};

#define OCL_SHAPE(...) \
  ((OclShape){ sizeof ((gint[]){ __VA_ARGS__ }) / sizeof (gint), { __VA_ARGS__ } })

/* A new input, of values in -1...1. In fp16 the next step reads it as halves. */
OclTensor *ocl_check_net_input (OclCheckNet *net, OclShape shape);

/* The same, but read as halves only if @define is 1 in the variant. */
OclTensor *ocl_check_net_input_as (OclCheckNet *net, OclShape shape, const gchar *define);

/* A constant of values in -@scale...@scale. */
OclTensor *ocl_check_net_constant (OclCheckNet *net, OclShape shape, gfloat scale);

/* Has @tensor compared. In fp16 the step that makes it writes halves. */
void ocl_check_net_output (OclCheckNet *net, OclTensor *tensor);

/* A window of @height by @width, padded by half of that on each side. */
OclWindow ocl_check_window (gint height, gint width, gint stride);

/* A convolution with random weights and bias, and a pooling. */
OclTensor *ocl_check_net_conv (
    OclCheckNet *net, OclTensor *x, gint channels, OclWindow window, gint groups);
OclTensor *ocl_check_net_pool (OclCheckNet *net, OclTensor *x, OclPool kind, OclWindow window);

/* These make their own inputs. */
OclTensor *ocl_check_net_layer_norm (OclCheckNet *net, gint length, gboolean centers);
OclTensor *ocl_check_net_attention (OclCheckNet *net, gint depth, gint width, gboolean has_bias);

/* Stores one item's row-major @values as @input wants them. */
gboolean ocl_check_write_input (const OclNetTensor *input, const gfloat *values, GError **error);

/* Runs a @check that builds a graph. */
gboolean ocl_check_net_run (
    const OclCheck *check, OclStream *stream, const gchar *defines, GError **error);
