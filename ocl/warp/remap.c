/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/remap.h"

#include "ocl/image/plane.h"

#define N_BINDINGS (2 * OCL_TEXEL_FRAME_BINDINGS)

static const OclRowsProgram program = { "warp/remap", "warp/remap.cpu", "warp/remap" };

struct _OclRemap
{
  OclStream *stream;
  OclMesh mesh;
  OclHostBlock *nodes;
  OclCommandList *list;
};

static void
get_bindings (
    const OclTexelFrame *source, const OclTexelFrame *target, OclBinding bindings[N_BINDINGS])
{
  ocl_texel_frame_get_bindings (source, bindings);
  ocl_texel_frame_get_bindings (target, bindings + OCL_TEXEL_FRAME_BINDINGS);
}

static OclCommandList *
record (OclRemap *remap, const OclTexelFrame *source, const OclTexelFrame *target, GError **error)
{
  OclStream *stream = remap->stream;
  OclContext *context = ocl_stream_get_context (stream);
  OclFamily best = ocl_context_get_family (context);
  OclFamily family = ocl_context_choose_family (context, best, program[best]);
  OclKernelDesc desc = ocl_rows_describe_kernel (program, family, "warp_remap");
  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &desc, error);
  gsize size = remap->nodes->size;
  g_autoptr (OclBuffer) mesh = kernel != NULL
      ? ocl_buffer_new (ocl_stream_get_account (stream), "mesh", size, NULL, error)
      : NULL;
  OclBinding placeholders[N_BINDINGS];

  if (mesh == NULL)
    return NULL;

  get_bindings (source, target, placeholders);
  ocl_stream_begin_recording (stream, "remap", placeholders, N_BINDINGS);
  ocl_stream_write (stream, mesh, 0, remap->mesh.nodes, size);
  for (guint i = 0; i < target->n_planes; i++)
    ocl_launch (stream, kernel,
        ocl_rows_get_range (family, target->planes[i].width, target->planes[i].height),
        ocl_texel_frame_get_arg (source), OCL_STRUCT (source->planes[i]),
        ocl_texel_frame_get_arg (target), OCL_STRUCT (target->planes[i]), OCL_BUFFER (mesh, size),
        OCL_INT (remap->mesh.columns));
  return ocl_stream_end_recording (stream, error);
}

static gboolean
allocate_mesh (OclRemap *remap, const OclTexelPlane *pixels, GError **error)
{
  OclMesh *mesh = &remap->mesh;

  mesh->columns = OCL_MESH_COUNT_NODES (pixels->width);
  mesh->rows = OCL_MESH_COUNT_NODES (pixels->height);

  g_autoptr (OclHostPool) pool = ocl_host_pool_new (
      ocl_stream_get_context (remap->stream), sizeof (OclPoint) * mesh->columns * mesh->rows);
  remap->nodes = ocl_host_pool_acquire (pool, error);
  if (remap->nodes == NULL)
    return FALSE;
  mesh->nodes = memset (remap->nodes->data, 0, remap->nodes->size);
  return TRUE;
}

OclRemap *
ocl_remap_new (OclStream *stream, const OclTexelFrame *shape, GError **error)
{
  g_autoptr (OclRemap) remap = g_new0 (OclRemap, 1);
  OclTexelFrame source, target;
  g_autoptr (OclBuffer) first = ocl_texel_frame_new_blank (&source, shape, stream, error);
  g_autoptr (OclBuffer) second =
      first != NULL ? ocl_texel_frame_new_blank (&target, shape, stream, error) : NULL;

  remap->stream = stream;
  if (second == NULL || !allocate_mesh (remap, &shape->planes[0], error))
    return NULL;
  remap->list = record (remap, &source, &target, error);
  if (remap->list == NULL)
    return NULL;
  ocl_remap_queue (remap, &source, &target);
  return ocl_stream_finish (stream, error) ? g_steal_pointer (&remap) : NULL;
}

void
ocl_remap_free (OclRemap *remap)
{
  ocl_command_list_unref (remap->list);
  g_clear_pointer (&remap->nodes, ocl_host_block_unref);
  g_free (remap);
}

const OclMesh *
ocl_remap_get_mesh (OclRemap *remap)
{
  return &remap->mesh;
}

void
ocl_remap_queue (OclRemap *remap, const OclTexelFrame *source, const OclTexelFrame *target)
{
  OclBinding bindings[N_BINDINGS];

  get_bindings (source, target, bindings);
  ocl_stream_replay (remap->stream, remap->list, bindings, N_BINDINGS);
}
