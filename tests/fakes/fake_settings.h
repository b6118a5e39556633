// What the stand-in libraries share. They keep no state: every call reads the environment.
// If FAKE_SETTINGS names a folder, a file in it overrides the variable of its name, so that a test
// can change a library that is in use.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace benchlane::fakes {

inline std::string Setting(const char* name, const char* otherwise = "") {
  if (const char* folder = std::getenv("FAKE_SETTINGS")) {
    std::ifstream file(std::string(folder) + "/" + name);
    if (std::string line; std::getline(file, line) && !line.empty()) return line;
  }
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

inline int Number(const char* name, const char* otherwise) {
  return std::stoi(Setting(name, otherwise));
}

inline std::vector<std::string> List(const char* name, const char* otherwise = "") {
  std::istringstream text(Setting(name, otherwise));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(text, entry, ',');) entries.push_back(entry);
  return entries;
}

// A device's entry in a comma list, which repeats as often as needed.
inline std::string Cycled(const char* name, const char* otherwise, int device) {
  const std::vector<std::string> entries = List(name, otherwise);
  return entries[device % entries.size()];
}

inline int64_t CycledNumber(const char* name, const char* otherwise, int device) {
  return std::stoll(Cycled(name, otherwise, device), nullptr, 0);
}

inline bool Lists(const char* name, int device) {
  return std::ranges::count(List(name), std::to_string(device)) != 0;
}

struct FakeProcess {
  int pid = 0;
  // -1: unknown.
  int mb = 0;
  // Compute, graphics or MPS.
  char kind = 'c';
};

// A device's entries in a list of DEVICE:PID:MB[:c|g|m].
inline std::vector<FakeProcess> Processes(const char* name, int device) {
  std::vector<FakeProcess> processes;
  for (const std::string& entry : List(name)) {
    FakeProcess process;
    int on = -1;
    std::sscanf(entry.c_str(), "%d:%d:%d:%c", &on, &process.pid, &process.mb, &process.kind);
    if (on == device) processes.push_back(process);
  }
  return processes;
}

inline int MbOfProcesses(const char* name, int device) {
  int sum = 0;
  for (const FakeProcess& process : Processes(name, device)) sum += std::max(process.mb, 0);
  return sum;
}

// The code that the list in `name` gives this call, or 0. Its entries are FUNCTION=CODE, or
// FUNCTION@DEVICE=CODE for one device.
inline int Fault(const char* name, const std::string& function, int device) {
  for (const std::string& entry : List(name)) {
    const std::string call = entry.substr(0, entry.find('='));
    if (call == function || call == function + "@" + std::to_string(device)) {
      return std::stoi(entry.substr(call.size() + 1));
    }
  }
  return 0;
}

inline void HangIfSet(const char* name) {
  while (!Setting(name).empty()) pause();
}

// Any text as 32 bits, by FNV-1a.
inline unsigned Serial(const char* name) {
  unsigned hash = 2166136261U;
  for (const unsigned char byte : Setting(name, "0")) hash = (hash ^ byte) * 16777619U;
  return hash;
}

// Outputs are written by offset, not through the agent's structs, so that a mistake there shows.
template <typename T>
void Put(void* output, size_t offset, T value) {
  std::memcpy(static_cast<char*>(output) + offset, &value, sizeof value);
}

template <typename T>
T Get(const void* input, size_t offset) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  std::memcpy(&value, static_cast<const char*>(input) + offset, sizeof value);
  return value;
}

// Text that fills the field has no NUL after it.
inline void PutText(void* output, size_t offset, size_t size, std::string text) {
  text.resize(size);
  text.copy(static_cast<char*>(output) + offset, size);
}

}  // namespace benchlane::fakes
