#include "client/commands/command.h"
#include "client/print/inspection.h"
#include "client/print/progress.h"
#include "client/print/terminal.h"

namespace benchlane::client {
namespace {

struct VerifyOptions {
  Format format = Format::kTable;
};

absl::StatusOr<int> VerifyCommand(const VerifyOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  const bool draws = CanRedraw(STDERR_FILENO);
  const auto draw = [&](const std::string& line) {
    if (draws) WriteAll(STDERR_FILENO, "\r" + line + "\x1b[K").IgnoreError();
  };
  v1::Inspection inspection;
  const absl::Status status =
      session.Stream(&Api::Verify, v1::VerifyRequest(), [&](const v1::VerifyProgress& progress) {
        const double total = std::max<double>(progress.bytes_total(), 1);
        draw(absl::StrCat(Bar(progress.bytes_done() / total, 24), " ",
                          FormatBytes(progress.bytes_done()), " of ",
                          FormatBytes(progress.bytes_total())));
        inspection = progress.inspection();
        return absl::OkStatus();
      });
  draw("");
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(Print(RenderInspection(inspection, options.format)));
  return inspection.faults().empty() ? 0 : 1;
}

}  // namespace

void AddVerify(CommandLine& line) {
  auto [command, options] = line.Add(
      "verify",
      "Check the server's database and files, and name the jobs that damage affects (admin)",
      VerifyCommand);
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
