#include "client/link/shell.h"

namespace benchlane::client {

spec::SecretValues ReadSecrets(const spec::SecretNames& names) {
  spec::SecretValues values;
  for (const std::string& name : names) {
    const std::string value = GetEnv(name.c_str());
    if (value.empty()) continue;
    v1::Binding& secret = *values.Add();
    secret.set_name(name);
    secret.set_value(value);
  }
  return values;
}

}  // namespace benchlane::client
