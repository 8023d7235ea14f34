/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A misbehaving OpenCL driver. A test that links driver_dep has every cl*() call of the engine pass
 * through here on its way to the real driver. Run it with device=opencl-cpu, or, after
 * test_driver_pose_as_gpu(), with `gpu` or `auto`. Thread-safe. */
#pragma once

#include <CL/cl.h>
#include <glib.h>

/* Ends all misbehaviour and zeroes the counts of calls and faults. */
void test_driver_reset (void);

/* After letting @skip calls of @function (NULL for any) pass, fails the next @count with @status.
 * A call that releases an object still does so. */
void test_driver_fail_calls (const gchar *function, guint skip, guint count, cl_int status);

/* After @skip commands, accepts the next @count but never runs them; their events report failure.
 */
void test_driver_fail_commands (guint skip, guint count);

/* Device memory ends at @bytes; host-backed buffers do not count. A @lazy driver grants the buffer
 * and refuses the first command that uses it. */
void test_driver_limit_memory (guint64 bytes, gboolean lazy);

/* Refuses every buffer of more than @size bytes, host-backed or not. */
void test_driver_limit_buffers (gsize size);

/* Refuses launches with larger groups than @size, although it reports that it takes them. */
void test_driver_limit_groups (gsize size);

/* Fails the build of every program whose source holds @text, such as ".cpu.cl". @text is not
 * copied. Cached binaries are refused meanwhile. */
void test_driver_refuse_programs (const gchar *text);

/* Every read returns wrong bytes, and no error. */
void test_driver_corrupt_reads (void);

typedef enum
{
  TEST_SPOIL_EXCESS, /* all that it writes is too large */
  TEST_SPOIL_LOST, /* what it writes does not arrive */
  TEST_SPOIL_NAN, /* it writes NaN */
  TEST_SPOIL_CRASH,
  TEST_SPOIL_HANG,
  TEST_SPOIL_KILL, /* the process is killed, as when memory runs out */
} TestSpoil;

/* Has each launch of one kernel go wrong, with no error. Cached binaries are refused meanwhile. */
void test_driver_spoil_kernel (const gchar *program, const gchar *kernel, TestSpoil how);

/* The CPU device claims to be a discrete GPU named "Mock GPU", with a driver of @version. */
void test_driver_pose_as_gpu (const gchar *version);

/* The platforms list no devices. */
void test_driver_hide_devices (void);

/* Calls of @function (NULL for all), commands queued, and faults injected, since the last reset. */
guint test_driver_count_calls (const gchar *function);
guint test_driver_count_commands (void);
guint test_driver_count_faults (void);

/* The bytes that were sent to the device since the last reset. */
guint64 test_driver_count_written_bytes (void);

/* References held now to contexts, queues, buffers, programs, kernels and events. */
gint test_driver_count_objects (void);
