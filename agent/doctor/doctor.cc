#include "agent/doctor/doctor.h"

#include <sys/stat.h>
#include <unistd.h>

#include "agent/doctor/device_checks.h"
#include "agent/doctor/host_checks.h"
#include "benchlane/v1/user_service.grpc.pb.h"
#include "lib/base/protocol.h"
#include "lib/base/release.h"
#include "lib/rpc/channel.h"
#include "lib/rpc/names.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kServerPatience = absl::Seconds(10);
constexpr char kCopyIt[] = "copy agent.access from the server's data folder";

Finding NoServer(absl::string_view text, const char* advice) {
  return {Finding::kBroken, "server", Printable(text), advice};
}

// Hello takes a token of any role and leaves no trace.
Finding CheckServer(const rpc::Access& access) {
  v1::HelloRequest request;
  request.set_protocol(kProtocol);
  request.set_version(BENCHLANE_VERSION);
  v1::HelloResponse hello;
  const absl::Status status = rpc::FromGrpc(
      v1::UserService::NewStub(rpc::OpenChannel(access))
          ->Hello(rpc::MakeContext(access.token, kServerPatience).get(), request, &hello));
  if (rpc::IsTransient(status)) {
    return NoServer(
        absl::StrCat("cannot reach ", access.address, ": ", status.message()),
        "check that it runs, that its --advertise names it as this machine knows it, and "
        "the firewall");
  }
  if (!status.ok()) {
    return NoServer(status.message(),
                    absl::IsFailedPrecondition(status) ? "upgrade as it says" : kCopyIt);
  }
  if (hello.role() != v1::ROLE_AGENT) {
    return NoServer("the token has the role " + rpc::NameOf(hello.role()) + ", not agent", kCopyIt);
  }
  if (IsLaterRelease(BENCHLANE_VERSION, hello.version())) {
    return NoServer("the server (" + hello.version() + ") is older than this agent",
                    "upgrade the server first");
  }
  return {Finding::kOk, "server",
          Printable(absl::StrCat(access.address, ", version ", hello.version()))};
}

void CheckAccess(const fs::path& file, Findings& findings) {
  if (file.empty()) return findings.push_back({Finding::kSkipped, "server", "needs --access"});
  const absl::StatusOr<rpc::Access> access = rpc::ReadAccess(file);
  if (!access.ok()) return findings.push_back(NoServer(access.status().message(), kCopyIt));
  findings.push_back(CheckServer(*access));
  if (struct stat info = {};
      stat(file.c_str(), &info) == 0 && S_ISREG(info.st_mode) && (info.st_mode & 077) != 0) {
    findings.push_back({Finding::kWarning, "access_file", "other users can read the token",
                        "chmod 600 " + Printable(file.native())});
  }
}

v1::Inventory FindAscendBy(const char* way, const AgentOptions& options) {
  DiscoveryOptions discovery = options.discovery;
  discovery.ascend = way;
  const Survey survey = SurveyMachine(discovery, options.monitor);
  v1::Inventory found = survey.sweep.inventory();
  if (!survey.lapse.ok()) found.add_notes(absl::StrCat("ascend: ", survey.lapse.message()));
  return found;
}

}  // namespace

absl::StatusOr<Findings> Examine(const AgentOptions& options) {
  std::optional<Account> account;
  if (!options.user.empty()) {
    ASSIGN_OR_RETURN(account, LookUpAccount(options.user));
  }
  const fs::path& root = options.discovery.host_root;
  Findings findings;
  const Survey survey = SurveyMachine(options.discovery, options.monitor);
  CheckDevices(root, survey, findings);
  if (std::ranges::count(survey.sweep.inventory().devices(), "ascend", &v1::Device::vendor) != 0) {
    CompareAscendSources(FindAscendBy("dcmi", options), FindAscendBy("npu-smi", options), findings);
  }
  {
    const ActAs user(account);
    CheckDeviceFiles(root, account ? "user " + account->name : "this user", findings);
  }
  CheckAccess(options.access, findings);
  if (options.state.empty()) {
    findings.push_back({Finding::kSkipped, "disk", "needs --state"});
  } else {
    CheckStateFolder(options.state, findings);
  }
  CheckHostNoise(root, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)), findings);
  return findings;
}

Listing FindingTable(const Findings& findings) {
  constexpr const char* kLevels[] = {"ok", "skipped", "warning", "broken"};
  const auto record = [&](const Finding& finding) {
    return Json{{"check", finding.check},
                {"status", kLevels[finding.level]},
                {"finding", finding.text},
                {"advice", TextJson(finding.advice)}};
  };
  Listing listing{.example = record({}), .table = {{"check", "status", "finding"}}};
  for (const Finding& finding : findings) {
    listing.records.push_back(record(finding));
    listing.table.rows.push_back({finding.check, kLevels[finding.level], finding.text});
    if (!finding.advice.empty()) listing.table.rows.push_back({"", "", "-> " + finding.advice});
  }
  return listing;
}

}  // namespace benchlane::agent
