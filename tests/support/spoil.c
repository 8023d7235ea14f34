/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/spoil.h"

#include <dlfcn.h>
#include <signal.h>

#include "ocl/base/lock.h"
#include "ocl/runtime/programs.h"

/* A quarter to a half of a float, less of a half, and a quarter of a byte's range. */
#define EXCESS 0x00400040u

/* As a float and as two halves. */
#define NOT_A_NUMBER 0x7fff7fffu

struct _TestLaunch
{
  cl_command_queue queue;
  TestSpoil how;
  cl_mem buffers[OCL_MAX_PARAMETERS];
  GArray *before[OCL_MAX_PARAMETERS];
};

static GMutex lock;
static const OclProgramSource *victim_program;
static const gchar *victim_kernel;
static TestSpoil fault;
static GHashTable *arguments; /* kernel -> cl_mem[OCL_MAX_PARAMETERS] */

__attribute__ ((constructor)) static void
create_table (void)
{
  arguments = g_hash_table_new_full (NULL, NULL, NULL, g_free);
}

void
test_driver_spoil_kernel (const gchar *program, const gchar *kernel, TestSpoil how)
{
  OCL_SCOPED_LOCK (&lock);
  victim_program = ocl_program_find (program);
  victim_kernel = g_intern_string (kernel);
  fault = how;
}

void
test_spoil_reset (void)
{
  test_driver_spoil_kernel (NULL, NULL, TEST_SPOIL_EXCESS);
}

gboolean
test_spoil_is_scripted (void)
{
  OCL_SCOPED_LOCK (&lock);
  return victim_program != NULL;
}

void
test_spoil_note_argument (cl_kernel kernel, guint index, cl_mem buffer)
{
  OCL_SCOPED_LOCK (&lock);
  if (!g_hash_table_contains (arguments, kernel))
    g_hash_table_insert (arguments, kernel, g_new0 (cl_mem, OCL_MAX_PARAMETERS));
  ((cl_mem *) g_hash_table_lookup (arguments, kernel))[index] = buffer;
}

void
test_spoil_forget (gpointer object)
{
  OCL_SCOPED_LOCK (&lock);
  g_hash_table_remove (arguments, object);
}

static gboolean
is_victim (cl_kernel kernel)
{
  gchar name[64] = "";
  cl_program program = NULL;
  gsize size = 0;

  clGetKernelInfo (kernel, CL_KERNEL_FUNCTION_NAME, sizeof (name), name, NULL);
  if (!g_str_equal (name, victim_kernel))
    return FALSE;

  clGetKernelInfo (kernel, CL_KERNEL_PROGRAM, sizeof (cl_program), &program, NULL);
  REAL (clGetProgramInfo) (program, CL_PROGRAM_SOURCE, 0, NULL, &size);
  g_autofree gchar *source = g_malloc0 (size + 1);
  REAL (clGetProgramInfo) (program, CL_PROGRAM_SOURCE, size, source, NULL);
  return g_str_equal (source, victim_program->source);
}

static GArray *
read_words (cl_command_queue queue, cl_mem buffer)
{
  GArray *words = g_array_new (FALSE, FALSE, sizeof (guint32));
  gsize size = 0;

  clGetMemObjectInfo (buffer, CL_MEM_SIZE, sizeof (size), &size, NULL);
  g_array_set_size (words, size / 4);
  REAL (clEnqueueReadBuffer) (queue, buffer, CL_TRUE, 0, size / 4 * 4, words->data, 0, NULL, NULL);
  return words;
}

TestLaunch *
test_spoil_begin (cl_command_queue queue, cl_kernel kernel)
{
  OCL_SCOPED_LOCK (&lock);
  if (victim_program == NULL || !is_victim (kernel))
    return NULL;
  if (fault == TEST_SPOIL_CRASH)
    abort ();
  if (fault == TEST_SPOIL_KILL)
    raise (SIGKILL);
  while (fault == TEST_SPOIL_HANG)
    g_usleep (G_USEC_PER_SEC);

  TestLaunch *launch = g_new0 (TestLaunch, 1);
  launch->queue = queue;
  launch->how = fault;
  memcpy (launch->buffers, g_hash_table_lookup (arguments, kernel), sizeof (launch->buffers));
  for (guint i = 0; i < OCL_MAX_PARAMETERS; i++) {
    if (launch->buffers[i] != NULL)
      launch->before[i] = read_words (queue, launch->buffers[i]);
  }
  return launch;
}

/* A kernel's output is whatever it changed. */
static void
spoil_changes (TestSpoil how, const GArray *before, GArray *after)
{
  for (guint i = 0; i < after->len; i++) {
    guint32 old = g_array_index (before, guint32, i), *word = &g_array_index (after, guint32, i);

    if (*word == old)
      continue;
    if (how == TEST_SPOIL_LOST)
      *word = old;
    else if (*word > 0 && *word <= G_MAXUINT8) /* a count or an index */
      *word += 1;
    else
      *word = how == TEST_SPOIL_NAN ? NOT_A_NUMBER : *word + EXCESS;
  }
}

void
test_spoil_end (TestLaunch *launch)
{
  GArray *after[OCL_MAX_PARAMETERS] = { NULL };

  /* One buffer may be several arguments, so all are read before any is written. */
  for (guint i = 0; i < OCL_MAX_PARAMETERS; i++) {
    if (launch->buffers[i] != NULL)
      after[i] = read_words (launch->queue, launch->buffers[i]);
  }
  for (guint i = 0; i < OCL_MAX_PARAMETERS; i++) {
    if (after[i] == NULL)
      continue;
    spoil_changes (launch->how, launch->before[i], after[i]);
    REAL (clEnqueueWriteBuffer)
    (launch->queue, launch->buffers[i], CL_TRUE, 0, after[i]->len * sizeof (guint32),
        after[i]->data, 0, NULL, NULL);
    g_array_unref (after[i]);
    g_array_unref (launch->before[i]);
  }
  g_free (launch);
}
