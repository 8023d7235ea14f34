/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ocl/base/host.h"
#include "ocl/base/log.h"

gboolean
ocl_file_fail (const OclFile *file, GError **error, OclError code, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  /* Paths, and names from a damaged file, may be any bytes. */
  g_autofree gchar *message = g_strdup_printf ("The %s \"%s\" %s", file->role, file->path, text);
  g_autofree gchar *valid = g_utf8_make_valid (message, -1);
  g_set_error_literal (error, OCL_ERROR, code, valid);
  return FALSE;
}

static gboolean
fail_with_errno (const OclFile *file, gint number, GError **error)
{
  if (number == ENOENT || number == ENOTDIR)
    return ocl_file_fail (file, error, OCL_ERROR_NOT_FOUND, "does not exist. Check the path.");
  if (number == EACCES || number == EPERM)
    return ocl_file_fail (file, error, OCL_ERROR_READ,
        "cannot be read: permission denied. Give the user \"%s\" read access to it and to its "
        "folders.",
        g_get_user_name ());
  return ocl_file_fail (file, error, OCL_ERROR_READ,
      "cannot be read: %s. Check the path and the disk.", g_strerror (number));
}

static gboolean
inspect (OclFile *file, GError **error)
{
  struct stat status;

  if (file->descriptor < 0 || fstat (file->descriptor, &status) != 0)
    return fail_with_errno (file, errno, error);
  if (S_ISDIR (status.st_mode))
    return ocl_file_fail (file, error, OCL_ERROR_READ, "is a folder. Name the file inside it.");
  if (!S_ISREG (status.st_mode))
    return ocl_file_fail (
        file, error, OCL_ERROR_READ, "is a pipe or a device. Name an ordinary file.");
  if (status.st_size == 0)
    return ocl_file_fail (file, error, OCL_ERROR_FORMAT, "is empty. Download or copy it again.");

  file->size = (guint64) status.st_size;
  OCL_DEBUG (OCL_LOG_MODEL, "reading the %s \"%s\", of %" G_GUINT64_FORMAT " bytes", file->role,
      file->path, file->size);
  return TRUE;
}

OclFile *
ocl_file_open (const gchar *path, const gchar *role, GError **error)
{
  g_autoptr (OclFile) file = g_new0 (OclFile, 1);

  file->path = g_strdup (path);
  file->role = role;
  /* Without O_NONBLOCK, opening a pipe waits for a writer. */
  file->descriptor = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  return inspect (file, error) ? g_steal_pointer (&file) : NULL;
}

void
ocl_file_free (OclFile *file)
{
  if (file == NULL)
    return;

  if (file->descriptor >= 0)
    close (file->descriptor);
  g_free (file->path);
  g_free (file);
}

gboolean
ocl_file_check_size (const OclFile *file, guint64 limit, GError **error)
{
  return file->size <= limit ||
      ocl_file_fail (file, error, OCL_ERROR_LIMIT,
          "has %" G_GUINT64_FORMAT " bytes, and the limit is %" G_GUINT64_FORMAT
          ". Check that it is the right file.",
          file->size, limit);
}

gboolean
ocl_file_check_range (const OclFile *file, guint64 offset, guint64 size, GError **error)
{
  guint64 end;

  if (!g_uint64_checked_add (&end, offset, size))
    end = G_MAXUINT64;
  return end <= file->size ||
      ocl_file_fail (file, error, OCL_ERROR_FORMAT,
          "is truncated: it has %" G_GUINT64_FORMAT " bytes of at least %" G_GUINT64_FORMAT
          ". Download or copy it again.",
          file->size, end);
}

gboolean
ocl_file_read_into (
    const OclFile *file, guint64 offset, gsize size, gpointer buffer, GError **error)
{
  if (!ocl_file_check_range (file, offset, size, error))
    return FALSE;

  for (gsize done = 0; done < size;) {
    gssize count =
        pread (file->descriptor, (guint8 *) buffer + done, size - done, (off_t) (offset + done));
    if (count > 0)
      done += (gsize) count;
    else if (count == 0)
      return ocl_file_fail (file, error, OCL_ERROR_READ,
          "was truncated while it was being read. Load it when it is completely written.");
    else if (errno != EINTR)
      return fail_with_errno (file, errno, error);
  }
  return TRUE;
}

GBytes *
ocl_file_read (const OclFile *file, guint64 offset, guint64 size, GError **error)
{
  if (!ocl_file_check_range (file, offset, size, error))
    return NULL;

  g_autofree gpointer data = ocl_host_try_malloc (size, file->role, NULL);
  if (data == NULL) {
    ocl_file_fail (file, error, OCL_ERROR_NO_MEMORY,
        "does not fit in memory: %" G_GUINT64_FORMAT " more bytes are needed. Free some, or use a "
        "smaller model.",
        size);
    return NULL;
  }
  if (!ocl_file_read_into (file, offset, (gsize) size, data, error))
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&data), (gsize) size);
}
