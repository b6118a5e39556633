#include "lib/trace/span_sorter.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <queue>

#include "lib/base/hash.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::trace {
namespace {

constexpr size_t kSpansPerRead = 1024;

constexpr auto kSpanOrder = [](const Span& a, const Span& b) {
  return a.start != b.start ? a.start < b.start : a.end > b.end;
};

// What is left of one sorted batch in the file.
struct SpilledBatch {
  size_t next = 0;
  size_t end = 0;
  std::string read;
  size_t used = 0;

  bool empty() const { return next == end; }

  absl::StatusOr<Span> Take(int fd) {
    if (used == read.size()) {
      const size_t bytes = std::min(kSpansPerRead, end - next) * sizeof(Span);
      ASSIGN_OR_RETURN(read, ReadAt(fd, next * sizeof(Span), bytes));
      if (read.size() != bytes) return absl::DataLossError("it has shrunk");
      used = 0;
    }
    Span span;
    std::memcpy(&span, read.data() + used, sizeof(Span));
    used += sizeof(Span);
    ++next;
    return span;
  }
};

}  // namespace

void SpanSorter::Spill() {
  if (status_.ok()) status_ = WriteBatch();
  spilled_ += batch_.size();
  batch_.clear();
}

absl::Status SpanSorter::WriteBatch() {
  if (!file_.valid()) {
    const std::string folder = GetEnv("TMPDIR");
    const fs::path path =
        fs::path(folder.empty() ? "/tmp" : folder) / ("benchlane-" + RandomHex(8));
    ASSIGN_OR_RETURN(file_, OpenFile(path, O_RDWR | O_CREAT | O_EXCL, 0600));
    unlink(path.c_str());
  }
  std::stable_sort(batch_.begin(), batch_.end(), kSpanOrder);
  return WriteAll(file_.get(),
                  {reinterpret_cast<const char*>(batch_.data()), batch_.size() * sizeof(Span)});
}

absl::Status SpanSorter::Merge(absl::FunctionRef<void(const Span&)> take) {
  using Head = std::pair<Span, size_t>;
  const auto later = [](const Head& a, const Head& b) {
    return kSpanOrder(b.first, a.first) || (!kSpanOrder(a.first, b.first) && b.second < a.second);
  };
  std::priority_queue<Head, std::vector<Head>, decltype(later)> heads(later);
  std::vector<SpilledBatch> batches;
  for (size_t first = 0; first < spilled_; first += batch_size_) {
    batches.push_back({.next = first, .end = std::min(first + batch_size_, spilled_)});
    ASSIGN_OR_RETURN(const Span span, batches.back().Take(file_.get()));
    heads.emplace(span, batches.size() - 1);
  }
  while (!heads.empty()) {
    const auto [span, index] = heads.top();
    heads.pop();
    take(span);
    if (batches[index].empty()) continue;
    ASSIGN_OR_RETURN(const Span next, batches[index].Take(file_.get()));
    heads.emplace(next, index);
  }
  return absl::OkStatus();
}

absl::Status SpanSorter::Drain(absl::FunctionRef<void(const Span&)> take) {
  if (spilled_ == 0) {
    std::stable_sort(batch_.begin(), batch_.end(), kSpanOrder);
    for (const Span& span : batch_) take(span);
    return absl::OkStatus();
  }
  Spill();
  batch_.shrink_to_fit();
  if (status_.ok()) status_ = Merge(take);
  if (status_.ok()) return status_;
  return absl::InternalError(
      absl::StrCat("a trace this large needs a temporary file (see TMPDIR): ", status_.message()));
}

}  // namespace benchlane::trace
