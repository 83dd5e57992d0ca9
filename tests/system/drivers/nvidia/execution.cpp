// The stand-in driver's contexts, memory and kernels. The card's memory is the host's, and its work
// is only a time until which it is busy.

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstring>
#include <optional>
#include <sstream>
#include <thread>

#include "tests/system/drivers/nvidia/controls.hpp"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
struct CUctx_st {
  int card = 0;
  bool blocks = false;
  Clock::time_point busy_until;
  std::optional<CUstream> first_stream;
  bool has_second_stream = false;
};
struct CUevent_st {
  bool blocks = false;
  Clock::time_point at;
};
struct CUstream_st {};
struct CUmod_st {
  std::string ptx;
};
struct CUfunc_st {
  std::string name;
};
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

namespace {

using namespace stand_in;

/// About what a real driver takes of the calling thread.
constexpr auto kLaunchCost = 3us;
/// Launches wait once the card is this far behind.
constexpr auto kLongestQueue = 50ms;

thread_local std::vector<CUcontext> contexts;
std::atomic<CUresult> lasting_error = CUDA_SUCCESS;
std::atomic<std::int64_t> steps_taken = 0;
std::atomic<std::int64_t> bytes_allocated = 0;

template <class T>
CUresult give(T* place, std::type_identity_t<T> value) {
  *place = value;
  return lasting_error;
}

CUresult wait_until(Clock::time_point time, bool blocks) {
  if (blocks && Clock::now() < time) {
    std::this_thread::sleep_until(time + std::chrono::microseconds(behaviour().wake_us));
  }
  while (Clock::now() < time) {
  }
  return lasting_error;
}

CUresult wait_for_card() {
  return wait_until(contexts.back()->busy_until, contexts.back()->blocks);
}

template <class T = char>
T* on_host(CUdeviceptr address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
T* buffer(void* argument) {
  return on_host<T>(*static_cast<CUdeviceptr*>(argument));
}

CUresult copy(void* to, const void* from, std::size_t bytes) {
  std::memmove(to, from, bytes);
  return lasting_error;
}

/// OpenMM sets positions and velocities with a kernel that spreads triples into fours.
template <class T>
void spread(void** arguments) {
  const int atoms = *static_cast<int*>(arguments[2]);
  for (std::ptrdiff_t atom = 0; atom < atoms; ++atom) {
    std::copy_n(buffer<T>(arguments[0]) + (3 * atom), 3, buffer<T>(arguments[1]) + (4 * atom));
  }
}

/// Its arguments begin with the forces, the energies and the positions.
void compute_nonbonded(const CUctx_st& context, void** arguments) {
  if (context.has_second_stream && behaviour().stream_is_wrong) {
    *buffer<std::int64_t>(arguments[0]) = std::int64_t{1000} << 32U;
  }
  if (steps_taken++ != behaviour().fault_step) return;
  lasting_error = static_cast<CUresult>(behaviour().error);
  if (behaviour().error == 0) *buffer<float>(arguments[2]) = NAN;
}

/// The host waits in each step for the neighbour list, which is the first fifth of the work.
Clock::duration run(const CUctx_st& context, const std::string& kernel, void** arguments) {
  const std::chrono::microseconds step(context.has_second_stream ? behaviour().stream_step_us
                                                                 : behaviour().step_us);
  if (kernel == "copyFloatBuffer") spread<float>(arguments);
  if (kernel == "copyDoubleBuffer") spread<double>(arguments);
  if (kernel == "findBlocksWithInteractions") return step / 5;
  if (kernel != "computeNonbonded") return {};
  compute_nonbonded(context, arguments);
  return step - (step / 5);
}

double number_after(const std::string& ptx, std::string_view words) {
  return std::stod(ptx.substr(ptx.find(words) + words.size(), 8));
}

/// CUDA 12.2 came with PTX 8.2, and 13.0 with 9.0.
CUresult load(CUmodule* module, std::string ptx) {
  const int cuda = driver_version();
  const int card = contexts.back()->card;
  if (std::lround(10 * number_after(ptx, "\n.version ")) >
      (10 * ((cuda / 1000) - 4)) + (cuda % 1000 / 10)) {
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  }
  if (number_after(ptx, "\n.target sm_") >
      (10 * card_fact(card, kMajor)) + card_fact(card, kMinor)) {
    return CUDA_ERROR_INVALID_PTX;
  }
  return give(module, new CUmod_st{std::move(ptx)});
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage,readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuCtxCreate(CUcontext* context, unsigned flags, CUdevice card) {
  if (behaviour().context_error != 0) return static_cast<CUresult>(behaviour().context_error);
  return give(context, contexts.emplace_back(new CUctx_st{
                           .card = card, .blocks = (flags & CU_CTX_SCHED_BLOCKING_SYNC) != 0}));
}
CUresult cuCtxDestroy(CUcontext context) {
  std::erase(contexts, context);
  delete context;
  return lasting_error;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  contexts.push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  if (contexts.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  *context = contexts.back();
  contexts.pop_back();
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCacheConfig(CUfunc_cache) {
  return lasting_error;
}
CUresult cuCtxSynchronize() {
  return wait_for_card();
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  bytes_allocated += static_cast<std::int64_t>(bytes);
  if (bytes_allocated > behaviour().memory_kb << 10) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  return give(address, reinterpret_cast<CUdeviceptr>(std::calloc(bytes, 1)));
}
CUresult cuMemFree(CUdeviceptr address) {
  std::free(on_host(address));
  return lasting_error;
}
CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned) {
  return give(address, std::calloc(bytes, 1));
}
CUresult cuMemFreeHost(void* address) {
  std::free(address);
  return lasting_error;
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned) {
  return give(address, reinterpret_cast<CUdeviceptr>(host));
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream) {
  return copy(on_host(to), from, bytes);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream) {
  return copy(to, on_host(from), bytes);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) {
  return copy(on_host(to), on_host(from), bytes);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  wait_for_card();
  return copy(on_host(to), from, bytes);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  wait_for_card();
  return copy(to, on_host(from), bytes);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  const std::ifstream file(path);
  if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
  std::ostringstream text;
  text << file.rdbuf();
  return load(module, text.str());
}
CUresult cuModuleLoadDataEx(CUmodule* module, const void* ptx, unsigned, CUjit_option*, void**) {
  return load(module, static_cast<const char*>(ptx));
}
CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* name) {
  if (!module->ptx.contains(std::format(".entry {}(", name))) return CUDA_ERROR_NOT_FOUND;
  return give(kernel, new CUfunc_st{name});
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) {
  return give(value, 1024);
}
CUresult cuLaunchKernel(CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, CUstream stream, void** arguments, void**) {
  CUctx_st& context = *contexts.back();
  wait_until(Clock::now() + kLaunchCost, false);
  if (!context.first_stream) context.first_stream = stream;
  if (context.first_stream != stream) context.has_second_stream = true;
  context.busy_until =
      std::max(context.busy_until, Clock::now()) + run(context, kernel->name, arguments);
  return wait_until(context.busy_until - kLongestQueue, context.blocks);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return give(stream, new CUstream_st);
}
CUresult cuStreamDestroy(CUstream stream) {
  delete stream;
  return lasting_error;
}
CUresult cuStreamSynchronize(CUstream) {
  return wait_for_card();
}
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned) {
  return lasting_error;
}
CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return give(event, new CUevent_st{.blocks = (flags & CU_EVENT_BLOCKING_SYNC) != 0});
}
CUresult cuEventDestroy(CUevent event) {
  delete event;
  return lasting_error;
}
CUresult cuEventRecord(CUevent event, CUstream) {
  return give(&event->at, contexts.back()->busy_until);
}
CUresult cuEventSynchronize(CUevent event) {
  return wait_until(event->at, event->blocks);
}
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage,readability-inconsistent-declaration-parameter-name)
