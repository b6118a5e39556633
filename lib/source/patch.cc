#include "lib/source/patch.h"

#include <zstd.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "lib/base/status.h"

namespace benchlane::source {

std::string MakePatch(absl::string_view base, absl::string_view target) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const int window = static_cast<int>(std::bit_width(base.size() + target.size()));
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_windowLog, std::clamp(window, 10, 30));
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_refPrefix(zstd.get(), base.data(), base.size());
  const size_t room = ZSTD_compressBound(target.size());
  const auto patch = std::make_unique_for_overwrite<char[]>(room);
  const size_t size = ZSTD_compress2(zstd.get(), patch.get(), room, target.data(), target.size());
  CHECK(ZSTD_isError(size) == 0);
  return {patch.get(), size};
}

absl::StatusOr<std::string> ApplyPatch(absl::string_view base, absl::string_view patch,
                                       int64_t limit) {
  // An unknown size and a damaged header both read as huge.
  const uint64_t size = ZSTD_getFrameContentSize(patch.data(), patch.size());
  if (size > static_cast<uint64_t>(limit)) return Invalid("the patch is damaged or too large");
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_refPrefix(zstd.get(), base.data(), base.size());
  std::string target(size, '\0');
  if (ZSTD_decompressDCtx(zstd.get(), target.data(), size, patch.data(), patch.size()) != size) {
    return Invalid("the patch is damaged");
  }
  return target;
}

}  // namespace benchlane::source
