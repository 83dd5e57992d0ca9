// OpenMM reads and writes its numbers with these two functions, and its own versions keep their
// scratch memory in globals with no lock. It also does so inside contexts and states, which we make
// on several threads at once. So the core exports these, which take their place.

#include <charconv>
#include <cstdlib>

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

double strtod2(const char* text, char** end) {
  return std::strtod(text, end);
}

/// OpenMM's buffers have 32 bytes, and the longest double takes 24.
char* g_fmt(char* buffer, double number) {
  constexpr int kRoom = 31;
  *std::to_chars(buffer, buffer + kRoom, number).ptr = '\0';
  return buffer;
}
}
// NOLINTEND(misc-use-internal-linkage)
