#include "client/commands/command.h"

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_join.h"
#include "lib/base/hash.h"
#include "lib/spec/limits.h"
#include "lib/spec/presets.h"
#include "lib/vendors/vendors.h"

namespace benchlane::client {
namespace {

constexpr char kFooter[] = R"(To begin:
  benchlane init                                 write a job file for this project
  benchlane run --repeat 5 -- python train.py    time a command
  benchlane run job.yaml --against main          did my edits make it slower?
  benchlane COMMAND --help                       a command's flags

Commands use the server of the access file that BENCHLANE_ACCESS names, or else that of
`benchlane login`, or else a private one. BENCHLANE_HOME holds the login and private history.

Exit codes: 0 success; 1 the job failed, or stored data is damaged; 2 bad usage or input;
3 parity was not shown or a gate closed; 4 the server is unreachable or refused; 5 a gate could not
tell; 130 Ctrl-C, and the job goes on.)";

}  // namespace

void CommandLine::PutUnder(const std::string& heading) {
  for (CLI::App* command : app_.get_subcommands({})) {
    if (command->get_group() == app_.get_group()) command->group(heading);
  }
}

bool CommandLine::Has(const std::string& command) const {
  return !app_.get_subcommands([&](const CLI::App* one) { return one->get_name() == command; })
              .empty();
}

int CommandLine::Run(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  char** const end = argv + argc;
  char** const dashes = name == "run" || name == "submit" || name == "init"
                            ? std::find(argv, end, std::string("--"))
                            : end;
  if (dashes != end) argv_.assign(dashes + 1, end);

  // Only now, or every command would inherit it.
  app_.footer(kFooter);
  std::vector<std::string> names;
  for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
  if (name.empty() || name == "help") {
    return WriteAll(name.empty() ? STDERR_FILENO : STDOUT_FILENO, app_.help()).ok() && !name.empty()
               ? 0
               : 2;
  }
  if (name[0] != '-' && std::ranges::count(names, name) == 0) {
    const std::string hint = DidYouMean(name, names);
    Say("benchlane: unknown command ", Quoted(name),
        hint.empty() ? "; see benchlane --help" : hint);
    return 2;
  }
  app_.require_subcommand(1);
  if (const std::optional<int> code = ParseFlags(app_, dashes - argv, argv)) return *code;

  const auto chosen = std::find_if(actions_.rbegin(), actions_.rend(),
                                   [](const auto& action) { return action.first->parsed(); });
  const absl::StatusOr<int> code = chosen->second();
  if (code.ok()) return *code;
  Say("benchlane: ", code.status().message());
  return absl::IsUnavailable(code.status()) ? 4 : 2;
}

CLI::Option* AddJobArgument(CLI::App& command, std::string& job) {
  job = "last";
  return command.add_option("JOB", job, "A job's id or tag, or \"last\" for your latest")
      ->type_name("");
}

