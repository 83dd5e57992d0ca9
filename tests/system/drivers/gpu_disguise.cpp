// Preloaded to pass PoCL's devices off as NVIDIA cards. They still really compute, on the CPU.
//
// GPU_BUSES lists their PCI buses in the driver's order, such as "3 4"; a card's UUID repeats its
// bus. While the folder GPU_CONTROLS has a file fault-BUS, that card gives wrong forces for the
// systems whose number of atoms, rounded up to 32, the file lists. With GPU_SINGLE_ONLY set, the
// cards deny having double precision.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <span>
#include <sstream>
#include <string>

namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(::dlopen("libOpenCL.so.1", RTLD_LAZY), name));
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

cl_uint bus_of(cl_device_id device) {
  cl_platform_id platform = nullptr;
  real<decltype(clGetDeviceInfo)>("clGetDeviceInfo")(device, CL_DEVICE_PLATFORM, sizeof(void*),
                                                     static_cast<void*>(&platform), nullptr);
  std::array<cl_device_id, 8> devices{};
  real<decltype(clGetDeviceIDs)>("clGetDeviceIDs")(platform, CL_DEVICE_TYPE_ALL, devices.size(),
                                                   devices.data(), nullptr);
  std::istringstream buses(variable("GPU_BUSES"));
  cl_uint bus = 0;
  for (auto* each : devices) {
    buses >> bus;
    if (each == device) break;
  }
  return bus;
}

template <class T>
cl_int answer(void* place, const T& value) {
  std::memcpy(place, &value, sizeof value);
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info which, size_t size, void* value,
                       size_t* size_used) {
  Dl_info caller{};
  ::dladdr(__builtin_return_address(0), &caller);
  // OpenMM must know the truth, to choose kernels that suit a CPU.
  if (std::string_view(caller.dli_fname).ends_with("foldpost-core")) {
    if (which == CL_DEVICE_TYPE) return answer<cl_device_type>(value, CL_DEVICE_TYPE_GPU);
    if (which == CL_DEVICE_VENDOR_ID) return answer<cl_uint>(value, 0x10DE);
    if (which == CL_DEVICE_DOUBLE_FP_CONFIG && !variable("GPU_SINGLE_ONLY").empty()) {
      return answer<cl_device_fp_config>(value, 0);
    }
    if (which == CL_DEVICE_PCI_BUS_INFO_KHR) {
      return answer(value, cl_device_pci_bus_info_khr{.pci_bus = bus_of(device)});
    }
    if (which == CL_DEVICE_UUID_KHR) {
      std::memset(value, static_cast<int>(bus_of(device)), CL_UUID_SIZE_KHR);
      return CL_SUCCESS;
    }
  }
  return real<decltype(clGetDeviceInfo)>("clGetDeviceInfo")(device, which, size, value, size_used);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* into, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  const cl_int status = real<decltype(clEnqueueReadBuffer)>("clEnqueueReadBuffer")(
      queue, buffer, blocking, offset, size, into, waits, wait_list, event);
  if (blocking == CL_FALSE) return status;
  cl_device_id device = nullptr;
  real<decltype(clGetCommandQueueInfo)>("clGetCommandQueueInfo")(
      queue, CL_QUEUE_DEVICE, sizeof(void*), static_cast<void*>(&device), nullptr);
  std::ifstream fault(variable("GPU_CONTROLS") + "/fault-" + std::to_string(bus_of(device)));
  // Forces are 64-bit numbers with 32 bits after the point.
  for (std::size_t atoms = 0; fault >> atoms;) {
    if (size != 3 * atoms * sizeof(cl_long)) continue;
    for (cl_long& force : std::span(static_cast<cl_long*>(into), 3 * atoms)) force += 20L << 32U;
  }
  return status;
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
