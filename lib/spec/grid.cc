#include "lib/spec/grid.h"

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"

namespace benchlane::spec {
namespace {

using ParamKind = ParamTable::Param::Kind;

// The position of a value that the file has and `--set` took away. `exclude` may still name it.
constexpr size_t kRemovedBySet = -1;

// The line of `key`, or of the job if it has none.
const Where& WhereOf(const Node& job, absl::string_view key) {
  const Node* node = job.Find(key);
  return node == nullptr ? job.where : node->where;
}

}  // namespace

absl::StatusOr<Grid> Grid::Build(const Node& job, const std::vector<std::string>& sets,
                                 const std::string& against) {
  ASSIGN_OR_RETURN(Declarations declarations, DeclareParams(job, sets, against));
  Grid grid(std::move(declarations));
  RETURN_IF_ERROR(grid.ListPoints(job));
  RETURN_IF_ERROR(grid.CheckEntriesDiffer());
  RETURN_IF_ERROR(grid.CheckSetsTakeEffect());
  if (grid.size() == 0) {
    return grid.job_.axes > 0
               ? WhereOf(job, "exclude").Error("every case is excluded; exclude fewer")
               : WhereOf(job, "cases").Error(R"("cases" is empty; add one, or remove the key)");
  }
  grid.MarkVarying();
  return grid;
}

ParamValues Grid::Constants() const {
  ParamValues values(params().size());
  for (int i = job_.axes; i < params().size(); ++i) {
    if (params()[i].kind == ParamKind::kConstant) values[i] = &params()[i].values.front();
  }
  return values;
}

ParamValues Grid::Values(int64_t index) const {
  ParamValues values = Constants();
  if (Entry(index) != nullptr) {
    for (const auto& [i, value] : job_.entries[index - points_.size()].values) values[i] = value;
    return values;
  }
  for (int axis = 0; axis < job_.axes; ++axis) {
    values[axis] = &params()[axis].values[Position(points_[index], axis)];
  }
  return values;
}

std::vector<int> Grid::Positions(const ParamValues& values) const {
  std::vector<int> positions;
  for (int axis = 0; axis < job_.axes; ++axis) {
    if (values[axis] == nullptr) continue;
    const auto found = positions_[axis].find(*values[axis]);
    const bool listed = found != positions_[axis].end() && found->second != kRemovedBySet;
    positions.push_back(listed ? static_cast<int>(found->second) : -1);
  }
  return positions;
}

const Node* Grid::Entry(int64_t index) const {
  return std::cmp_less(index, points_.size()) ? nullptr : job_.entries[index - points_.size()].node;
}

size_t Grid::Position(int64_t point, int axis) const {
  return point / strides_[axis] % params()[axis].values.size();
}

int64_t Grid::PointOf(const std::map<int, std::string>& values) const {
  if (std::cmp_not_equal(values.size(), job_.axes)) return -1;
  int64_t point = 0;
  for (const auto& [index, value] : values) {
    if (index >= job_.axes) return -1;
    const auto position = positions_[index].find(value);
    if (position == positions_[index].end() || position->second == kRemovedBySet) return -1;
    point += strides_[index] * static_cast<int64_t>(position->second);
  }
  return point;
}

absl::StatusOr<int64_t> Grid::CountPoints(const Node& job) {
  const auto too_many = [&](absl::string_view key) {
    return WhereOf(job, key).Error("the job has more cases than the limit of ", kMaxCases,
                                   "; split it into several jobs");
  };
  int64_t count = 1;
  strides_.resize(job_.axes);
  positions_.resize(job_.axes);
  for (int axis = job_.axes - 1; axis >= 0; --axis) {
    const std::vector<std::string>& values = params()[axis].values;
    strides_[axis] = count;
    count *= static_cast<int64_t>(values.size());
    if (count > kMaxCases) return too_many("matrix");
    for (const Node& written : job.Find("matrix")->ChildrenOf(params()[axis].name)) {
      positions_[axis][written.text] = kRemovedBySet;
    }
    for (size_t i = 0; i < values.size(); ++i) positions_[axis][values[i]] = i;
  }
  if (job_.axes == 0 && job.Find("cases") != nullptr) count = 0;
  // `--set` picks the cases that have the parameter, and no point of the matrix has this one.
  for (int i = job_.axes; i < params().size(); ++i) {
    if (params()[i].kind == ParamKind::kCaseOnly && params()[i].set) count = 0;
  }
  if (count + static_cast<int64_t>(job_.entries.size()) > kMaxCases) return too_many("cases");
  return count;
}

absl::StatusOr<Grid::Exclusion> Grid::ReadExclusion(const Node& entry) const {
  RETURN_IF_ERROR(ExpectMap(entry));
  if (entry.children().empty()) {
    return entry.where.Error("an empty entry would exclude every case; name an axis and a value");
  }
  Exclusion exclusion;
  for (const Node& term : entry.children()) {
    const int axis = params().Find(term.key);
    if (axis < 0 || axis >= job_.axes) {
      std::vector<std::string> axes = params().Names();
      axes.resize(job_.axes);
      return term.where.Error("unknown axis ", Quoted(term.key), Suggest(term.key, axes));
    }
    RETURN_IF_ERROR(ExpectScalars(term));
    if (term.items().empty()) return ExpectScalar(term);
    std::vector<bool> matches(params()[axis].values.size());
    for (const Node& value : term.items()) {
      const auto position = positions_[axis].find(value.text);
      if (position == positions_[axis].end()) {
        return value.where.Error("the axis ", Quoted(term.key), " has no value ",
                                 Quoted(value.text), Suggest(value.text, params()[axis].values));
      }
      if (position->second != kRemovedBySet) matches[position->second] = true;
    }
    if (absl::c_linear_search(matches, false)) exclusion.emplace_back(axis, std::move(matches));
  }
  return exclusion;
}

absl::Status Grid::ListPoints(const Node& job) {
  ASSIGN_OR_RETURN(const int64_t count, CountPoints(job));
  std::vector<Exclusion> exclusions;
  if (const Node* exclude = job.Find("exclude")) {
    RETURN_IF_ERROR(ExpectList(*exclude));
    if (exclude->children().size() > kMaxExcludes) {
      return exclude->where.Error("more entries than the limit of ", kMaxExcludes,
                                  "; join them with lists, as in {cards: [4, 8]}");
    }
    for (const Node& entry : exclude->children()) {
      ASSIGN_OR_RETURN(exclusions.emplace_back(), ReadExclusion(entry));
    }
  }
  std::vector<size_t> at(job_.axes);
  const auto excludes = [&](const Exclusion& exclusion) {
    return absl::c_all_of(exclusion, [&](const auto& term) { return term.second[at[term.first]]; });
  };
  for (int64_t point = 0; point < count; ++point) {
    for (int axis = 0; axis < job_.axes; ++axis) at[axis] = Position(point, axis);
    if (absl::c_none_of(exclusions, excludes)) points_.push_back(point);
  }
  return absl::OkStatus();
}

// Results are told apart by their parameters alone, so two cases may not have the same.
absl::Status Grid::CheckEntriesDiffer() {
  bool axis_set = false;
  bool constant_set = false;
  for (int i = 0; i < params().size(); ++i) {
    if (params()[i].set)
      (params()[i].kind == ParamKind::kConstant ? constant_set : axis_set) = true;
  }
  const absl::string_view after_set = constant_set ? " once --set is applied" : "";
  std::map<std::map<int, std::string>, Where> seen;
  absl::flat_hash_set<int64_t> replaced;
  for (const CaseEntry& entry : job_.entries) {
    std::map<int, std::string> own;
    for (const auto& [index, value] : entry.values) {
      const ParamTable::Param& param = params()[index];
      if (param.kind != ParamKind::kConstant || *value != param.values.front()) own[index] = *value;
    }
    const Where& where = entry.node->where;
    if (const int64_t point = PointOf(own); absl::c_binary_search(points_, point)) {
      if (!axis_set) {
        return where.Error("duplicate case: the matrix has one with the same parameters", after_set,
                           R"(; add that one to "exclude", or change a parameter)");
      }
      replaced.insert(point);
    }
    if (const auto [earlier, is_new] = seen.emplace(std::move(own), where); !is_new) {
      return where.Error("duplicate case: ", earlier->second.ToString(), " has the same parameters",
                         after_set, "; add a parameter that tells them apart");
    }
  }
  std::erase_if(points_, [&](int64_t point) { return replaced.contains(point); });
  return absl::OkStatus();
}

absl::Status Grid::CheckSetsTakeEffect() const {
  for (int i = 0; i < params().size(); ++i) {
    const ParamTable::Param& param = params()[i];
    if (!param.set || param.kind == ParamKind::kConstant) continue;
    absl::flat_hash_set<absl::string_view> used;
    for (const CaseEntry& entry : job_.entries) used.insert(*entry.values.at(i));
    for (const int64_t point : points_) used.insert(param.values[Position(point, i)]);
    for (const std::string& value : param.values) {
      if (used.contains(value)) continue;
      return Where{"--set"}.Error(
          "no case is left with ", Quoted(param.name + "=" + value),
          param.kind == ParamKind::kAxis
              ? R"(; "exclude" or another --set removes them all)"
              : R"(; pick a value that "cases" has, or give it a default under "params")");
    }
  }
  return absl::OkStatus();
}

void Grid::MarkVarying() {
  const ParamValues first = Values(0);
  for (int64_t index = 1; index < size(); ++index) {
    const ParamValues values = Values(index);
    for (int i = 0; i < params().size(); ++i) {
      if (values[i] == first[i] || params()[i].varies) continue;
      job_.params[i].varies =
          values[i] == nullptr || first[i] == nullptr || *values[i] != *first[i];
    }
  }
}

}  // namespace benchlane::spec
