/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recorded run of launches as a CUDA graph: a chain of kernel nodes that is instantiated once. A
 * replay updates in place only the nodes whose arguments have changed.
 *
 * Most kernels of a frame take a few microseconds, which is also the gap between two launches.
 * Where the GPU can, each is therefore launched while the one before it is ending. */
#include "ocl/runtime/cuda/session.h"

struct _OclSequence
{
  OclSession *session;
  CUgraph graph; /* kept, since updates name its nodes */
  CUgraphExec exec;
  CUgraphNode nodes[];
};

static gboolean
build (OclSequence *sequence, const OclCommand *launches, guint n_launches, GError **error)
{
  static const CUgraphEdgeData early_start = { CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
    .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC };
  const gboolean overlaps = sequence->session->overlaps;

  if (!OCL_CUDA_TRY (error, cuGraphCreate, &sequence->graph, 0))
    return FALSE;

  for (guint i = 0; i < n_launches; i++) {
    OclCudaLaunch launch;

    ocl_cuda_launch_init (&launch, &launches[i].launch);
    /* Beside the work of so many groups, a graph would save nothing. */
    if (launch.band.total > OCL_CUDA_MAX_BAND)
      return FALSE;
    if (!OCL_CUDA_TRY (error, cuGraphAddKernelNode, &sequence->nodes[i], sequence->graph,
            i > 0 ? &sequence->nodes[i - 1] : NULL, i > 0 && !overlaps, &launch.params))
      return FALSE;
    if (i > 0 && overlaps &&
        !OCL_CUDA_TRY (error, cuGraphAddDependencies, sequence->graph, &sequence->nodes[i - 1],
            &sequence->nodes[i], &early_start, 1))
      return FALSE;
  }
  return OCL_CUDA_TRY (error, cuGraphInstantiateWithFlags, &sequence->exec, sequence->graph, 0);
}

OclSequence *
ocl_cuda_sequence_new (
    OclQueue *queue, const OclCommand *launches, guint n_launches, GError **error)
{
  OclSequence *sequence = g_malloc0 (sizeof (OclSequence) + n_launches * sizeof (CUgraphNode));

  sequence->session = ocl_cuda_queue_get_session (queue);
  OCL_CUDA_ENTER (sequence->session);
  if (!build (sequence, launches, n_launches, error))
    g_clear_pointer (&sequence, ocl_cuda_sequence_free);
  return sequence;
}

/* An update holds from the next launch on, and leaves those alone that are still running. */
gboolean
ocl_cuda_sequence_enqueue (OclQueue *queue, OclSequence *sequence, const OclCommand *launches,
    guint n_launches, GError **error)
{
  OCL_CUDA_ENTER (sequence->session);

  for (guint i = 0; i < n_launches; i++) {
    OclCudaLaunch launch;

    if (launches[i].launch.changed == 0)
      continue;
    ocl_cuda_launch_init (&launch, &launches[i].launch);
    if (!OCL_CUDA_TRY (error, cuGraphExecKernelNodeSetParams, sequence->exec, sequence->nodes[i],
            &launch.params))
      return FALSE;
  }
  return OCL_CUDA_TRY (error, cuGraphLaunch, sequence->exec, ocl_cuda_queue_use (queue));
}

void
ocl_cuda_sequence_free (OclSequence *sequence)
{
  OCL_CUDA_ENTER (sequence->session);

  if (sequence->exec != NULL)
    ocl_cuda.cuGraphExecDestroy (sequence->exec);
  if (sequence->graph != NULL)
    ocl_cuda.cuGraphDestroy (sequence->graph);
  g_free (sequence);
}
