#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/facts/facts.h"
#include "re2/re2.h"

namespace benchlane::facts {
namespace {

constexpr size_t kMostDescribed = 8;

// Lower comes first.
int RankOfChange(const v1::FactChange& change) {
  static const LazyRE2 kHeavy = {
      R"(numpy|scipy|pandas|torch.*|triton.*|jax.*|tensor(flow|rt).*|paddle.*|mindspore.*|vllm.*|)"
      R"(sglang|transformers|onnxruntime.*|deepspeed|xformers|flash.*|cupy.*|numba|mkl|.*blas.*)"};
  const bool package =
      absl::StartsWith(change.name(), "python.") || absl::StartsWith(change.name(), "conda.");
  if (!package || RE2::FullMatch(std::string(SoftwareName(change.name())), *kHeavy)) return 0;
  return change.before().empty() || change.after().empty() ? 2 : 1;
}

}  // namespace

bool IsSoftware(absl::string_view name) {
  const absl::string_view group = name.substr(0, name.find('.'));
  return group == kPython || group == "conda" || group == "toolkit" || group == "env" ||
         group == "image";
}

absl::string_view SoftwareName(absl::string_view name) {
  return name == "image.digest" ? "image" : name.substr(name.find('.') + 1);
}

std::vector<std::string> DescribeSoftware(const std::vector<v1::FactChange>& changes) {
  std::multimap<int, const v1::FactChange*> ranked;
  for (const v1::FactChange& change : changes) {
    const bool unrecorded =
        change.name() == kPython && (change.before().empty() || change.after().empty());
    if (IsSoftware(change.name()) && !unrecorded) ranked.emplace(RankOfChange(change), &change);
  }
  std::vector<std::string> lines;
  for (const auto& [rank, change] : ranked) {
    if (lines.size() == kMostDescribed) {
      lines.push_back(absl::StrCat(ranked.size() - kMostDescribed, " more changed"));
      break;
    }
    const char* absent = absl::StartsWith(change->name(), "env.") ? "unset" : "none";
    const auto word = [&](const std::string& value) {
      return value.empty() ? absent : value.starts_with("sha256:") ? value.substr(7, 12) : value;
    };
    lines.push_back(absl::StrCat(SoftwareName(change->name()), " ", word(change->before()), " to ",
                                 word(change->after())));
  }
  return lines;
}

}  // namespace benchlane::facts
