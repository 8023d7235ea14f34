/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's compiler, launches and graphs. A binary is a program's name, a line break and its
 * PTX, from which the sizes of the kernels' parameters are read as the real driver would. */
#include <stdlib.h>

#include "ocl/runtime/programs.h"
#include "tests/support/cuda/internal.h"

#define MAX_GRID_HEIGHT 65535

struct CUlinkState_st
{
  gchar *log, *binary;
  gsize log_size;
};

struct CUfunc_st
{
  const OclSignature *signature;
  gboolean waits; /* for the kernel before it, so that it may be started early */
  guint sizes[OCL_MAX_PARAMETERS + 1]; /* of its parameters, the last of which is the band */
};

struct CUmod_st
{
  const OclProgramSource *source;
  struct CUfunc_st functions[];
};

/* A launch with a copy of its arguments. */
struct CUgraphNode_st
{
  CUDA_KERNEL_NODE_PARAMS params;
  gpointer values[OCL_MAX_PARAMETERS + 1];
  guint index; /* in its graph */
  gboolean follows; /* it depends on the node before it */
};

/* Also a CUgraphExec. */
struct CUgraph_st
{
  GPtrArray *nodes;
};

CUresult
cuLinkCreate_v2 (guint n_options, gint *options, gpointer *values, CUlinkState *state)
{
  ENTER ();
  g_assert_true (n_options == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER);
  *state = stand_in_new (sizeof (**state));
  (*state)->log = values[0];
  (*state)->log_size = GPOINTER_TO_UINT (values[1]);
  return CUDA_SUCCESS;
}

CUresult
cuLinkAddData_v2 (CUlinkState state, gint type, gpointer data, gsize size, const gchar *name,
    guint n_options, gint *options, gpointer *values)
{
  const gchar *target = strstr (data, ".target sm_");

  g_strlcpy (state->log, "ptxas fatal: it is no good", state->log_size);
  ENTER ();
  if (target == NULL || strtol (strchr (target, '_') + 1, NULL, 10) > test_cuda.capability ||
      strstr (data, "OCL_OPTION") != NULL ||
      (strstr (data, "griddepcontrol") != NULL && strstr (data, "7.8\n.target sm_90") == NULL))
    return CUDA_ERROR_INVALID_PTX;

  *state->log = '\0';
  state->binary = g_strconcat (name, "\n", data, NULL);
  test_cuda.n_builds++;
  return CUDA_SUCCESS;
}

CUresult
cuLinkComplete (CUlinkState state, gpointer *binary, gsize *size)
{
  ENTER ();
  *binary = state->binary;
  *size = strlen (state->binary) + 1;
  return CUDA_SUCCESS;
}

CUresult
cuLinkDestroy (CUlinkState state)
{
  g_free (state->binary);
  return stand_in_free (state);
}

/* Each is ".param .u64 NAME", with another type, or ".param .align 4 .b8 NAME[SIZE]". */
static void
read_parameters (CUfunction function, const gchar *ptx)
{
  g_autofree gchar *opening = g_strdup_printf (".entry %s(", function->signature->name);
  const gchar *start = strstr (ptx, opening);

  g_assert_nonnull (start);
  function->waits = g_str_has_prefix (strchr (start, '{'), "{\ngriddepcontrol.wait;");

  g_autofree gchar *list = g_strndup (start, strcspn (start, ")"));
  g_auto (GStrv) parameters = g_strsplit (list, ",", -1);

  g_assert_cmpuint (g_strv_length (parameters), ==, function->signature->n_parameters + 1);
  for (guint i = 0; parameters[i] != NULL; i++) {
    const gchar *extent = strchr (parameters[i], '[');

    function->sizes[i] = extent != NULL ? strtoul (extent + 1, NULL, 10)
        : strstr (parameters[i], "64 ") ? 8
                                        : 4;
  }
}

CUresult
cuModuleLoadData (CUmodule *module, gconstpointer binary)
{
  ENTER ();
  g_autofree gchar *name = g_strndup (binary, strcspn (binary, "\n"));
  const OclProgramSource *source = ocl_program_find (name);

  if (source == NULL)
    return CUDA_ERROR_INVALID_IMAGE;
  *module = stand_in_new (sizeof (**module) + source->n_kernels * sizeof (struct CUfunc_st));
  (*module)->source = source;
  for (guint i = 0; i < source->n_kernels; i++) {
    (*module)->functions[i].signature = &source->kernels[i];
    read_parameters (&(*module)->functions[i], binary);
  }
  return CUDA_SUCCESS;
}

CUresult
cuModuleUnload (CUmodule module)
{
  return stand_in_free (module);
}

