#include "lib/http/request.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::http {
namespace {

constexpr size_t kMostAnswerBytes = size_t{32} << 20;

// libcurl brings some thirty libraries along, which no start of a program should wait for.
struct Curl {
  template <typename Pointer>
  Pointer Find(const char* name) const {
    return library == nullptr ? nullptr : reinterpret_cast<Pointer>(dlsym(library, name));
  }

  void* library = dlopen(BENCHLANE_CURL, RTLD_NOW);
  decltype(&curl_easy_init) easy_init = Find<decltype(easy_init)>("curl_easy_init");
  decltype(&curl_easy_cleanup) easy_cleanup = Find<decltype(easy_cleanup)>("curl_easy_cleanup");
  decltype(&curl_easy_setopt) easy_setopt = Find<decltype(easy_setopt)>("curl_easy_setopt");
  decltype(&curl_easy_perform) easy_perform = Find<decltype(easy_perform)>("curl_easy_perform");
  decltype(&curl_easy_getinfo) easy_getinfo = Find<decltype(easy_getinfo)>("curl_easy_getinfo");
  decltype(&curl_easy_strerror) easy_strerror = Find<decltype(easy_strerror)>("curl_easy_strerror");
  decltype(&curl_slist_append) slist_append = Find<decltype(slist_append)>("curl_slist_append");
  decltype(&curl_slist_free_all) slist_free_all =
      Find<decltype(slist_free_all)>("curl_slist_free_all");
};

size_t KeepBytes(char* bytes, size_t size, size_t count, void* into) {
  std::string& kept = *static_cast<std::string*>(into);
  kept.append(bytes, size * count);
  return kept.size() > kMostAnswerBytes ? 0 : size * count;
}

}  // namespace

absl::Status Response::Outcome() const {
  if (status / 100 == 2) return absl::OkStatus();
  const std::string error = absl::StrCat("it answered with status ", status);
  return status >= 500 || status == 408 || status == 429 ? absl::UnavailableError(error)
                                                         : Precondition(error);
}

absl::StatusOr<Response> Send(const Request& request) {
  static const Curl curl;
  if (curl.library == nullptr)
    return Precondition(BENCHLANE_CURL " is not installed; on Debian it is in libcurl4");
  const std::unique_ptr<CURL, void (*)(CURL*)> call(curl.easy_init(), curl.easy_cleanup);
  curl_slist* headers = curl.slist_append(nullptr, "Content-Type: application/json");
  const absl::Cleanup free_headers = [&] { curl.slist_free_all(headers); };
  for (const std::string& header : request.headers)
    headers = curl.slist_append(headers, header.c_str());
  const auto set = [&](CURLoption option, auto value) {
    curl.easy_setopt(call.get(), option, value);
  };
  Response response;
  std::string head;
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_HTTPHEADER, headers);
  set(CURLOPT_USERAGENT, "benchlane/" BENCHLANE_VERSION);
  if (!request.json.empty()) set(CURLOPT_POSTFIELDS, request.json.c_str());
  set(CURLOPT_WRITEFUNCTION, KeepBytes);
  set(CURLOPT_WRITEDATA, &response.body);
  set(CURLOPT_HEADERFUNCTION, KeepBytes);
  set(CURLOPT_HEADERDATA, &head);
  set(CURLOPT_TIMEOUT, 20L);
  set(CURLOPT_NOSIGNAL, 1L);
  if (const std::string roots = GetEnv("SSL_CERT_FILE"); !roots.empty())
    set(CURLOPT_CAINFO, roots.c_str());
  if (const CURLcode code = curl.easy_perform(call.get()); code != CURLE_OK)
    return absl::UnavailableError(curl.easy_strerror(code));
  long status = 0;
  curl.easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  for (const absl::string_view line : absl::StrSplit(head, '\n')) {
    const std::pair<std::string, std::string> field = absl::StrSplit(line, absl::MaxSplits(':', 1));
    response.headers[absl::AsciiStrToLower(field.first)] =
        std::string(absl::StripAsciiWhitespace(field.second));
  }
  return response;
}

std::string PercentEncoded(absl::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (absl::ascii_isalnum(byte) || absl::StrContains("-._~", byte)) {
      text += byte;
    } else {
      absl::StrAppendFormat(&text, "%%%02X", static_cast<unsigned char>(byte));
    }
  }
  return text;
}

}  // namespace benchlane::http
