// What the stand-in libraries share. They keep no state: every call reads the environment.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

namespace benchlane::fakes {

inline std::string Setting(const char* name, const char* otherwise = "") {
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

// Text that fills the field has no NUL after it.
inline void PutText(void* output, size_t offset, size_t size, std::string text) {
  text.resize(size);
  text.copy(static_cast<char*>(output) + offset, size);
}

}  // namespace benchlane::fakes
