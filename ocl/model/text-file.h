/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the user's text files, in whichever encoding an editor saved them. */
#pragma once

#include "ocl/model/file.h"

/* The largest definitions in use take under 1 MiB. */
#define OCL_MAX_TEXT_FILE_BYTES ((gsize) 16 << 20)

/* A text file as valid UTF-8 with "\n" line ends, whatever its byte order mark and line ends, from
 * UTF-8, UTF-16, UTF-32 or Windows-1252. Refuses an empty or binary file, a Git LFS pointer, a web
 * page and an archive, by name. */
gchar *ocl_file_read_text (const gchar *path, const gchar *role, GError **error);

/* The same for an open file that is known to hold text. */
gchar *ocl_file_decode_text (const OclFile *file, GError **error);
