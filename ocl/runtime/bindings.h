/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers where a list's commands use the things that rotate, and puts each replay's in place. */
#pragma once

#include "ocl/runtime/command.h"

typedef struct _OclBindings OclBindings;

/* The part of a command that uses a buffer or host memory: an argument's index, or one of these. */
#define OCL_PLACE_TO (-1)
#define OCL_PLACE_FROM (-2)

OclBindings *ocl_bindings_new (const OclBinding *placeholders, guint n_placeholders);
void ocl_bindings_free (OclBindings *bindings);

/* Notes that @place of command number @command reaches @reach bytes into @buffer. Returns whether
 * that is a placeholder. */
gboolean ocl_bindings_note_buffer (
    OclBindings *bindings, guint command, gint place, const OclBuffer *buffer, gsize reach);

/* Notes that it uses the @size bytes at @data, if those start inside a placeholder. */
void ocl_bindings_note_memory (
    OclBindings *bindings, guint command, gint place, gconstpointer data, gsize size);

/* Checks @values, puts them into @commands, and adds a reference to each buffer to @held. If they
 * do not pass, changes nothing and returns why, as the end of a sentence. */
gchar *ocl_bindings_apply (OclBindings *bindings, OclContext *context, const OclBinding *values,
    guint n_values, OclCommand *commands, GPtrArray *held);
