/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A decoder turns the output tensors of one family of models into results.
 *
 * It is one file in this folder and one row in a table: a classifier's in table.c, and a detector's
 * in list.h. Detectors share these functions, and only describe their layout (detector.h). The
 * functions are called in this order:
 *
 *   recognise, configure      once, when the model is loaded
 *   check                     then, and whenever the live settings change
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

typedef struct _OclDecoder OclDecoder;

/* What a decoder goes by. */
typedef struct
{
  const OclSharedNet *net;
  const OclSettings *settings;
  gsize n_labels; /* that come with the model; 0 for none */
} OclModelFacts;

/* How well a net fits a decoder. */
typedef enum
{
  OCL_FIT_NONE,
  OCL_FIT_POSSIBLE, /* it can read the outputs, but only if the user names it */
  OCL_FIT_PLAUSIBLE, /* the shapes are the family's, and perhaps another's too */
  OCL_FIT_LIKELY,
  OCL_FIT_CERTAIN, /* metadata, labels or the net's operations bear the shapes out */
} OclFit;

/* What the pointers refer to outlives the decoder's state. */
typedef struct
{
  const OclDecoder *decoder;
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

struct _OclDecoder
{
  const gchar *name;
  OclInferenceTask task; /* which also says what struct its results are */
  gconstpointer data; /* for functions that serve several decoders */

  /* Whether the net is of this family, by its metadata and the shapes of its outputs. */
  OclFit (*recognise) (const OclDecoder *self, const OclModelFacts *facts);

  /* Gives the settings that the user left open the family's values, with OCL_ORIGIN_DECODER; that
   * includes its usual preprocessing. Adds any text that the user should hear to @warnings. Returns
   * how many labels the model takes. */
  gsize (*configure) (const OclDecoder *self, const OclModelFacts *facts, OclSettings *settings,
      GPtrArray *warnings);

  /* Optional. Refuses settings that do not suit the model, which has @labels or NULL. */
  gboolean (*check) (
      const OclDecoder *self, const OclModelFacts *facts, GPtrArray *labels, GError **error);

  /* Builds and allocates all that one stream needs. */
  gpointer (*create) (const OclDecoderParams *params, GError **error);
  GDestroyNotify destroy;

  /* Optional. With it the outputs stay on the device, at ocl_net_runner_get_output(), and this
   * queues the kernels and reads that bring back what decode needs. Without it they all come back,
   * to ocl_net_runner_get_result(). */
  void (*queue) (gpointer state, guint batch, const OclSettings *settings);

  OclResult *(*decode) (
      gpointer state, const OclDecoderItem *item, const OclSettings *settings, GError **error);
};
