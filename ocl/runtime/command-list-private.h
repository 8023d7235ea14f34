/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A command list as a stream sees it. */
#pragma once

#include "ocl/runtime/command-list.h"
#include "ocl/runtime/command.h"
#include "ocl/runtime/profile.h"

/* A list to replay. @name is copied. */
OclCommandList *ocl_command_list_new (
    OclContext *context, const gchar *name, const OclBinding *placeholders, guint n_placeholders);

/* A list whose commands are issued once each, and so share their kernels' entries. */
OclCommandList *ocl_command_list_new_transient (OclContext *context);

/* Empties a transient list. */
void ocl_command_list_reset (OclCommandList *list);

guint ocl_command_list_get_length (const OclCommandList *list);

/* The profile's label for the commands that are added next. */
void ocl_command_list_set_label (OclCommandList *list, const gchar *label);

/* Each checks a command and adds it, unless it has nothing to do. */
gboolean ocl_command_list_add_transfer (
    OclCommandList *list, const OclTransfer *transfer, GError **error);
gboolean ocl_command_list_add_launch (OclCommandList *list, OclKernel *kernel, OclRange range,
    const OclArg *args, guint n_args, GError **error);

/* Makes one of the last two commands of a transient list, if they are writes that adjoin. */
void ocl_command_list_join_writes (OclCommandList *list);

/* Logs what has been recorded. */
void ocl_command_list_log (const OclCommandList *list);

/* Readies @list for a replay on @context, and adds a reference to each bound buffer to @held. */
gboolean ocl_command_list_bind (OclCommandList *list, OclContext *context,
    const OclBinding *bindings, guint n_bindings, GPtrArray *held, GError **error);

/* How many of the commands from @first on are launches. */
guint ocl_command_list_count_launches (const OclCommandList *list, guint first);

/* Hands the commands from @first up to @end to @queue, and notes them in @profile unless that is
 * NULL. A list to replay is issued whole. A failure has been through ocl_context_report(). */
gboolean ocl_command_list_issue (OclCommandList *list, guint first, guint end, OclQueue *queue,
    OclProfile *profile, GError **error);
