/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one pipeline per source in the application's own cl_context, and reads their vectors with
 * the application's own kernel. The field never leaves the device; two floats per frame do.
 *
 *   cc own-kernel.c -o own-kernel -DCL_TARGET_OPENCL_VERSION=120 \
 *       $(pkg-config --cflags --libs gstreamer-oclvision-1.0 OpenCL)
 *   ./own-kernel 'filesrc location=a.mp4 ! decodebin' 'filesrc location=b.mp4 ! decodebin'
 */
#include <CL/cl.h>
#include <gst/oclvision/oclvision.h>

static const char *kernel_source =
    "kernel void mean (global const float2 *field, int count, global float2 *result) {"
    "  float2 sum = 0;"
    "  for (int i = 0; i < count; i++) sum += field[i];"
    "  *result = sum / count;"
    "}";

/* A kernel object holds its arguments, so each streaming thread has its own. */
typedef struct
{
  guint number;
  GstElement *pipeline;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem result;
} Camera;

static void
check (cl_int status, const char *call)
{
  if (status != CL_SUCCESS) {
    g_printerr ("%s failed with OpenCL error %d\n", call, status);
    exit (EXIT_FAILURE);
  }
}

static void
on_frame (GstElement *sink, GstBuffer *buffer, GstPad *pad, Camera *camera)
{
  GstOclVisionFlowMeta *flow = gst_buffer_get_ocl_vision_flow_meta (buffer);

  if (flow == NULL || flow->device_vectors == NULL)
    return;

  cl_mem field = gst_ocl_vision_memory_get_cl_mem (flow->device_vectors);
  cl_int count = (cl_int) (flow->grid_width * flow->grid_height);
  cl_float mean[2];

  check (clSetKernelArg (camera->kernel, 0, sizeof (cl_mem), &field), "clSetKernelArg");
  check (clSetKernelArg (camera->kernel, 1, sizeof count, &count), "clSetKernelArg");
  check (clSetKernelArg (camera->kernel, 2, sizeof (cl_mem), &camera->result), "clSetKernelArg");
  check (clEnqueueNDRangeKernel (
             camera->queue, camera->kernel, 1, NULL, &(size_t){ 1 }, NULL, 0, NULL, NULL),
      "clEnqueueNDRangeKernel");
  /* This waits, so the kernel is done with the field before the buffer is let go. */
  check (clEnqueueReadBuffer (
             camera->queue, camera->result, CL_TRUE, 0, sizeof mean, mean, 0, NULL, NULL),
      "clEnqueueReadBuffer");
  g_print ("camera %u: motion %+.1f %+.1f\n", camera->number, mean[0], mean[1]);
}

static void
camera_start (Camera *camera, const char *source, GstOclVisionContext *context, cl_program program)
{
  cl_context opencl = gst_ocl_vision_context_get_cl_context (context);
  cl_int status;

  camera->queue =
      clCreateCommandQueue (opencl, gst_ocl_vision_context_get_cl_device (context), 0, &status);
  check (status, "clCreateCommandQueue");
  camera->kernel = clCreateKernel (program, "mean", &status);
  check (status, "clCreateKernel");
  camera->result = clCreateBuffer (opencl, CL_MEM_WRITE_ONLY, sizeof (cl_float2), NULL, &status);
  check (status, "clCreateBuffer");

  g_autofree gchar *description = g_strconcat (source,
      " ! videoconvert ! patchmatchflow output=device ! fakesink name=sink signal-handoffs=true",
      NULL);
  g_autoptr (GError) error = NULL;
  camera->pipeline = gst_parse_launch (description, &error);
  if (error != NULL) {
    g_printerr ("%s\n", error->message);
    exit (EXIT_FAILURE);
  }

  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (camera->pipeline), "sink");
  g_autoptr (GstContext) shared = gst_ocl_vision_context_to_gst_context (context);
  g_signal_connect (sink, "handoff", G_CALLBACK (on_frame), camera);
  gst_element_set_context (camera->pipeline, shared);
  gst_element_set_state (camera->pipeline, GST_STATE_PLAYING);
}

static gboolean
camera_finish (Camera *camera)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (camera->pipeline);
  g_autoptr (GstMessage) end =
      gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR) {
    gst_message_parse_error (end, &error, NULL);
    g_printerr ("camera %u: %s\n", camera->number, error->message);
  }
  gst_element_set_state (camera->pipeline, GST_STATE_NULL);
  gst_object_unref (camera->pipeline);
  clReleaseMemObject (camera->result);
  clReleaseKernel (camera->kernel);
  clReleaseCommandQueue (camera->queue);
  return error == NULL;
}

int
main (int argc, char **argv)
{
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;

  gst_init (&argc, &argv);
  if (argc < 2) {
    g_printerr ("Usage: %s SOURCE...\n", argv[0]);
    return 2;
  }

  check (clGetPlatformIDs (1, &platform, NULL), "clGetPlatformIDs");
  check (clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  cl_context opencl = clCreateContext (NULL, 1, &device, NULL, NULL, &status);
  check (status, "clCreateContext");
  cl_program program = clCreateProgramWithSource (opencl, 1, &kernel_source, NULL, &status);
  check (status, "clCreateProgramWithSource");
  check (clBuildProgram (program, 1, &device, NULL, NULL, NULL), "clBuildProgram");

  g_autoptr (GError) error = NULL;
  g_autoptr (GstOclVisionContext) context =
      gst_ocl_vision_context_new_wrapped (opencl, device, &error);
  if (context == NULL) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  g_autofree Camera *cameras = g_new0 (Camera, argc);
  gboolean succeeded = TRUE;
  for (int i = 1; i < argc; i++) {
    cameras[i].number = (guint) i;
    camera_start (&cameras[i], argv[i], context, program);
  }
  for (int i = 1; i < argc; i++)
    succeeded &= camera_finish (&cameras[i]);

  clReleaseProgram (program);
  clReleaseContext (opencl);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
