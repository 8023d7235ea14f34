/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A decoder turns the output tensors of one family of models into results.
 *
 * It is one file in this folder and one row in table.c. Its functions are called in this order:
 *
 *   recognise, configure      once, when the model is loaded
 *   create                    once for each stream
 *     queue                   for each batch, behind the net and before the one wait
 *     decode                  after that wait, for each item of the batch
 *   destroy
 *
 * Outputs are found by name and shape with ocl_net_get_output(), and metadata in the net's
 * OclModel. A stream's state is used by one thread at a time. */
#pragma once

#include "ocl/inference/result.h"
#include "ocl/inference/weights.h"
#include "ocl/net/runner.h"

/* What the pointers refer to outlives the decoder's state. */
typedef struct
{
  const OclSharedNet *net;
  const OclSettings *settings; /* as configured; the live ones come with each batch */
  GPtrArray *labels; /* as many as configure asked for, or NULL */
  OclStream *stream;
  OclNetRunner *runner; /* which has the outputs */
  guint max_batch;
} OclDecoderParams;

/* One region of a batch that has run. */
typedef struct
{
  guint index; /* in the batch */
  OclTensorMapping mapping; /* from the net's input back to the frame */
} OclDecoderItem;

typedef struct
{
  const gchar *name;
  OclInferenceTask task; /* which also says what struct its results are */

  /* Whether @net is of this family, by its metadata and the shapes of its outputs. */
  gboolean (*recognise) (const OclSharedNet *net);

  /* Gives the settings that the user left open the family's values, with OCL_ORIGIN_DECODER; that
   * includes its usual preprocessing. Adds any text that the user should hear to @warnings. Returns
   * how many labels the model takes. */
  gsize (*configure) (const OclSharedNet *net, OclSettings *settings, GPtrArray *warnings);

  /* Builds and allocates all that one stream needs. */
  gpointer (*create) (const OclDecoderParams *params, GError **error);
  GDestroyNotify destroy;

  /* Optional. With it the outputs stay on the device, at ocl_net_runner_get_output(), and this
   * queues the kernels and reads that bring back what decode needs. Without it they all come back,
   * to ocl_net_runner_get_result(). */
  void (*queue) (gpointer state, guint batch, const OclSettings *settings);

  OclResult *(*decode) (
      gpointer state, const OclDecoderItem *item, const OclSettings *settings, GError **error);
} OclDecoder;
