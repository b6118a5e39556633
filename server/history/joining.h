#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "db/history.h"

namespace benchlane::server {

// "ips of resnet (batch=32) on 8 x A100".
std::string NameSeries(const v1::Series& series);

// Decides which series imported points belong to. For one transaction, before it adds any point.
class SeriesFinder {
 public:
  SeriesFinder(db::Connection& db, bool join) : db_(db), join_(join) {}

  struct Found {
    // Its id is 0 if it is yet to be started.
    v1::Series key;
    bool beside_others = false;
  };
  absl::StatusOr<Found> Find(const v1::Series& wanted);

 private:
  db::Connection& db_;
  const bool join_;
  // By name and metric, and then by benchmark.
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::vector<v1::Series>>>
      stored_;
};

}  // namespace benchlane::server
