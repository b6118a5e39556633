#include "lib/trace/labels.h"

#include "lib/trace/limits.h"

namespace benchlane::trace {

uint32_t Labels::Intern(Label label) {
  label.name = label.name.empty() ? "(unnamed)" : label.name.substr(0, kMaxNameBytes);
  if (const auto known = indices_.find(label); known != indices_.end()) return known->second;
  if (labels_.size() < kMaxLabels && name_bytes_ < kMaxLabelBytes) {
    name_bytes_ += label.name.size();
    label.name = names_.emplace_back(label.name);
  } else {
    overflowed_ = true;
    label.name = "";
    label.launch = {};
  }
  const auto [entry, added] = indices_.try_emplace(label, size());
  if (added) labels_.push_back(label);
  return entry->second;
}

}  // namespace benchlane::trace
