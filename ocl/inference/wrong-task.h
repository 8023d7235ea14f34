/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Notices a detector that was given to the classifier, or the reverse. Either could run, and would
 * report nonsense. */
#pragma once

#include "ocl/inference/weights.h"

/* Fails with OCL_ERROR_WRONG_TASK, naming the other element, if the model of @settings is for that
 * one and the user has not said how to read it. @net is NULL if it would not load for their task.
 */
gboolean ocl_check_task (
    OclContext *context, const OclSettings *settings, const OclSharedNet *net, GError **error);
