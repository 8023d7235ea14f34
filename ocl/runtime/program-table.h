/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context's built programs. Each stays built while the context lives, so that a new frame size
 * compiles nothing. Thread-safe. */
#pragma once

#include "ocl/runtime/backend.h"

typedef struct _OclProgramTable OclProgramTable;

/* @session must outlive the table. */
OclProgramTable *ocl_program_table_new (const OclBackend *backend, OclSession *session);
void ocl_program_table_free (OclProgramTable *table);

/* The program, which belongs to @table, built if need be. @defines may be NULL. */
OclProgram *ocl_program_table_get (
    OclProgramTable *table, const OclProgramSource *source, const gchar *defines, GError **error);