CUresult
cuModuleGetFunction (CUfunction *function, CUmodule module, const gchar *name)
{
  ENTER ();
  for (guint i = 0; i < module->source->n_kernels; i++) {
    *function = &module->functions[i];
    if (g_str_equal ((*function)->signature->name, name))
      return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult
cuFuncGetAttribute (gint *value, gint attribute, CUfunction function)
{
  ENTER ();
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
  return CUDA_SUCCESS;
}

static CUresult
check_launch (const CUDA_KERNEL_NODE_PARAMS *params)
{
  if (params->grid[1] > MAX_GRID_HEIGHT || params->grid[2] > MAX_GRID_HEIGHT)
    return CUDA_ERROR_INVALID_VALUE;
  if (params->function->signature->native == NULL && !test_cuda.skips_kernels)
    return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  return CUDA_SUCCESS;
}

static CUgraphNode
node_new (const CUDA_KERNEL_NODE_PARAMS *params, guint index)
{
  CUgraphNode node = g_new0 (struct CUgraphNode_st, 1);

  node->params = *params;
  node->params.arguments = node->values;
  node->index = index;
  for (guint i = 0; i <= params->function->signature->n_parameters; i++)
    node->values[i] = g_memdup2 (params->arguments[i], params->function->sizes[i]);
  return node;
}

static void
node_free (gpointer data)
{
  CUgraphNode node = data;

  for (guint i = 0; i < G_N_ELEMENTS (node->values); i++)
    g_free (node->values[i]);
  g_free (node);
}

static CUresult
run_node (gpointer data)
{
  CUgraphNode node = data;
  const guint *grid = node->params.grid, *block = node->params.block;
  const OclSignature *signature = node->params.function->signature;
  const guint32 first_y = *(guint32 *) node->values[signature->n_parameters] * block[1];
  guint target = 0;

  /* The last instruction set is one that every CPU has, or the only one that was built. */
  while (ocl_native_targets[target + 1] != NULL)
    target++;
  for (guint i = 0; i < signature->n_parameters; i++) {
    if (signature->parameters[i].type == OCL_ARG_BUFFER &&
        !stand_in_is_mapped (*(CUdeviceptr *) node->values[i]))
      return CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  for (guint z = 0; !test_cuda.skips_kernels && z < grid[2] * block[2]; z++) {
    for (guint y = first_y; y < first_y + grid[1] * block[1]; y++)
      signature->native[target]((const gconstpointer *) node->values, 0, grid[0] * block[0], y, z);
  }
  return CUDA_SUCCESS;
}

static CUresult
queue_launch (const CUDA_KERNEL_NODE_PARAMS *params, CUstream stream)
{
  return stand_in_queue (stream, (Work){ run_node, node_free, node_new (params, 0) });
}

CUresult
cuLaunchKernel (CUfunction function, guint grid_x, guint grid_y, guint grid_z, guint block_x,
    guint block_y, guint block_z, guint shared_bytes, CUstream stream, gpointer *arguments,
    gpointer *extra)
{
  CUDA_KERNEL_NODE_PARAMS params = { function, { grid_x, grid_y, grid_z },
    { block_x, block_y, block_z }, shared_bytes, arguments, extra };

  ENTER ();
  if (check_launch (&params) != CUDA_SUCCESS)
    return check_launch (&params);
  test_cuda.n_launches++;
  return queue_launch (&params, stream);
}

CUresult
cuGraphCreate (CUgraph *graph, guint flags)
{
  ENTER ();
  *graph = stand_in_new (sizeof (**graph));
  (*graph)->nodes = g_ptr_array_new_with_free_func (node_free);
  return CUDA_SUCCESS;
}

CUresult
cuGraphDestroy (CUgraph graph)
{
  g_ptr_array_unref (graph->nodes);
  return stand_in_free (graph);
}

CUresult
cuGraphAddKernelNode (CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
    gsize n_dependencies, const CUDA_KERNEL_NODE_PARAMS *params)
{
  guint index = graph->nodes->len;

  ENTER ();
  if (check_launch (params) != CUDA_SUCCESS)
    return check_launch (params);
  *node = node_new (params, index);
  (*node)->follows = n_dependencies == 1 && dependencies[0]->index + 1 == index;
  g_ptr_array_add (graph->nodes, *node);
  return CUDA_SUCCESS;
}

CUresult
cuGraphAddDependencies_v2 (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
    const CUgraphEdgeData *edges, gsize count)
{
  ENTER ();
  g_assert_true (count == 1 && edges->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
  to[0]->follows = from[0]->index + 1 == to[0]->index && to[0]->params.function->waits;
  test_cuda.n_early_starts++;
  return CUDA_SUCCESS;
}

CUresult
cuGraphInstantiateWithFlags (CUgraphExec *exec, CUgraph graph, guint64 flags)
{
  ENTER ();
  CUgraph copy = stand_in_new (sizeof (*copy));

  copy->nodes = g_ptr_array_new_with_free_func (node_free);
  for (guint i = 0; i < graph->nodes->len; i++) {
    CUgraphNode node = graph->nodes->pdata[i];

    /* Nodes run in the order of their making, so only a chain is right. */
    g_assert_true (i == 0 || node->follows);
    g_ptr_array_add (copy->nodes, node_new (&node->params, i));
  }
  *exec = (CUgraphExec) copy;
  test_cuda.n_instantiations++;
  return CUDA_SUCCESS;
}

CUresult
cuGraphExecKernelNodeSetParams (
    CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params)
{
  ENTER ();
  gpointer *place = &((CUgraph) exec)->nodes->pdata[node->index];

  node_free (*place);
  *place = node_new (params, node->index);
  test_cuda.n_node_updates++;
  return CUDA_SUCCESS;
}

CUresult
cuGraphExecDestroy (CUgraphExec exec)
{
  return cuGraphDestroy ((CUgraph) exec);
}

CUresult
cuGraphLaunch (CUgraphExec exec, CUstream stream)
{
  const GPtrArray *nodes = ((CUgraph) exec)->nodes;

  ENTER ();
  for (guint i = 0; i < nodes->len; i++)
    queue_launch (&((CUgraphNode) nodes->pdata[i])->params, stream);
  test_cuda.n_graph_launches++;
  return CUDA_SUCCESS;
}
