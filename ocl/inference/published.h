/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings and labels that a model was published with: in the files beside it, and in its own
 * metadata. They fill in what the user has left open, ahead of the decoder's usual values.
 *
 * A source that cannot be read is passed over with a warning, since the user did not name it. */
#pragma once

#include "ocl/inference/weights.h"

typedef struct _OclPublished OclPublished;

/* Reads the files beside the model of @settings, and gives it their input size, which a net takes
 * only if it leaves its own open. */
OclPublished *ocl_published_new (OclSettings *settings);
void ocl_published_free (OclPublished *published);

/* Adds what the loaded @net says, and completes @settings from it all. */
void ocl_published_apply (
    OclPublished *published, const OclSharedNet *net, OclSettings *settings, GPtrArray *warnings);

/* After that: the labels, or NULL. Their source becomes the labels-file of @settings. */
GStrv ocl_published_take_labels (OclPublished *published, OclSettings *settings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclPublished, ocl_published_free)
