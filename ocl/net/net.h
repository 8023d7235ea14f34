/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A graph made ready for a device: fused, planned, and with its weights packed and uploaded.
 *
 * An OclNet is immutable, and shared by any number of threads. Each stream runs it with an
 * OclNetRunner of its own (runner.h). */
#pragma once

#include "ocl/model/graph.h"
#include "ocl/runtime/runtime.h"

typedef struct _OclNet OclNet;

typedef enum
{
  OCL_PRECISION_FP32,
  OCL_PRECISION_FP16, /* where the device gains from it */
} OclPrecision;

/* Told how far a slow step has come, in 0...1, on the calling thread. */
typedef void (*OclProgressFunc) (gdouble fraction, gpointer user_data);

typedef struct
{
  const gchar *name; /* for the weights' account */
  OclPrecision precision;
  /* For checks: `-D` options that methods are to build with, where they would choose by speed. It
   * must outlive the net. Else NULL. */
  const gchar *variant;
} OclNetParams;

/* An input or an output of a net. The name belongs to the net. */
typedef struct
{
  const gchar *name;
  OclShape shape; /* of one batch item */
} OclNetPort;

/* Where an input or an output lies on the device, as floats at any precision: the element at index
 * (i0, i1, ...) of batch item b is at offset + b * batch_stride + i0 * strides[0] + ... Nothing
 * else in the buffer may be written. */
typedef struct
{
  OclBuffer *buffer;
  OclShape shape;
  gsize offset, batch_stride, strides[OCL_MAX_RANK];
} OclNetTensor;

/* One pass over memory: a layer with what was fused into it, or a part of one. Steps that come from
 * one layer are adjacent and share its name, which is also the label of their launches. */
typedef struct
{
  const gchar *name;
  const gchar *method; /* how it is computed, such as "cpu winograd 4x4" */
  OclShape input, output;
  guint64 flops; /* of the plain algorithm, for one batch item */
  guint64 weight_bytes; /* on the device */
  guint64 activation_bytes; /* read and written */
} OclNetStepInfo;

/* Takes @graph, and frees it and its host copy of the weights, on failure too. */
OclNet *ocl_net_new (
    OclContext *context, OclGraph *graph, const OclNetParams *params, GError **error);
void ocl_net_free (OclNet *net);

/* In the order of the graph's. */
guint ocl_net_get_n_inputs (const OclNet *net);
guint ocl_net_get_n_outputs (const OclNet *net);
OclNetPort ocl_net_get_input (const OclNet *net, guint index);
OclNetPort ocl_net_get_output (const OclNet *net, guint index);

guint ocl_net_get_n_steps (const OclNet *net);
/* The strings belong to @net. */
OclNetStepInfo ocl_net_describe_step (const OclNet *net, guint index);

/* What the weights take. A runner's activations are charged to its stream. */
OclUsage ocl_net_get_usage (const OclNet *net);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclNet, ocl_net_free)
