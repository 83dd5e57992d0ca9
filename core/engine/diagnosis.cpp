#include "core/engine/diagnosis.hpp"

#include <array>
#include <regex>

#include "core/engine/cards.hpp"

namespace foldpost::core {
namespace {

struct Symptom {
  const char* pattern;
  const char* trouble;
};

// OpenMM has one type of exception, so its text is all there is to go by. The first match counts.
// Bare negative numbers are OpenCL's errors, and those after "FFT" are cuFFT's.
constexpr std::array<Symptom, 4> kSymptoms{
    {{.pattern = R"(OUT_OF_MEMORY|hipErrorOutOfMemory|initializing FFT: 2\b|\(-4\))",
      .trouble = "the GPU is out of memory"},
     {.pattern = R"(_PTX|NO_BINARY_FOR_GPU|JIT_COMPIL)",
      .trouble = "the driver cannot load the kernels"},
     {.pattern = R"(CUDA_ERROR_|hipError|executing FFT|\(-(5|36|9999)\))",
      .trouble = "the GPU or its driver has failed"},
     {.pattern = R"(is NaN|NaN encountered|box size has decreased)", .trouble = kUnstable}}};

}  // namespace

std::string diagnose(const std::string& message) {
  std::string told = message;
  if (std::smatch error;
      std::regex_search(message, error, std::regex(R"(CUDA_ERROR_\w+ \((\d{1,4})\))"))) {
    // What follows is a line of OpenMM's source, on the machine that built it.
    told = fmt::format("{}{}: {}", error.prefix().str(), error.str(),
                       cuda_error_text(std::stoi(error.str(1))));
  }
  for (const auto& [pattern, trouble] : kSymptoms) {
    if (std::regex_search(message, std::regex(pattern)))
      return fmt::format("{}: {}", trouble, told);
  }
  return told;
}

}  // namespace foldpost::core
