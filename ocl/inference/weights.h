/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the streams of a model share on a context: the net with its weights, and the mean image.
 * Only the first stream reads the files; a file that has changed since is read again. */
#pragma once

#include "ocl/inference/provenance.h"
#include "ocl/inference/settings.h"
#include "ocl/model/model.h"

/* Immutable. */
typedef struct
{
  OclNet *net;
  OclModel *model; /* what the files say, without the graph */
  gint width, height, channels; /* of the input */
  guint row_axis, column_axis, channel_axis; /* their places in its shape */
  OclNetEnding *endings; /* of each output as a whole */
  OclOutputProvenance *provenance; /* of each output */
  gboolean has_depthwise; /* convolutions, as MobileNets have */
  gchar *external_stamp; /* of the model's external files, as they were read */
} OclSharedNet;

/* Immutable. */
typedef struct
{
  OclBuffer *image; /* [channels, height, width], or NULL where @values apply */
  gfloat values[3];
} OclSharedMean;

/* Holds an OclSharedNet. */
OclShared *ocl_shared_net_acquire (
    OclContext *context, const OclSettings *settings, GError **error);

/* A value of the file's metadata, or NULL. */
static inline const gchar *
ocl_shared_net_get_metadata (const OclSharedNet *net, const gchar *key)
{
  return g_hash_table_lookup (net->model->metadata, key);
}

/* Whether the first output is an embedding, by the names that the transformers library gives. */
gboolean ocl_shared_net_gives_features (const OclSharedNet *net);

/* Holds an OclSharedMean, fitted to the input of @net. */
OclShared *ocl_shared_mean_acquire (
    OclContext *context, const gchar *path, const OclSharedNet *net, GError **error);
