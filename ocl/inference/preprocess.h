/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How pixels become a net's input. Each of mean, scale and channel order comes from its own
 * setting, else from the preset, else from the model's file. */
#pragma once

#include "ocl/inference/weights.h"

/* Values are in the net's channel order. */
typedef struct
{
  OclChannels channels;
  gfloat mean[3], scale[3];
  gchar *mean_file; /* in place of @mean, or NULL */
  gboolean is_guess; /* a colour model, and nothing says what it was trained on */
} OclPreprocessing;

gboolean ocl_preprocessing_choose (OclPreprocessing *preprocessing,
    const OclClassifierSettings *settings, const OclSharedNet *net, GError **error);
void ocl_preprocessing_clear (OclPreprocessing *preprocessing);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclPreprocessing, ocl_preprocessing_clear)
