#include "common/server/journal/fold_case.hpp"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include "common/base/error.hpp"

namespace foldpost {

std::string fold_case(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  std::string folded;
  icu::StringByteSink sink(&folded);
  icu::Normalizer2::getNFKCCasefoldInstance(status)->normalizeUTF8(0, name, sink, nullptr, status);
  if (status > U_ZERO_ERROR) throw Error("cannot fold a name's case: {}", u_errorName(status));
  return folded;
}

}  // namespace foldpost
