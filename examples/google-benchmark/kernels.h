#pragma once

#include <cstdint>
#include <vector>

// Five ways to fold a buffer into one number.
using Bytes = std::vector<uint8_t>;

inline uint64_t Polynomial(const Bytes& bytes) {
  uint64_t sum = 0;
  for (const uint8_t byte : bytes) sum = sum * 1000003 + byte;
  return sum;
}

inline uint64_t Modular(const Bytes& bytes) {
  uint64_t sum = 1;
  for (const uint8_t byte : bytes) sum = (sum * 31 + byte) % 65521;
  return sum;
}

inline uint64_t Shifted(const Bytes& bytes) {
  uint64_t sum = 0;
  for (const uint8_t byte : bytes) sum = ((sum << 5) ^ (sum >> 3)) + byte;
  return sum;
}

inline uint64_t Squared(const Bytes& bytes) {
  uint64_t sum = 3;
  for (const uint8_t byte : bytes) sum = (sum * sum) ^ byte;
  return sum;
}

inline uint64_t Smoothed(const Bytes& bytes) {
  double level = 0;
  for (const uint8_t byte : bytes) level = 0.9 * level + byte;
  return static_cast<uint64_t>(level);
}
