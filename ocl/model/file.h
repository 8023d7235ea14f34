/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the user's files, with errors that name them. A @role is what the file should be, as an
 * error calls it: "labels file". */
#pragma once

#include "ocl/base/error.h"

/* Protocol buffers end at 2 GiB. */
#define OCL_MAX_BINARY_FILE_BYTES ((gsize) G_MAXINT32)

/* Files are read and never mapped: a mapped file that is overwritten kills the process. */
typedef struct
{
  gchar *path;
  const gchar *role;
  gint descriptor;
  guint64 size;
} OclFile;

/* Opens a regular file that is not empty. @role must outlive the result. */
OclFile *ocl_file_open (const gchar *path, const gchar *role, GError **error);
void ocl_file_free (OclFile *file);

/* Sets an error that reads: The ROLE "PATH" TEXT. Returns FALSE. */
gboolean ocl_file_fail (const OclFile *file, GError **error, OclError code, const gchar *format,
    ...) G_GNUC_PRINTF (4, 5);

gboolean ocl_file_check_size (const OclFile *file, guint64 limit, GError **error);

/* Fails, calling the file truncated, unless it has @size bytes at @offset. */
gboolean ocl_file_check_range (const OclFile *file, guint64 offset, guint64 size, GError **error);

gboolean ocl_file_read_into (
    const OclFile *file, guint64 offset, gsize size, gpointer buffer, GError **error);

/* The bytes are aligned for any type. */
GBytes *ocl_file_read (const OclFile *file, guint64 offset, guint64 size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclFile, ocl_file_free)
