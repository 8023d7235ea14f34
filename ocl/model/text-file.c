/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/text-file.h"

#include "ocl/model/file-kind.h"

/* Drops byte order marks and the Ctrl-Z that DOS ended a file with, and unifies line ends. */
static void
normalize_text (gchar *text)
{
  gchar *to = text;

  for (const gchar *from = text; *from != '\0'; from++) {
    if (strncmp (from, "\xef\xbb\xbf", 3) == 0)
      from += 2;
    else if (*from == '\r' && from[1] != '\n' && !(from[1] == '\r' && from[2] == '\n'))
      *to++ = '\n';
    else if (*from != '\r' && *from != '\x1a')
      *to++ = *from;
  }
  *to = '\0';
}

/* Whether @data is UTF-8, but for some stray bytes at most. In another encoding few of the bytes
 * past ASCII happen to form characters. */
static gboolean
is_mostly_utf8 (const gchar *data, gsize size)
{
  gsize characters = 0, strays = 0;

  for (const gchar *at = data, *end = data + size, *stop; at < end; at = MIN (stop + 1, end)) {
    strays += !g_utf8_validate_len (at, end - at, &stop);
    for (; at < stop; at++)
      characters += (guchar) *at >= 0xc0;
  }
  return characters >= strays && memchr (data, '\0', size) == NULL;
}

gchar *
ocl_file_decode_text (const OclFile *file, GError **error)
{
  if (!ocl_file_check_size (file, OCL_MAX_TEXT_FILE_BYTES, error))
    return NULL;

  g_autoptr (GBytes) bytes = ocl_file_read (file, 0, file->size, error);
  if (bytes == NULL)
    return NULL;

  gsize size, length;
  const gchar *data = g_bytes_get_data (bytes, &size);
  const gchar *encoding = ocl_file_guess_wide_encoding ((const guint8 *) data, size);
  g_autofree gchar *text = NULL;

  if (encoding == NULL && is_mostly_utf8 (data, size)) {
    text = g_utf8_make_valid (data, (gssize) size);
    length = strlen (text);
  } else {
    text = g_convert (data, (gssize) size, "UTF-8", encoding != NULL ? encoding : "WINDOWS-1252",
        NULL, &length, NULL);
  }

  if (text == NULL || !g_utf8_validate_len (text, length, NULL)) {
    ocl_file_fail (file, error, OCL_ERROR_FORMAT,
        "is damaged, or is text in an unknown encoding. Save it as UTF-8.");
    return NULL;
  }

  normalize_text (text);
  if (text[strspn (text, " \t\n")] == '\0') {
    ocl_file_fail (
        file, error, OCL_ERROR_FORMAT, "is empty but for white space. Download or copy it again.");
    return NULL;
  }
  return g_steal_pointer (&text);
}

gchar *
ocl_file_read_text (const gchar *path, const gchar *role, GError **error)
{
  g_autoptr (OclFile) file = ocl_file_open (path, role, error);
  OclFileKind kind;

  if (file == NULL || !ocl_file_expect (file, OCL_FILE_TEXT, &kind, error))
    return NULL;
  return ocl_file_decode_text (file, error);
}
