/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which programs a context may use. A program is used on a driver once it has given known answers
 * there: ocl_kernel_new() sees to that, and the verdict is kept in the program cache.
 *
 * A tuned program that fails is refused, with OCL_ERROR_REFUSED. The plan is then made again, and
 * must ask here in order to choose another. A portable one that fails gives OCL_ERROR_UNFIT. Every
 * function here is thread-safe. */
#pragma once

#include "ocl/runtime/checker.h"
#include "ocl/runtime/context.h"
#include "ocl/runtime/programs.h"

/* Fails unless this variant of @source may be used. Checks it first, if it has no verdict yet. */
gboolean ocl_context_admit (
    OclContext *context, const OclProgramSource *source, const gchar *defines, GError **error);

/* Whether @name is refused. It is a program's, or one that was given to ocl_context_refuse(). */
gboolean ocl_context_refuses (OclContext *context, const gchar *name);

/* @family, or the portable one if its @program is refused. */
static inline OclFamily
ocl_context_choose_family (OclContext *context, OclFamily family, const gchar *program)
{
  return ocl_context_refuses (context, program) ? OCL_FAMILY_PORTABLE : family;
}

/* Notes that what a planner calls @name needs a refused program. */
void ocl_context_refuse (OclContext *context, const gchar *name);

/* Grows with each new refusal, so it tells shared plans apart. */
guint ocl_context_count_refusals (OclContext *context);

/* For a @program that was caught giving wrong results in use: treats it as one that has failed its
 * check, while @context lives, and sets @error. @reason is a clause. */
void ocl_context_distrust (
    OclContext *context, const gchar *program, const gchar *reason, GError **error);

/* Checks @program now, whatever is known of it, and remembers the verdict. Its check takes what it
 * needs from @defines, which may be NULL. */
OclVerdict ocl_context_check_program (
    OclContext *context, const gchar *program, const gchar *defines);

/* For the checks themselves, on a context that no other thread uses: forgets all refusals, and has
 * plans use @family. While there is a @watch, no program is checked and each launch is waited for.
 */
void ocl_context_reset_trust (
    OclContext *context, OclFamily family, OclWatchFunc watch, gpointer data);
