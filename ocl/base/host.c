/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/base/host.h"

#include <fcntl.h>
#include <glob.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ocl/base/error.h"
#include "ocl/base/fork.h"
#include "ocl/base/lock.h"

/* Left for the rest of the process, which allocates without asking. */
#define RESERVE_BYTES ((guint64) 16 << 20)

/* Asking costs several file reads, so small requests only ask once they add up to this. */
#define UNCHECKED_BYTES (2 << 20)

#define CACHE_LINE 64
#define SMALLEST_PAGE 4096
#define HUGE_PAGE ((gsize) 2 << 20)
#define UNKNOWN G_MAXUINT64

static GMutex claims_lock;
OCL_HOLD_ACROSS_FORK (claims_lock);
static guint64 unsettled_bytes;
static guint64 unchecked_bytes;

/* Number @index after @key, which starts a line of the file; an empty key is the file's start. */
static guint64
read_number (const gchar *folder, const gchar *name, const gchar *key, guint index)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  g_autofree gchar *text = NULL;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return UNKNOWN;

  gchar *cursor = strstr (text, key);
  while (cursor != NULL && cursor != text && cursor[-1] != '\n')
    cursor = strstr (cursor + 1, key);
  if (cursor == NULL)
    return UNKNOWN;

  guint64 value = UNKNOWN;
  cursor += strlen (key);
  for (guint i = 0; i <= index; i++) {
    cursor += strspn (cursor, " \t");
    if (!g_ascii_isdigit (*cursor))
      return UNKNOWN;
    value = g_ascii_strtoull (cursor, &cursor, 10);
  }
  return value;
}

/* The least that @measure finds in this process's cgroup for @controller and in those above it. */
static guint64
least_over_cgroups (const gchar *root, const gchar *controller, guint64 (*measure) (const gchar *))
{
  g_autofree gchar *path = g_build_filename (root, "proc/self/cgroup", NULL);
  g_autofree gchar *text = NULL;
  guint64 least = UNKNOWN;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return UNKNOWN;

  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  for (gchar **line = lines; *line != NULL; line++) {
    /* id:controllers:path, with no controllers in version 2 */
    g_auto (GStrv) fields = g_strsplit (*line, ":", 3);
    if (g_strv_length (fields) != 3)
      continue;
    g_auto (GStrv) controllers = g_strsplit (fields[1], ",", -1);
    if (controllers[0] != NULL && !g_strv_contains ((const gchar *const *) controllers, controller))
      continue;

    for (gchar *end = strchr (fields[2], '\0'); end != NULL; end = strrchr (fields[2], '/')) {
      *end = '\0';
      g_autofree gchar *folder =
          g_build_filename (root, "sys/fs/cgroup", fields[1], fields[2], NULL);
      guint64 value = measure (folder);
      least = MIN (least, value);
    }
  }
  return least;
}

static guint64
measure_free_memory (const gchar *folder)
{
  static const struct
  {
    const gchar *limit, *usage, *active_cache, *inactive_cache;
  } versions[] = {
    { "memory.max", "memory.current", "active_file ", "inactive_file " },
    { "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
        "total_inactive_file " },
  };

  for (guint i = 0; i < G_N_ELEMENTS (versions); i++) {
    guint64 limit = read_number (folder, versions[i].limit, "", 0);
    guint64 usage = limit != UNKNOWN ? read_number (folder, versions[i].usage, "", 0) : UNKNOWN;
    if (usage == UNKNOWN)
      continue;

    /* Cached files count as usage, but the kernel drops them before it kills. */
    guint64 active = read_number (folder, "memory.stat", versions[i].active_cache, 0);
    guint64 inactive = read_number (folder, "memory.stat", versions[i].inactive_cache, 0);
    if (active != UNKNOWN && inactive != UNKNOWN)
      usage -= MIN (usage, active + inactive);
    return limit - MIN (limit, usage);
  }
  return UNKNOWN;
}

guint64
ocl_host_get_free_address_space (const gchar *root)
{
  guint64 limit = read_number (root, "proc/self/limits", "Max address space", 0);
  guint64 kilobytes =
      limit != UNKNOWN ? read_number (root, "proc/self/status", "VmSize:", 0) : UNKNOWN;

  return kilobytes != UNKNOWN ? limit - MIN (limit, kilobytes * 1024) : UNKNOWN;
}

guint64
ocl_host_get_free_memory (const gchar *root)
{
  guint64 kilobytes = read_number (root, "proc/meminfo", "MemAvailable:", 0);
  guint64 in_cgroup = least_over_cgroups (root, "memory", measure_free_memory);
  guint64 addresses = ocl_host_get_free_address_space (root);
  guint64 allowed = MIN (in_cgroup, addresses);

  return kilobytes == UNKNOWN ? allowed : MIN (kilobytes * 1024, allowed);
}

