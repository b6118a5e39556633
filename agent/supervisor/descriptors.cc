#include "agent/supervisor/descriptors.h"

#include <sys/socket.h>

#include <cstring>

namespace benchlane::agent {
namespace {

struct Parcel {
  explicit Parcel(std::string& bytes) : text{bytes.data(), bytes.size()} {}

  iovec text;
  alignas(cmsghdr) char files[CMSG_SPACE(4 * sizeof(int))] = {};
  msghdr header = {
      .msg_iov = &text, .msg_iovlen = 1, .msg_control = files, .msg_controllen = sizeof files};
};

}  // namespace

bool SendWithFiles(int socket, std::string text, const std::vector<int>& files) {
  Parcel parcel(text);
  const size_t bytes = files.size() * sizeof(int);
  cmsghdr* part = CMSG_FIRSTHDR(&parcel.header);
  *part = {CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(part), files.data(), bytes);
  parcel.header.msg_controllen = CMSG_SPACE(bytes);
  return sendmsg(socket, &parcel.header, MSG_NOSIGNAL) > 0;
}

std::vector<Fd> ReceiveWithFiles(int socket, std::string& text) {
  Parcel parcel(text);
  std::vector<Fd> files;
  if (recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC) <= 0) return files;
  const cmsghdr* part = CMSG_FIRSTHDR(&parcel.header);
  for (size_t at = 0; part != nullptr && CMSG_LEN(at) < part->cmsg_len; at += sizeof(int)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
    files.emplace_back(fd);
  }
  return files;
}

}  // namespace benchlane::agent
