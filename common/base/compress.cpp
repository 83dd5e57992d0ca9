#include "common/base/compress.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include <memory>

#include "common/base/error.hpp"

namespace foldpost {
namespace {

std::size_t require_unpacked(std::size_t outcome) {
  if (ZSTD_isError(outcome) == 0) return outcome;
  // BadInput would blame the data's sender.
  if (ZSTD_getErrorCode(outcome) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  throw BadInput("the compressed data is damaged ({})", ZSTD_getErrorName(outcome));
}

}  // namespace

std::string compress(std::string_view bytes, int level) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const auto size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error("cannot compress: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame, std::size_t max_bytes) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
    throw BadInput("the compressed data is damaged");
  }
  if (size > max_bytes) {
    throw BadInput("the data would unpack to {} bytes, over the limit of {}", size, max_bytes);
  }
  std::string bytes(size, '\0');
  require_unpacked(ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()));
  return bytes;
}

void decompress(const std::function<std::string()>& next, std::size_t max_bytes,
                const std::function<void(std::string_view)>& take) {
  // 8 MiB: what zstd's ordinary levels use at most.
  constexpr int kMaxWindowLog = 23;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kMaxWindowLog);
  std::string bytes(ZSTD_DStreamOutSize(), '\0');
  std::size_t total = 0;
  std::size_t still_wanted = 1;
  for (std::string piece = next(); !piece.empty(); piece = next()) {
    for (ZSTD_inBuffer in{.src = piece.data(), .size = piece.size()}; in.pos < in.size;) {
      ZSTD_outBuffer out{.dst = bytes.data(), .size = bytes.size()};
      still_wanted = require_unpacked(ZSTD_decompressStream(context.get(), &out, &in));
      total += out.pos;
      if (total > max_bytes) throw BadInput("the data unpacks to over {} bytes", max_bytes);
      take({bytes.data(), out.pos});
    }
  }
  if (still_wanted != 0) throw BadInput("the compressed data is cut short");
}

}  // namespace foldpost
