#pragma once

// A container's own process is a second supervisor, which runs the command as its child, so the
// command is timed, measured and ended by the same code as on the host.
//
// It connects to the socket of the supervisor outside, which sends it open files: the disk::Launch,
// one for the v1::Outcome, the log, and any log of a service. It sends back the time at which the
// command began, in decimal nanoseconds. A byte from outside stops the task, as does the socket's
// end.
namespace benchlane::agent {

inline constexpr char kSocketInside[] = "/.benchlane/socket";

// Returns the exit code.
int SuperviseInside();

}  // namespace benchlane::agent
