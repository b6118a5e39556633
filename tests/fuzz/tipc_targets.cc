// TIPC configs, from their bytes to the job that runs.

#include "absl/strings/str_replace.h"
#include "client/tipc/benchmark_job.h"
#include "client/tipc/dy2static_job.h"
#include "client/tipc/job_file.h"
#include "lib/base/text.h"
#include "lib/spec/job.h"
#include "tests/fuzz/targets.h"

namespace benchlane::fuzz {
namespace {

// Empty if the config is refused. Each argv must come out of the job file as it went in.
std::string TipcJobFile(const tipc::Request& request, const std::string& params,
                        const std::string& config) {
  const auto translate = [&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::vector<tipc::Line> lines, tipc::ReadLines("config", config));
    if (params == "dy2static") {
      ASSIGN_OR_RETURN(const tipc::Dy2static plan, tipc::TranslateDy2static(lines, request));
      return tipc::WriteJobFile(plan.job, request);
    }
    ASSIGN_OR_RETURN(const tipc::Benchmark plan,
                     tipc::TranslateBenchmark(lines, request, params, ""));
    ASSIGN_OR_RETURN(const std::string text, tipc::WriteJobFile(plan.job, request));
    v1::JobDefinition definition;
    definition.add_files()->set_text(text);
    size_t index = 0;
    CHECK(spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
            const auto& argv = spec.variants(0).command().argv();
            const tipc::Words& planned = plan.measurements.at(index++).argv;
            CHECK(argv.empty() || std::ranges::equal(argv, planned));
            return absl::OkStatus();
          }).ok());
    return text;
  };
  const absl::StatusOr<std::string> text = translate();
  CHECK(IsUtf8(text.status().message()));
  return text.value_or("");
}

}  // namespace

void FuzzTipc(absl::string_view input) {
  const auto [params, config] = FirstLineAndRest(input);
  const std::string untidy = absl::StrReplaceAll(config, {{"\n", "\r\n \r\n"}});
  for (const tipc::Dialect& dialect : tipc::Dialects()) {
    const tipc::Request request{{&dialect, "/src/repository"}, "/src/config.txt"};
    CHECK(TipcJobFile(request, params, config) == TipcJobFile(request, params, untidy));
  }
}

}  // namespace benchlane::fuzz
