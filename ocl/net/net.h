/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Running a graph on a device, in two stages. An OclNet is the graph fused and its weights packed
 * and uploaded: immutable, and shared by any number of threads. An OclNetRunner adds one stream's
 * kernels and activations. */
#pragma once

#include "ocl/model/graph.h"
#include "ocl/runtime/runtime.h"

typedef struct _OclNet OclNet;
typedef struct _OclNetRunner OclNetRunner;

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
} OclNetParams;

typedef struct
{
  /* How many independent copies of the graph's input one run may take; 0 is 1. */
  guint max_batch;
  OclProgressFunc progress; /* may be NULL */
  gpointer progress_data;
  gboolean mixes_streams; /* for batcher.c: each item's result is exactly that of a batch of one */
} OclNetRunnerParams;

/* Where a runner wants its input, as floats: the element at logical index (i0, i1, ...) of batch
 * item b is at offset + b * batch_stride + i0 * strides[0] + ... Nothing else in the buffer may be
 * written. */
typedef struct
{
  OclBuffer *buffer;
  OclShape shape;
  gsize offset, batch_stride, strides[OCL_MAX_RANK];
} OclNetInput;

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
const OclShape *ocl_net_get_output_shape (const OclNet *net);

guint ocl_net_get_n_steps (const OclNet *net);
/* The strings belong to @net. */
OclNetStepInfo ocl_net_describe_step (const OclNet *net, guint index);

/* What the weights take. A runner's activations are charged to its stream. */
OclUsage ocl_net_get_usage (const OclNet *net);

/* Builds the programs and allocates all memory. @net and @stream must outlive the result. */
OclNetRunner *ocl_net_runner_new (
    const OclNet *net, OclStream *stream, const OclNetRunnerParams *params, GError **error);
void ocl_net_runner_free (OclNetRunner *runner);
const OclNetInput *ocl_net_runner_get_input (OclNetRunner *runner);

/* Runs @batch items, whose input may still be queued on the stream, and finishes the stream exactly
 * once. Returns their outputs one after another, row-major, valid until the next run; or NULL. */
const gfloat *ocl_net_runner_run (OclNetRunner *runner, guint batch, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclNet, ocl_net_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclNetRunner, ocl_net_runner_free)
