// What the stand-in driver says of itself and its cards.

#include <cuda.h>

#include <cstring>

#include "tests/system/drivers/nvidia/controls.hpp"

namespace {

using namespace stand_in;

template <class T>
CUresult answer(T* place, std::type_identity_t<T> value) {
  *place = value;
  return CUDA_SUCCESS;
}

CUresult answer_text(char* place, const std::string& text) {
  std::memcpy(place, text.c_str(), text.size() + 1);
  return CUDA_SUCCESS;
}

std::pair<const char*, const char*> name_and_text(CUresult error) {
  switch (error) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return {"CUDA_ERROR_OUT_OF_MEMORY", "out of memory"};
    case CUDA_ERROR_INVALID_PTX:
      return {"CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"};
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return {"CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "the PTX is of a newer toolchain"};
    case CUDA_ERROR_LAUNCH_FAILED:
      return {"CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"};
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      return {"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "the kernel's driver is of another version"};
    default:
      return {"CUDA_ERROR_UNKNOWN", "unknown error"};
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage,readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned) {
  return static_cast<CUresult>(numbers_in("cuda").at(0));
}
CUresult cuDriverGetVersion(int* version) {
  return answer(version, driver_version());
}
CUresult cuGetErrorName(CUresult error, const char** name) {
  return answer(name, name_and_text(error).first);
}
CUresult cuGetErrorString(CUresult error, const char** text) {
  return answer(text, name_and_text(error).second);
}
CUresult cuDeviceGetCount(int* count) {
  return answer(count, static_cast<int>(numbers_in("cuda").size() / 3));
}
CUresult cuDeviceGet(CUdevice* card, int index) {
  return answer(card, index);
}
CUresult cuDeviceGetName(char* name, int, CUdevice) {
  return answer_text(name, "Stand-in card");
}
CUresult cuDeviceGetPCIBusId(char* id, int, CUdevice card) {
  return answer_text(id, std::format("0000:{:02X}:00.0", card_fact(card, kBus)));
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice card) {
  std::memset(uuid, card_fact(card, kBus), sizeof *uuid);
  return CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) {
  return answer(bytes, std::size_t{8} << 30U);
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice card) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return answer(value, card_fact(card, kMajor));
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return answer(value, card_fact(card, kMinor));
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return answer(value, 20);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return answer(value, 48 << 10);
    default:
      return answer(value, 1024);
  }
}

int nvmlInit_v2() {
  return 0;
}
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void**) {
  return 0;
}
int nvmlDeviceGetTemperature(void*, int, int* degrees) {
  const auto numbers = numbers_in("temperature");
  return numbers.empty() ? 1 : static_cast<int>(answer(degrees, numbers.front()));
}
int nvmlDeviceGetMemoryInfo(void*, std::int64_t* total_free_and_used) {
  return answer(total_free_and_used + 1, behaviour().free_mb << 20);
}
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage,readability-inconsistent-declaration-parameter-name)
