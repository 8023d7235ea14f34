/* nnf.cl with a row per work-item, comparing four pixels at a time. */
#define WHOLE_ROWS
#include "kernels/flow/nnf.cl"
