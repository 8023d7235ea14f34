/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a program's checks in the tables, and runs them in this process. */
#pragma once

#include "ocl/runtime/runtime.h"

/* Runs the checks of @source on @context, which no other thread uses. Tuned programs that are named
 * in @avoided, or all others if that holds "*", give way to portable ones. @watch is told of each
 * step.
 */
gboolean ocl_check_run (OclContext *context, const OclProgramSource *source, const gchar *defines,
    const gchar *const *avoided, OclWatchFunc watch, gpointer data, GError **error);

/* The defines with which to try @source on @device; none if that device never gets it. */
GStrv ocl_check_list_variants (const OclProgramSource *source, const OclDevice *device);
