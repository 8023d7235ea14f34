/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small piece of work that uses every part of the runtime, for tests that disturb it. */
#pragma once

#include "ocl/runtime/runtime.h"

/* The bytes that the job holds on the device. */
#define JOB_BYTES ((gsize) 2 * 4 * 40000)

/* Plans and runs the job. A wrong result that the runtime does not report ends the program. */
gboolean job_run (OclContext *context, GError **error);

/* Runs it as an element would, until it works or cannot recover. *@context may be replaced. */
gboolean job_run_with_recovery (OclContext **context, const gchar *selector, GError **error);
