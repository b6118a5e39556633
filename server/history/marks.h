#pragma once

#include <map>
#include <string>

#include "db/history.h"

namespace benchlane::server {

// All that a point was measured under, but for the code. What is unknown is empty.
struct Setting {
  bool imported = false;
  std::string host;
  std::string driver;
  std::string cpu;
  std::string kernel;
  std::string unit;
  // The parts of the case's spec that bear on this series, by their keys in the job file.
  std::map<std::string, std::string> spec;
};

Setting SettingOf(db::Connection& db, const v1::Series& series, const db::StoredPoint& stored);

// Marks `point` with what is known to differ.
void AddMarks(const Setting& before, const Setting& after, v1::Point& point);

}  // namespace benchlane::server
