#pragma once

#include <string>
#include <vector>

#include "lib/base/file.h"

// Messages that carry open files, on a Unix socket that keeps their bounds.
namespace benchlane::agent {

// `text` is not empty, and there are at most four files.
bool SendWithFiles(int socket, std::string text, const std::vector<int>& files);

// Fills as much of `text` as was sent. The files are closed on exec. None at the socket's end.
std::vector<Fd> ReceiveWithFiles(int socket, std::string& text);

}  // namespace benchlane::agent
