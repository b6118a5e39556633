#include "agent/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <memory>

#include "lib/base/file.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/rpc/access.h"
#include "re2/re2.h"

namespace benchlane::agent {
namespace {

constexpr char kLoopback[] = "127.0.0.1";

std::string SpellAddress(const sockaddr* address) {
  char text[INET_ADDRSTRLEN] = "";
  inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, text, sizeof text);
  return text;
}

// Of the first interface that is up and leads out of the machine.
std::string OuterAddress() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return kLoopback;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr != nullptr && each->ifa_addr->sa_family == AF_INET &&
        (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING) {
      return SpellAddress(each->ifa_addr);
    }
  }
  return kLoopback;
}

// Empty without such a route. Connecting a datagram socket sends nothing.
std::string AddressTowards(const std::string& server) {
  if (rpc::IsUnixAddress(server)) return kLoopback;
  const addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(server.substr(0, server.rfind(':')).c_str(), "9", &hints, &found) != 0) return "";
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  const Fd probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr own = {};
  socklen_t size = sizeof own;
  const bool routed = connect(probe.get(), found->ai_addr, found->ai_addrlen) == 0 &&
                      getsockname(probe.get(), &own, &size) == 0;
  return routed ? SpellAddress(&own) : "";
}

}  // namespace

absl::Status SetAddresses(const std::string& given, const std::string& server, v1::Host& host) {
  if (!RE2::FullMatch(given, "[A-Za-z0-9._-]{0,60}")) {
    return Invalid("--address takes an IPv4 address or a host name with no port, not ",
                   Quoted(given));
  }
  host.set_outer_address(given.empty() ? OuterAddress() : given);
  host.set_address(given.empty() ? AddressTowards(server) : given);
  if (host.address().empty()) host.set_address(host.outer_address());
  return absl::OkStatus();
}

}  // namespace benchlane::agent
