#include "common/server/stats/search_key.hpp"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include "common/base/error.hpp"
#include "common/server/journal/fold_case.hpp"

namespace foldpost::stats {
namespace {

/// Unicode does not take these apart into a letter and an accent.
constexpr std::u32string_view kStroked = U"øłđħı";
constexpr std::u32string_view kUnstroked = U"oldhi";

bool is_ignored(UChar32 letter) {
  // In other scripts a mark makes another letter, so only this block counts as accents.
  return ublock_getCode(letter) == UBLOCK_COMBINING_DIACRITICAL_MARKS ||
         u_isUWhiteSpace(letter) != 0 || u_hasBinaryProperty(letter, UCHAR_QUOTATION_MARK) != 0 ||
         std::u32string_view(U"_`ʼ′").contains(static_cast<char32_t>(letter));
}

}  // namespace

std::string search_key(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString apart = icu::Normalizer2::getNFDInstance(status)->normalize(
      icu::UnicodeString::fromUTF8(fold_case(name)), status);
  if (status > U_ZERO_ERROR) throw Error("cannot take a name apart: {}", u_errorName(status));
  icu::UnicodeString kept;
  for (std::int32_t at = 0; at < apart.length(); at = apart.moveIndex32(at, 1)) {
    const UChar32 letter = apart.char32At(at);
    if (is_ignored(letter)) continue;
    const auto stroked = kStroked.find(static_cast<char32_t>(letter));
    kept.append(stroked == std::u32string_view::npos ? letter
                                                     : static_cast<UChar32>(kUnstroked[stroked]));
  }
  std::string key;
  return kept.toUTF8String(key);
}

}  // namespace foldpost::stats
