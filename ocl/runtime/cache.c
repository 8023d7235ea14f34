/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <utime.h>

#define SUFFIX ".program"
#define DIGEST_BYTES 32

/* Far above any real binary; keeps a stray file from being read into memory. */
#define MAX_ENTRY_BYTES (64 << 20)

/* Each driver update strands a set of entries. Past this many, the least recently used go. */
#define MAX_ENTRIES 1024

/* A claim locks one byte of this empty file, at an offset taken from the key. */
#define CLAIMS_FILE "claims"
#define CLAIM_POLL_MS 20

static gchar *
get_folder (void)
{
  const gchar *chosen = g_getenv ("GST_OCLVISION_CACHE");

  if (chosen != NULL && *chosen != '\0')
    return g_strdup (chosen);
  return g_build_filename (g_get_user_cache_dir (), "gst-oclvision", "programs", NULL);
}

static gchar *
get_path (const gchar *key)
{
  g_autofree gchar *folder = get_folder ();

  return g_strconcat (folder, G_DIR_SEPARATOR_S, key, SUFFIX, NULL);
}

gchar *
ocl_cache_make_key (const gchar *identity, const gchar *options, const gchar *source)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  const gchar *parts[] = { identity, options, source };

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    g_checksum_update (checksum, (const guchar *) parts[i], (gssize) strlen (parts[i]) + 1);
  return g_strdup (g_checksum_get_string (checksum));
}

/* Covers the key too, so that an entry under another's name is not taken. */
static void
compute_digest (const gchar *key, gconstpointer binary, gsize size, guint8 digest[DIGEST_BYTES])
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  gsize length = DIGEST_BYTES;

  g_checksum_update (checksum, (const guchar *) key, -1);
  g_checksum_update (checksum, binary, (gssize) size);
  g_checksum_get_digest (checksum, digest, &length);
}

GBytes *
ocl_cache_load (const gchar *key)
{
  g_autofree gchar *path = get_path (key);
  g_autofree gchar *entry = NULL;
  guint8 digest[DIGEST_BYTES];
  GStatBuf file;
  gsize size;

  if (g_stat (path, &file) != 0 || !S_ISREG (file.st_mode) || file.st_size > MAX_ENTRY_BYTES ||
      !g_file_get_contents (path, &entry, &size, NULL) || size <= DIGEST_BYTES)
    return NULL;

  compute_digest (key, entry + DIGEST_BYTES, size - DIGEST_BYTES, digest);
  if (memcmp (digest, entry, DIGEST_BYTES) != 0)
    return NULL;
  g_utime (path, NULL);
  return g_bytes_new (entry + DIGEST_BYTES, size - DIGEST_BYTES);
}

gboolean
ocl_cache_is_writable (void)
{
  g_autofree gchar *folder = get_folder ();

  return g_mkdir_with_parents (folder, 0700) == 0 &&
      faccessat (AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) == 0;
}

/* Each store adds one entry at most, so dropping one keeps the count in bounds. */
static void
drop_oldest_if_full (void)
{
  g_autofree gchar *folder = get_folder ();
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  g_autofree gchar *oldest = NULL;
  gint64 oldest_time = G_MAXINT64;
  guint count = 0;

  for (const gchar *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);
    GStatBuf file;

    if (!g_str_has_suffix (name, SUFFIX) || g_stat (path, &file) != 0)
      continue;
    count++;
    if (file.st_mtime < oldest_time) {
      oldest_time = file.st_mtime;
      g_free (oldest);
      oldest = g_steal_pointer (&path);
    }
  }
  if (count > MAX_ENTRIES)
    g_unlink (oldest);
}

void
ocl_cache_store (const gchar *key, gconstpointer binary, gsize size)
{
  g_autofree gchar *path = get_path (key);
  g_autofree guint8 *entry = size < MAX_ENTRY_BYTES ? g_try_malloc (DIGEST_BYTES + size) : NULL;

  if (entry == NULL)
    return;
  compute_digest (key, binary, size, entry);
  memcpy (entry + DIGEST_BYTES, binary, size);
  if (g_file_set_contents_full (path, (const gchar *) entry, (gssize) (DIGEST_BYTES + size),
          G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL))
    drop_oldest_if_full ();
}

gint
ocl_cache_claim (const gchar *key, guint seconds)
{
  g_autofree gchar *folder = get_folder ();
  g_autofree gchar *path = g_build_filename (folder, CLAIMS_FILE, NULL);
  struct flock byte = { .l_type = F_WRLCK, .l_start = g_str_hash (key) >> 1, .l_len = 1 };
  gint64 deadline = g_get_monotonic_time () + seconds * G_TIME_SPAN_SECOND;
  gint claim = ocl_cache_is_writable () ? g_open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0644) : -1;

  while (claim >= 0 && fcntl (claim, F_OFD_SETLK, &byte) != 0 &&
      (errno == EAGAIN || errno == EACCES) && g_get_monotonic_time () < deadline)
    g_usleep (CLAIM_POLL_MS * G_TIME_SPAN_MILLISECOND);
  return claim;
}

void
ocl_cache_release (gint claim)
{
  if (claim < 0)
    return;
  /* Closing is not enough if a forked child holds the file too. */
  fcntl (claim, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
  close (claim);
}
