/* Reading the user's files, and saying what one is when it is not what was asked for. A @role is
 * what the file should be, as an error calls it: "labels file". */
#pragma once

#include <glib.h>

/* Protocol buffers end at 2 GiB. The largest definitions in use take under 1 MiB. */
#define OCL_MAX_BINARY_FILE_BYTES ((gsize) G_MAXINT32)
#define OCL_MAX_TEXT_FILE_BYTES ((gsize) 16 << 20)

/* A text file as valid UTF-8 with "\n" line ends, whatever its byte order mark and line ends, from
 * UTF-8, UTF-16, UTF-32 or Windows-1252. Refuses an empty or binary file, a Git LFS pointer, a web
 * page and an archive, by name. */
gchar *ocl_file_read_text (const gchar *path, const gchar *role, GError **error);
