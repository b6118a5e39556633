#include "client/print/inspection.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/base/text.h"

namespace benchlane::client {
namespace {

Json IdsJson(const google::protobuf::RepeatedField<int64_t>& ids) {
  return std::vector<int64_t>(ids.begin(), ids.end());
}

Json FaultJson(const v1::Inspection::Fault& fault) {
  return {{"jobs", IdsJson(fault.job_ids())}, {"fault", fault.text()}, {"file", fault.file()}};
}

}  // namespace

std::string SummariseFaults(const v1::Inspection& inspection) {
  constexpr int kMostNamed = 50;
  const auto& ids = inspection.job_ids();
  const int named = std::min(ids.size(), kMostNamed);
  std::string text = Count(inspection.fault_count(), "thing") + " missing or damaged";
  if (ids.empty()) return text;
  return absl::StrCat(text, ", in job", named > 1 ? "s " : " ",
                      absl::StrJoin(ids.begin(), ids.begin() + named, ", "),
                      named < ids.size() ? absl::StrCat(" and ", ids.size() - named, " more") : "");
}

std::string RenderInspection(const v1::Inspection& inspection, Format format) {
  Listing listing{.example = FaultJson({}), .table = {{"jobs", "fault", "file"}}};
  for (const v1::Inspection::Fault& fault : inspection.faults()) {
    listing.records.push_back(FaultJson(fault));
    listing.table.rows.push_back({absl::StrJoin(fault.job_ids(), ","), fault.text(), fault.file()});
  }
  if (format == Format::kJson) {
    return RenderJson({{"sound", inspection.faults().empty()},
                       {"files", inspection.files()},
                       {"bytes", inspection.bytes()},
                       {"unknown_files", inspection.unknown_files()},
                       {"unknown_bytes", inspection.unknown_bytes()},
                       {"jobs", IdsJson(inspection.job_ids())},
                       {"fault_count", inspection.fault_count()},
                       {"faults", std::move(listing.records)}});
  }
  std::string text = Render(listing, format);
  if (!IsForPeople(format)) return text;
  text += RenderLine(
      absl::StrCat("checked the database and ", Count(inspection.files(), "file"), " (",
                   FormatBytes(inspection.bytes()), "): ",
                   inspection.faults().empty() ? "all is sound" : SummariseFaults(inspection)),
      format);
  if (inspection.unknown_files() == 0) return text;
  return text + RenderLine(absl::StrCat("the database does not know ", inspection.unknown_files(),
                                        " of them (", FormatBytes(inspection.unknown_bytes()),
                                        "), which a newer copy of it may need, or a failed upload "
                                        "left; they stay unless you run prune with --unknown"),
                           format);
}

}  // namespace benchlane::client
