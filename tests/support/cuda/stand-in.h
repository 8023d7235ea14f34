/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stand-in for NVIDIA's libcuda.so.1, which a test gets by linking it, and a program that a test
 * starts through LD_LIBRARY_PATH.
 *
 * Device pointers are host pointers. Work on a stream is put off until someone waits for it, and a
 * portable kernel then runs as `native` compiled it, so not on halves. A GPU program loads, but its
 * launch is refused. As on a GPU, a call needs a current context, and a kernel that is given memory
 * which is gone ruins every context of the process, present and future. */
#pragma once

#include "ocl/runtime/cuda/api.h"

#define TEST_CUDA_ERROR_INVALID_CONTEXT 201
#define TEST_CUDA_ERROR_UNKNOWN 999

/* Change it only while no other thread is in the driver. */
typedef struct
{
  /* What the machine has */
  gint version; /* of CUDA, as 12040 */
  CUresult start_result; /* of cuInit() */
  gint n_devices;
  const gchar *name;
  gint capability;
  gboolean is_integrated;
  gboolean is_slow; /* work is done only once someone blocks; else at the second query */
  gboolean skips_kernels; /* every launch then succeeds, and does nothing */
  gsize room; /* device memory that can still be allocated */

  /* After @fail_after calls of @failing, or of any function if that is NULL, the next @n_failures
   * return @failure. An illegal address stays, as @ruin. */
  const gchar *failing;
  guint fail_after, n_failures;
  CUresult failure;

  /* What has happened */
  CUresult ruin;
  gint n_objects; /* that have been made and not destroyed */
  guint n_faults, n_builds, n_launches, n_instantiations, n_node_updates, n_graph_launches;
  guint n_early_starts; /* edges of graphs that let a kernel start before the last has ended */
  guint n_queries, n_blocks; /* on events */
  guint n_frame_downloads; /* by libgstcuda */
  guint n_spins; /* calls in which the real driver would have spun until queued work was done */
} TestCuda;

extern TestCuda test_cuda;

/* One H100 that works, with every count but @n_objects at 0. */
void test_cuda_reset (void);

/* The contexts on the calling thread's stack. */
guint test_cuda_get_depth (void);
