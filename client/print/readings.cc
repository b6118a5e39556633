#include "client/print/readings.h"

#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "client/print/labels.h"

namespace benchlane::client {
namespace {

using Reading = v1::Reading;

struct Gauge {
  const char* key;
  // Null for one that only programs get.
  const char* header;
  const char* unit;
  bool (Reading::*has)() const;
  float (Reading::*get)() const;
};

constexpr auto kGauges = std::to_array<Gauge>({
    {"utilisation_pct", "load", "%", &Reading::has_utilisation_pct, &Reading::utilisation_pct},
    {"memory_used_mb", "memory", " MiB", &Reading::has_memory_used_mb, &Reading::memory_used_mb},
    {"power_w", "power", " W", &Reading::has_power_w, &Reading::power_w},
    {"temperature_c", "temp", " °C", &Reading::has_temperature_c, &Reading::temperature_c},
    {"clock_mhz", "clock", " MHz", &Reading::has_clock_mhz, &Reading::clock_mhz},
    {"memory_clock_mhz", nullptr, "", &Reading::has_memory_clock_mhz, &Reading::memory_clock_mhz},
    {"sm_pct", nullptr, "", &Reading::has_sm_pct, &Reading::sm_pct},
    {"tensor_pct", "tensor", "%", &Reading::has_tensor_pct, &Reading::tensor_pct},
    {"fp16_pct", nullptr, "", &Reading::has_fp16_pct, &Reading::fp16_pct},
    {"fp32_pct", nullptr, "", &Reading::has_fp32_pct, &Reading::fp32_pct},
    {"fp64_pct", nullptr, "", &Reading::has_fp64_pct, &Reading::fp64_pct},
});

}  // namespace

std::vector<std::string> ReadingHeaders() {
  std::vector<std::string> headers;
  for (const Gauge& gauge : kGauges) {
    if (gauge.header != nullptr) headers.emplace_back(gauge.header);
  }
  headers.emplace_back("throttle");
  return headers;
}

std::vector<std::string> ReadingCells(const v1::Reading& reading) {
  std::vector<std::string> cells;
  for (const Gauge& gauge : kGauges) {
    if (gauge.header == nullptr) continue;
    cells.push_back((reading.*gauge.has)()
                        ? absl::StrFormat("%.0f%s", (reading.*gauge.get)(), gauge.unit)
                        : "");
  }
  cells.push_back(reading.throttle());
  return cells;
}

Json ReadingJson(const v1::Reading& reading) {
  Json record = Json::object();
  for (const Gauge& gauge : kGauges) {
    // Rounded, or 71.3 would come out with the digits of its float.
    const double value = std::round((reading.*gauge.get)() * 100.0) / 100;
    record[gauge.key] = (reading.*gauge.has)() ? JsonNumber(value) : Json();
  }
  record["throttle"] = TextJson(reading.throttle());
  return record;
}

}  // namespace benchlane::client
