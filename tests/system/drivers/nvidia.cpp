// As libcuda.so.1 and libnvidia-ml.so.1, answers what Foldpost asks of NVIDIA's driver, and
// computes nothing: CUDA's other functions say "not supported". The folder GPU_CONTROLS has its
// answers:
//
//   cuda         cuInit's status, the driver's version, then "BUS MAJOR MINOR" for each card
//   temperature  in degrees

#include <cstdlib>
#include <cstring>
#include <format>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

std::vector<int> numbers_in(const char* file) {
  const char* const folder = std::getenv("GPU_CONTROLS");
  std::ifstream stream(std::format("{}/{}", folder != nullptr ? folder : "", file));
  return {std::istream_iterator<int>(stream), {}};
}

int card_fact(int card, int which) {
  return numbers_in("cuda").at(2 + (3 * card) + which);
}

int answer(int* place, int value) {
  *place = value;
  return 0;
}

int answer(char* place, const std::string& text) {
  std::memcpy(place, text.c_str(), text.size() + 1);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

int cuInit(unsigned) {
  return numbers_in("cuda").at(0);
}
int cuDriverGetVersion(int* version) {
  return answer(version, numbers_in("cuda").at(1));
}
int cuDeviceGetCount(int* count) {
  return answer(count, static_cast<int>(numbers_in("cuda").size() / 3));
}
int cuDeviceGet(int* card, int index) {
  return answer(card, index);
}
int cuDeviceGetName(char* name, int, int) {
  return answer(name, "Stand-in card");
}
int cuDeviceGetPCIBusId(char* id, int, int card) {
  return answer(id, std::format("0000:{:02X}:00.0", card_fact(card, 0)));
}
int cuDeviceGetUuid(char* uuid, int card) {
  std::memset(uuid, card_fact(card, 0), 16);
  return 0;
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int) {
  *bytes = std::size_t{8} << 30U;
  return 0;
}
int cuDeviceGetAttribute(int* value, int attribute, int card) {
  constexpr int kCapabilityMajor = 75;
  return answer(value, card_fact(card, 1 + attribute - kCapabilityMajor));
}

int nvmlInit_v2() {
  return 0;
}
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void**) {
  return 0;
}
int nvmlDeviceGetTemperature(void*, int, int* degrees) {
  const auto numbers = numbers_in("temperature");
  return numbers.empty() ? 1 : answer(degrees, numbers.front());
}
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
