#include "client/ui/http/assets.h"

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"

namespace benchlane::client::ui {
namespace {

struct Asset {
  const char* stem;
  const char* text;
};

constexpr Asset kPages[] = {
#include "ui_html.inc"
};
constexpr Asset kStyles[] = {
#include "ui_css.inc"
};
constexpr Asset kScripts[] = {
#include "ui_chart.inc"
#include "ui_js.inc"
};
constexpr Asset kImages[] = {
#include "ui_svg.inc"
};

struct AssetKind {
  const char* suffix;
  const char* type;
  absl::Span<const Asset> assets;
};

constexpr AssetKind kAssetKinds[] = {{".html", "text/html; charset=utf-8", kPages},
                                     {".css", "text/css; charset=utf-8", kStyles},
                                     {".js", "text/javascript; charset=utf-8", kScripts},
                                     {".svg", "image/svg+xml", kImages}};

}  // namespace

std::optional<Response> FindAsset(const std::string& path) {
  const std::string wanted = path == "/" ? "/index.html" : path;
  for (const AssetKind& kind : kAssetKinds) {
    for (const Asset& asset : kind.assets) {
      if (wanted == absl::StrCat("/", asset.stem, kind.suffix)) {
        return Response{.type = kind.type, .body = asset.text};
      }
    }
  }
  return std::nullopt;
}

}  // namespace benchlane::client::ui
