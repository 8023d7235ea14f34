/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/base/child.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ocl/base/lock.h"

/* Room for a sentence and the start of a build log. */
#define MAX_MESSAGE_BYTES 8192
#define SEPARATOR "\x1f"

#define TICK_MS 100

/* However busy the machine is, a wait ends after this many times its limit. */
#define MAX_STRETCH 20

/* A thread of its own reaps the helper, so that one that leaves when idle is no zombie, and one
 * that is stuck in a GPU's kernel module holds nobody up. That thread has a reference too. */
struct _OclChild
{
  GPid pid;
  gint socket;
  GMutex lock;
  GCond ended;
  gboolean has_ended;
  gint signal;
};

gchar *
ocl_child_find_program (const gchar *name)
{
  static const gchar in_this_library = 0;
  Dl_info library;

  if (dladdr (&in_this_library, &library) == 0)
    return g_strdup (name);

  g_autofree gchar *folder = g_path_get_dirname (library.dli_fname);
  return g_build_filename (folder, name, NULL);
}

gboolean
ocl_message_send (gint socket, const gchar *const *message)
{
  g_autofree gchar *text = g_strjoinv (SEPARATOR, (gchar **) message);
  gsize size = MIN (strlen (text), MAX_MESSAGE_BYTES);

  return TEMP_FAILURE_RETRY (send (socket, text, size, MSG_NOSIGNAL)) > 0;
}

GStrv
ocl_message_receive (gint socket)
{
  gchar bytes[MAX_MESSAGE_BYTES];
  gssize size = TEMP_FAILURE_RETRY (recv (socket, bytes, sizeof (bytes), 0));

  if (size <= 0)
    return NULL;

  g_autofree gchar *text = g_utf8_make_valid (bytes, size);
  return g_strsplit (text, SEPARATOR, -1);
}

static void
clear_child (gpointer data)
{
  OclChild *child = data;

  g_cond_clear (&child->ended);
  g_mutex_clear (&child->lock);
}

static gpointer
reap (gpointer data)
{
  OclChild *child = data;
  siginfo_t info = { 0 };

  /* The pid stays taken until has_ended is set, so that no other process is killed under it. */
  TEMP_FAILURE_RETRY (waitid (P_PID, (id_t) child->pid, &info, WEXITED | WNOWAIT));

  g_mutex_lock (&child->lock);
  waitpid (child->pid, NULL, WNOHANG);
  child->has_ended = TRUE;
  child->signal = info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED ? info.si_status : 0;
  g_cond_signal (&child->ended);
  g_mutex_unlock (&child->lock);
  g_atomic_rc_box_release_full (child, clear_child);
  return NULL;
}

OclChild *
ocl_child_new (const gchar *const *argv, GError **error)
{
  const GSpawnFlags flags =
      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
  const gint target = OCL_CHILD_SOCKET;
  gint ends[2];
  GPid pid;

  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    g_set_error (error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%s", g_strerror (errno));
    return NULL;
  }

  gboolean started = g_spawn_async_with_pipes_and_fds (NULL, argv, NULL, flags, NULL, NULL, -1, -1,
      -1, &ends[1], &target, 1, &pid, NULL, NULL, NULL, error);
  close (ends[1]);
  if (!started) {
    close (ends[0]);
    return NULL;
  }

  OclChild *child = g_atomic_rc_box_new0 (OclChild);
  child->pid = pid;
  child->socket = ends[0];
  g_mutex_init (&child->lock);
  g_cond_init (&child->ended);

  GThread *reaper =
      g_thread_try_new ("oclvision-reap", reap, g_atomic_rc_box_acquire (child), error);
  if (reaper == NULL) {
    ocl_child_free (child);
    reap (child);
    return NULL;
  }
  g_thread_unref (reaper);
  return child;
}

void
ocl_child_free (OclChild *child)
{
  close (child->socket);
  g_mutex_lock (&child->lock);
  if (!child->has_ended)
    kill (child->pid, SIGKILL);
  g_mutex_unlock (&child->lock);
  g_atomic_rc_box_release_full (child, clear_child);
}

gboolean
ocl_child_send (OclChild *child, const gchar *const *message)
{
  return ocl_message_send (child->socket, message);
}

/* Microseconds, summed over a process's threads. Zeros where the system does not tell. */
typedef struct
{
  gint64 running;
  gint64 ready; /* but waiting for a core */
} Times;

static Times
read_times (GPid pid)
{
  g_autofree gchar *folder = g_strdup_printf ("/proc/%d/task", pid);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  Times times = { 0 };

  for (const gchar *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;) {
    g_autofree gchar *path = g_build_filename (folder, name, "schedstat", NULL);
    g_autofree gchar *text = NULL;
    gchar *next;

    if (g_file_get_contents (path, &text, NULL, NULL)) {
      times.running += g_ascii_strtoll (text, &next, 10) / 1000;
      times.ready += g_ascii_strtoll (next, NULL, 10) / 1000;
    }
  }
  return times;
}

static gboolean
has_ended (OclChild *child)
{
  OCL_SCOPED_LOCK (&child->lock);
  return child->has_ended;
}

GStrv
ocl_child_receive (OclChild *child, gint64 limit, gboolean *timed_out)
{
  struct pollfd ready = { .fd = child->socket, .events = POLLIN };
  Times start = read_times (child->pid);
  gint64 waited = 0; /* counted in ticks, so that a suspended machine adds nothing */

  *timed_out = FALSE;
  while (!*timed_out) {
    /* A process that the helper started may keep the socket open after it. */
    gboolean is_last_look = has_ended (child);
    gint64 before = g_get_monotonic_time ();

    if (poll (&ready, 1, is_last_look ? 0 : TICK_MS) > 0)
      return ocl_message_receive (child->socket);
    if (is_last_look)
      return NULL;

    waited += MIN (g_get_monotonic_time () - before, TICK_MS * G_TIME_SPAN_MILLISECOND);
    if (waited >= limit) {
      Times now = read_times (child->pid);
      gint64 had = MAX (now.running - start.running, waited - (now.ready - start.ready));

      *timed_out = had >= limit || waited >= MAX_STRETCH * limit;
    }
  }
  return NULL;
}

gint
ocl_child_get_signal (OclChild *child)
{
  /* Its socket closes a moment before it can be reaped. */
  gint64 deadline = g_get_monotonic_time () + 5 * G_TIME_SPAN_SECOND;

  OCL_SCOPED_LOCK (&child->lock);
  while (!child->has_ended && g_cond_wait_until (&child->ended, &child->lock, deadline))
    continue;
  return child->signal;
}
