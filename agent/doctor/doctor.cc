#include "agent/doctor/doctor.h"

#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_join.h"
#include "agent/containers/engines.h"
#include "agent/devices/drivers.h"
#include "agent/doctor/device_checks.h"
#include "agent/doctor/host_checks.h"
#include "benchlane/v1/user_service.grpc.pb.h"
#include "lib/base/protocol.h"
#include "lib/base/release.h"
#include "lib/base/text.h"
#include "lib/rpc/channel.h"
#include "lib/rpc/names.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kServerPatience = absl::Seconds(10);
constexpr char kCopyIt[] = "copy agent.access from the server's data folder";

CheckResult NoServer(absl::string_view text, const char* advice) {
  return {CheckResult::kBroken, "server", Printable(text), advice};
}

// Hello takes a token of any role and leaves no trace.
CheckResult CheckServer(const rpc::Access& access) {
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
  return {CheckResult::kOk, "server",
          Printable(absl::StrCat(access.address, ", version ", hello.version()))};
}

void CheckAccess(const fs::path& file, CheckResults& results) {
  if (file.empty()) return results.push_back({CheckResult::kSkipped, "server", "needs --access"});
  const absl::StatusOr<rpc::Access> access = rpc::ReadAccess(file);
  if (!access.ok()) return results.push_back(NoServer(access.status().message(), kCopyIt));
  results.push_back(CheckServer(*access));
  if (struct stat info = {};
      stat(file.c_str(), &info) == 0 && S_ISREG(info.st_mode) && (info.st_mode & 077) != 0) {
    results.push_back({CheckResult::kWarning, "access_file", "other users can read the token",
                       "chmod 600 " + Printable(file.native())});
  }
}

CheckResult CheckEngines(const std::string& choice) {
  const Engines engines = FindEngines(choice);
  if (!engines.Names().empty())
    return {CheckResult::kOk, "containers",
            "images run with " + absl::StrJoin(engines.Names(), " and ")};
  if (engines.notes.empty())
    return {CheckResult::kSkipped, "containers",
            "no engine is in use, so jobs with an image go elsewhere"};
  return {CheckResult::kWarning, "containers", engines.notes[0],
          "get the engine to work for this user, if jobs with an image are to run here"};
}

void RunVendorChecks(const VendorDriver& driver, const AgentOptions& options,
                     CheckResults& results) {
  const auto find = [&](const DiscoveryOptions& discovery) {
    const Survey survey = SurveyMachine(discovery, options.monitor);
    v1::Inventory found = survey.sweep.inventory();
    if (!survey.lapse.ok())
      found.add_notes(absl::StrCat(driver.vendor, ": ", survey.lapse.message()));
    return found;
  };
  driver.examine(options.discovery, find, results);
}

}  // namespace

absl::StatusOr<CheckResults> Examine(const AgentOptions& options) {
  std::optional<Account> account;
  if (!options.user.empty()) {
    ASSIGN_OR_RETURN(account, LookUpAccount(options.user));
  }
  const fs::path& root = options.discovery.host_root;
  CheckResults results;
  const Survey survey = SurveyMachine(options.discovery, options.monitor);
  CheckDevices(root, survey, results);
  for (const VendorDriver& driver : VendorDrivers()) {
    if (driver.examine != nullptr && !DevicesOf(survey.sweep.inventory(), driver.vendor).empty())
      RunVendorChecks(driver, options, results);
  }
  {
    const ActAs user(account);
    CheckDeviceFiles(root, account ? "user " + account->name : "this user", results);
  }
  results.push_back(CheckEngines(options.containers));
  CheckAccess(options.access, results);
  if (options.state.empty()) {
    results.push_back({CheckResult::kSkipped, "disk", "needs --state"});
  } else {
    CheckStateFolder(options.state, results);
  }
  CheckHostNoise(root, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)), results);
  return results;
}

Listing ResultTable(const CheckResults& results) {
  constexpr const char* kLevels[] = {"ok", "skipped", "warning", "broken"};
  const auto record = [&](const CheckResult& result) {
    return Json{{"check", result.check},
                {"status", kLevels[result.level]},
                {"finding", result.text},
                {"advice", TextJson(result.advice)}};
  };
  Listing listing{.example = record({}), .table = {{"check", "status", "finding"}}};
  for (const CheckResult& result : results) {
    listing.records.push_back(record(result));
    listing.table.rows.push_back({result.check, kLevels[result.level], result.text});
    if (!result.advice.empty()) listing.table.rows.push_back({"", "", "-> " + result.advice});
  }
  return listing;
}

}  // namespace benchlane::agent
