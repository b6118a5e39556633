#pragma once

#include "benchlane/v1/spec.pb.h"
#include "client/link/session.h"
#include "lib/base/hash.h"
#include "lib/base/process.h"
#include "lib/spec/secrets.h"
#include "lib/spec/shell_settings.h"

// What a job takes from the shell that submits it.
namespace benchlane::client {

// The values of those that are set.
spec::SecretValues ReadSecrets(const spec::SecretNames& names);

// Gives a request to submit or retry its id and, for a private server, the shell's environment.
template <typename Request>
void StartRequest(const Session& session, Request& request) {
  request.set_request_id(RandomHex(16));
  if (!session.is_private()) return;
  *request.mutable_shell() = spec::ReadShellSettings();
  Environment environment = CurrentEnvironment();
  for (const v1::Binding& secret : request.secrets()) environment.erase(secret.name());
  for (const auto& [name, value] : environment) {
    v1::Binding& variable = *request.add_environment();
    variable.set_name(name);
    variable.set_value(value);
  }
}

}  // namespace benchlane::client