void AddJobOptions(CommandLine& line, CLI::App& command, JobRequest& request) {
  command
      .add_option("--set", request.sets,
                  "Override a parameter, or the values of a matrix axis; may be repeated")
      ->type_name("NAME=VALUE[,VALUE]")
      ->allow_extra_args(false);
  command
      .add_option("--with", request.with, "Lay another file's keys over the job; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command
      .add_option("--against", request.against,
                  "Compare the repository as it is now with where it left this git ref")
      ->check(
          [](const std::string& ref) { return ref.empty() ? "it needs a ref, such as main" : ""; })
      ->type_name("REF");
  const auto tip = std::make_shared<std::string>();
  command
      .add_option_function<std::string>(
          "--against-tip",
          [tip, &request](const std::string& word) {
            request.against_tip = true;
            *tip = word;
          },
          "Compare with the ref as it is now, and not with the merge base")
      ->expected(0, 1)
      ->type_name("REF");
  command
      .add_option("--keep", request.keep,
                  "Give the ref today's copy of this file or folder; may be repeated")
      ->type_name("PATH")
      ->allow_extra_args(false);
  const auto keys = std::make_shared<Json>();
  const auto add_key = [&](const char* flag, const char* type, const char* key,
                           const std::string& help) {
    command
        .add_option_function<std::string>(
            flag,
            [keys, key](const std::string& value) { (*keys)[Json::json_pointer(key)] = value; },
            help)
        ->type_name(type)
        ->group("Keys of the job file");
  };
  const auto add_list = [&](const char* flag, const char* key, const std::string& help) {
    command
        .add_option_function<std::vector<std::string>>(
            flag,
            [keys, key](const std::vector<std::string>& names) {
              (*keys)[Json::json_pointer(key)] = names;
            },
            help + "; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false)
        ->group("Keys of the job file");
  };
  add_key("--name", "NAME", "/name", "The name that its history is kept under");
  add_key("--repeat", "N", "/repeat", "Measured runs of each case, or auto");
  add_key("--budget", "DURATION", "/budget",
          "How long --repeat auto may go on with each case, such as 2m");
  add_key("--warmup", "N", "/warmup", "Runs before those, which enter no result");
  add_key("--timeout", "DURATION", "/timeout",
          "The longest that one run may take, such as 90s or 2h");
  add_key("--preset", "NAME", "/presets/0", "Ready-made metrics, such as paddle or huggingface");
  add_key("--vendor", "VENDOR", "/resources/vendor", vendors::ListChoices());
  add_key("--devices", "N", "/resources/devices", "Devices for each case");
  add_list("--metric", "/compare/metric", "A metric to judge by, or a glob of them");
  add_key("--tolerance", "SHARE", "/compare/tolerance",
          "The largest change that counts as none, such as 2%");
  add_key("--assure", "SHARE", "/compare/assure",
          "The slowdown that a gate must rule out to pass; 10% by default");
  command
      .add_flag_callback(
          "--duet",
          [keys, &request] {
            (*keys)["compare"]["method"] = "duet";
            request.duet = true;
          },
          "Run the sides of a CPU case together, so that they meet the same noise")
      ->group("Keys of the job file");
  add_key("--priority", "N", "/priority", "Its place in the queue; higher goes first");
  add_list("--secret", "/secrets",
           "Give the commands this variable of your shell, and store it nowhere");
  command.callback([&line, &request, keys, tip] {
    // Beside --against it takes no ref, so the word after it is the job file.
    std::string& meant = request.against.empty() ? request.against : request.file;
    if (meant.empty()) meant = *tip;
    request.argv = line.argv();
    // Two jobs must not share a history by chance.
    if (request.file == "-" && request.text)
      request.file = "stdin-" + Sha256Hex(*request.text).substr(0, 8);
    if (!keys->is_null())
      request.flags = keys->dump(-1, ' ', false, Json::error_handler_t::replace);
  });
}

void AddJobFlags(CommandLine& line, CLI::App& command, JobRequest& request) {
  command
      .add_option("FILE", request.file,
                  "The job file, or - for standard input; or give a command after --")
      ->each([&request](const std::string& file) {
        if (file != "-") return;
        // One byte too many is enough to have it refused.
        std::string& text = request.text.emplace(spec::kMaxJobFileBytes + 1, '\0');
        text.resize(std::fread(text.data(), 1, text.size(), stdin));
      })
      ->type_name("");
  AddJobOptions(line, command, request);
  command.allow_extras(false)->footer("A command goes after --, as in: benchlane " +
                                      command.get_name() + " --repeat 5 -- python train.py");
}

void AddStandingJobFlags(CommandLine& line, CLI::App& command, JobRequest& request) {
  AddJobFlags(line, command, request);
  command.footer("");
  command.get_option("FILE")->description("The job file")->required();
  for (const char* flag : {"--keep", "--against", "--against-tip"})
    command.remove_option(command.get_option(flag));
}

CLI::Option* AddReadingFlags(CLI::App& command, ReadingChoice& choice) {
  CLI::Option* preset =
      command
          .add_option("--preset", choice.presets,
                      absl::StrJoin(spec::PresetNames(), ", ") + "; may be repeated")
          ->allow_extra_args(false);
  command.add_option("--job", choice.job, "Read with this job file's presets, metrics and formats")
      ->type_name("FILE")
      ->excludes(preset);
  return preset;
}

CLI::Option* AddGateFlag(CLI::App& command, v1::Gate& gate) {
  const std::string help =
      "Exit with 3 on `worse`, and with 5 unless a slowdown is ruled out; --gate=strict also "
      "needs `same` or `better`";
  return command.add_flag("--gate{worse}", help)
      ->check(CLI::IsMember({"worse", "strict"}).description(""))
      ->each([&gate](const std::string& kind) {
        gate = kind == "strict" ? v1::GATE_STRICT : v1::GATE_WORSE;
      });
}

void AddQuietFlag(CLI::App& command) {
  command.add_flag("-q,--quiet", quiet, "Print only the results, and any warning");
}

CLI::Option* AddCommentFlag(CLI::App& command, bool& comment) {
  return command.add_flag(
      "--comment", comment,
      "Keep a comment with the outcome on the pull request, and set its commit's status");
}

absl::StatusOr<int> PrintAndSucceed(absl::string_view data) {
  RETURN_IF_ERROR(Print(data));
  return 0;
}

}  // namespace benchlane::client