guint64
ocl_host_get_total_memory (void)
{
  return (guint64) sysconf (_SC_PHYS_PAGES) * (guint64) sysconf (_SC_PAGESIZE);
}

static guint64
get_room_locked (void)
{
  guint64 available = ocl_host_get_free_memory (OCL_HOST_ROOT);

  return available - MIN (available, RESERVE_BYTES + unsettled_bytes);
}

guint64
ocl_host_get_room (void)
{
  OCL_SCOPED_LOCK (&claims_lock);
  return get_room_locked ();
}

void
ocl_host_trim (void)
{
#ifdef __GLIBC__
  malloc_trim (0);
#endif
}

static gboolean
fail_for_room (guint64 size, guint64 room, const gchar *what, GError **error)
{
  g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
      "The host has no room for %s: %" G_GUINT64_FORMAT " bytes are needed and %" G_GUINT64_FORMAT
      " are available. Free some memory, raise the container's limit, or use fewer streams, "
      "smaller frames or a smaller model.",
      what, size, room);
  return FALSE;
}

gboolean
ocl_host_claim (guint64 size, const gchar *what, GError **error)
{
  OCL_SCOPED_LOCK (&claims_lock);

  if (size < UNCHECKED_BYTES - unchecked_bytes) {
    unchecked_bytes += size;
  } else {
    guint64 room = get_room_locked ();

    if (size > room) {
      ocl_host_trim ();
      room = get_room_locked ();
    }
    unchecked_bytes = size <= room ? 0 : UNCHECKED_BYTES;
    if (size > room)
      return fail_for_room (size, room, what, error);
  }
  unsettled_bytes += size;
  return TRUE;
}

void
ocl_host_settle (guint64 size)
{
  OCL_SCOPED_LOCK (&claims_lock);
  unsettled_bytes -= size;
}

gpointer
ocl_host_try_malloc (guint64 size, const gchar *what, GError **error)
{
  if (!ocl_host_claim (size, what, error))
    return NULL;

  guint8 *data = size <= G_MAXSSIZE ? g_try_malloc (MAX ((gsize) size, 1)) : NULL;
  for (gsize i = 0; data != NULL && i < size; i += SMALLEST_PAGE)
    data[i] = 0;
  ocl_host_settle (size);
  if (data == NULL)
    fail_for_room (size, 0, what, error);
  return data;
}

static guint64
measure_cpu_quota (const gchar *folder)
{
  guint64 quota = read_number (folder, "cpu.max", "", 0);
  guint64 period = read_number (folder, "cpu.max", "", 1);

  if (quota == UNKNOWN) {
    quota = read_number (folder, "cpu.cfs_quota_us", "", 0);
    period = read_number (folder, "cpu.cfs_period_us", "", 0);
  }
  if (quota == UNKNOWN || period == UNKNOWN || period == 0)
    return UNKNOWN;
  return (quota + period - 1) / period;
}

guint
ocl_host_get_cpu_count (const gchar *root)
{
  cpu_set_t allowed;
  guint64 count = sched_getaffinity (0, sizeof (allowed), &allowed) == 0
      ? (guint) CPU_COUNT (&allowed)
      : g_get_num_processors ();
  guint64 quota = least_over_cgroups (root, "cpu", measure_cpu_quota);

  return (guint) CLAMP (quota, 1, count);
}

gchar *
ocl_host_find_forbidden_gpu (const gchar *root)
{
  g_autofree gchar *pattern = g_build_filename (
      root, "dev/{dri/renderD*,kfd,nvidiactl,nvidia[0-9]*,mali[0-9]*,galcore,kgsl-3d0}", NULL);
  gchar *forbidden = NULL;
  glob_t nodes;

  if (glob (pattern, GLOB_BRACE, NULL, &nodes) != 0)
    return NULL;
  for (gsize i = 0; i < nodes.gl_pathc && forbidden == NULL; i++) {
    if (faccessat (AT_FDCWD, nodes.gl_pathv[i], R_OK | W_OK, AT_EACCESS) != 0)
      forbidden = g_strdup (nodes.gl_pathv[i]);
  }
  globfree (&nodes);
  return forbidden;
}

gpointer
ocl_host_allocate (gsize size)
{
  gpointer data;

  /* Weights and frames are streamed through on every frame; huge pages spare the TLB. */
  if (posix_memalign (&data, size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, MAX (size, 1)) != 0)
    return NULL;
  if (size >= HUGE_PAGE)
    madvise (data, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return data;
}

void
ocl_host_release (gpointer data)
{
  free (data);
}
