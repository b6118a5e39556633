// Messages in a stream or a file: each is its size in four bytes, and then its bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/message_lite.h"
#include "lib/base/file.h"

namespace benchlane::agent {

inline std::string Frame(const google::protobuf::MessageLite& message) {
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  std::string bytes(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&bytes);
  return bytes;
}

// Takes the first frame off `bytes` and returns its content, unless it is not whole yet.
inline std::optional<absl::string_view> TakeFrame(absl::string_view& bytes) {
  uint32_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (bytes.size() - sizeof size < size) return std::nullopt;
  const absl::string_view content = bytes.substr(sizeof size, size);
  bytes.remove_prefix(sizeof size + size);
  return content;
}

// Gives `take` each message up to the end of `fd`, and ignores a last one that is cut short.
template <typename Message, typename Take>
absl::Status ReadFrames(int fd, const Take& take) {
  std::string pending;
  Message message;
  return ReadChunks(fd, [&](absl::string_view chunk) {
    pending.append(chunk.data(), chunk.size());
    absl::string_view rest = pending;
    while (const std::optional<absl::string_view> frame = TakeFrame(rest)) {
      if (!message.ParseFromArray(frame->data(), static_cast<int>(frame->size()))) {
        return absl::DataLossError("a message is damaged");
      }
      take(message);
    }
    pending.erase(0, pending.size() - rest.size());
    return absl::OkStatus();
  });
}

}  // namespace benchlane::agent
