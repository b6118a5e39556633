#include "db/record_upgrades.h"

#include <map>

#include "benchlane/disk/records.pb.h"
#include "google/protobuf/unknown_field_set.h"

namespace benchlane::db {
namespace {

// Up to schema 6 a demand had a field for each of two variables.
void GatherVisibility(Connection& c) {
  std::map<int64_t, disk::Demand> changed;
  for (Rows rows = c.Query("SELECT id, demand FROM cases WHERE finished_at IS NULL");
       rows.Next();) {
    const int64_t id = rows.Int();
    disk::Demand demand;
    rows.Into(demand);
    const google::protobuf::UnknownFieldSet& fields =
        disk::Demand::GetReflection()->GetUnknownFields(demand);
    for (int i = 0; i < fields.field_count(); ++i) {
      v1::Binding& variable = *demand.add_visibility();
      variable.set_name(fields.field(i).number() == 4 ? "CUDA_VISIBLE_DEVICES"
                                                      : "ASCEND_RT_VISIBLE_DEVICES");
      variable.set_value(fields.field(i).length_delimited());
    }
    if (fields.empty()) continue;
    demand.DiscardUnknownFields();
    changed[id] = std::move(demand);
  }
  for (const auto& [id, demand] : changed)
    c.Exec("UPDATE cases SET demand = ? WHERE id = ?", demand, id);
}

}  // namespace

void UpgradeRecords(Connection& c, int64_t schema) {
  if (schema == 7) GatherVisibility(c);
}

}  // namespace benchlane::db
