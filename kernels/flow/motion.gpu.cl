/* Flow mode, with few launches and patches read by the word. level.h describes the planes.
 * -DNVIDIA_PTX allows inline PTX. */
#define FOR_GPU
#include "kernels/flow/match.gpu.h"
#include "kernels/flow/common.h"
#include "kernels/flow/solve.gpu.h"
