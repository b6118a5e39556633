#include "client/tipc/points.h"

#include <set>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "re2/re2.h"

namespace benchlane::tipc {
namespace {

constexpr char kDygraphType[] = "dynamic";
constexpr char kToStaticType[] = "dynamicTostatic";
constexpr size_t kMostPoints = 1000;

absl::Status ReadDeviceName(const std::string& name, Point& point) {
  static const LazyRE2 kDevices = {R"(N([1-9]\d{0,3})C([1-9]\d{0,5}))"};
  if (!RE2::FullMatch(name, *kDevices, &point.nodes, &point.cards)) {
    return Invalid("the devices are ", Quoted(name),
                   "; write N, the nodes, C and the cards of all nodes, as in N1C8 or N4C32");
  }
  if (point.cards % point.nodes != 0) {
    return Invalid(name, " cannot spread ", Count(point.cards, "card"), " evenly over ",
                   point.nodes, " nodes; C counts the cards of all nodes, as in N4C32");
  }
  if (point.nodes > spec::kMaxNodes || point.cards > spec::kMaxLaneDevices) {
    return Invalid(name, " is more than a job can have: ", spec::kMaxNodes, " nodes and ",
                   spec::kMaxLaneDevices, " cards");
  }
  if (point.cards / point.nodes <= spec::kMaxDevices) return absl::OkStatus();
  return Invalid(name, " has more than ", spec::kMaxDevices, " cards on a node; give fewer");
}

absl::StatusOr<Point> ReadParams(const std::string& params, const Dialect& dialect) {
  const std::vector<std::string> fields = absl::StrSplit(params, '_');
  if (fields.size() != 5) {
    return Invalid("it has ", Count(std::ssize(fields), "field"), ", not 5; write ",
                   "TYPE_bsBATCH_PRECISION_MODE_DEVICES as in dynamic_bs8_fp16_DP_N1C8, or ",
                   kToStaticType, " alone for the config's matrix");
  }
  if (fields[0] != kDygraphType && fields[0] != kToStaticType) {
    return Invalid("unknown type ", Quoted(fields[0]), "; give ", kDygraphType, " or ",
                   kToStaticType);
  }
  Point point{.to_static = fields[0] == kToStaticType, .run_mode = fields[3], .from_params = true};
  ASSIGN_OR_RETURN(point.batch_size,
                   ReadCount("the batch size", absl::StripPrefix(fields[1], "bs")));
  ASSIGN_OR_RETURN(point.precision, FindPrecision(dialect, fields[2]));
  static const LazyRE2 kMode = {"[[:alnum:]][[:alnum:]-]{0,39}"};
  if (!RE2::FullMatch(point.run_mode, *kMode)) {
    return Invalid("the run mode is ", Quoted(point.run_mode), "; give a word such as DP");
  }
  RETURN_IF_ERROR(ReadDeviceName(fields[4], point));
  return point;
}

absl::StatusOr<std::vector<const Precision*>> MatrixPrecisions(const Line& line,
                                                               const Dialect& dialect) {
  std::vector<const Precision*> precisions;
  std::set<std::string> labels;
  for (const std::string& item : ListItems(line.value, '|')) {
    const absl::StatusOr<const Precision*> precision = FindPrecision(dialect, item);
    if (!precision.ok()) return line.Error(precision.status().message());
    if (!labels.insert((*precision)->label).second) {
      return line.Error("two of these mean ", (*precision)->label, "; keep one");
    }
    precisions.push_back(*precision);
  }
  if (precisions.empty()) return line.Error("no precision; list them as in fp32|fp16");
  return precisions;
}

// Whether each is to_static.
absl::StatusOr<std::vector<bool>> MatrixTrainers(const BenchmarkConfig& config,
                                                 const std::string& params) {
  if (!params.empty() || !config.trainers) return std::vector<bool>{params == kToStaticType};
  std::vector<bool> trainers;
  const std::vector<std::string> items = ListItems(config.trainers->value, '|');
  for (const std::string& item : items) {
    const bool to_static = item == "to_static_train";
    if ((!to_static && item != "norm_train") || std::ranges::count(items, item) > 1) break;
    trainers.push_back(to_static);
  }
  if (!items.empty() && trainers.size() == items.size()) return trainers;
  return config.trainers->Error("model_type is ", Quoted(config.trainers->value),
                                "; give norm_train, to_static_train or both");
}

}  // namespace

absl::StatusOr<std::vector<Point>> ListPoints(const BenchmarkConfig& config, const Dialect& dialect,
                                              const std::string& params,
                                              std::optional<int> devices) {
  if (!params.empty() && params != kDygraphType && params != kToStaticType) {
    const absl::StatusOr<Point> point = ReadParams(params, dialect);
    RETURN_IF_ERROR(Annotate(point.status(), "PARAMS " + Quoted(params)));
    if (devices && *devices != point->cards / point->nodes) {
      return Invalid("PARAMS asks for ", point->DeviceName(), ", and --devices or --with for ",
                     Count(*devices, "device"), "; keep one of the two");
    }
    return std::vector{*point};
  }
  ASSIGN_OR_RETURN(const auto precisions, MatrixPrecisions(config.precisions, dialect));
  ASSIGN_OR_RETURN(const std::vector<bool> trainers, MatrixTrainers(config, params));
  std::vector<Point> points;
  for (const int batch_size : config.batch_sizes) {
    for (const Precision* precision : precisions) {
      for (const int cards : devices ? std::vector{*devices} : dialect.cards) {
        for (const bool to_static : trainers) {
          points.push_back({.to_static = to_static,
                            .batch_size = batch_size,
                            .precision = precision,
                            .cards = cards});
        }
      }
    }
  }
  if (points.size() <= kMostPoints) return points;
  return config.precisions.Error("the matrix has over ", kMostPoints, " cases; split the config");
}

}  // namespace benchlane::tipc
