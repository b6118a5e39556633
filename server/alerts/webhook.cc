#include "server/alerts/webhook.h"

#include <curl/curl.h>

#include <memory>

#include "lib/base/status.h"
#include "re2/re2.h"

namespace benchlane::server {

absl::StatusOr<std::string> HostOfWebhook(const std::string& url) {
  std::string host;
  if (url.size() <= 2000 && RE2::FullMatch(url, "[!-~]+") &&
      RE2::FullMatch(url, R"(https?://(?:[^/?#@]*@)?([\w.:\[\]-]+)(?:[/?#].*)?)", &host)) {
    return host;
  }
  return Invalid("a webhook's address starts with https:// or http://, and has no spaces");
}

absl::Status PostToWebhook(const std::string& url, const std::string& body) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  const curl_write_callback discard = [](char*, size_t size, size_t count, void*) {
    return size * count;
  };
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_USERAGENT, "benchlane/" BENCHLANE_VERSION);
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, discard);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 20L);
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) {
    return absl::UnavailableError(curl_easy_strerror(code));
  }
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return absl::OkStatus();
  const std::string error = absl::StrCat("it answered with status ", status);
  return status >= 500 || status == 408 || status == 429 ? absl::UnavailableError(error)
                                                         : Precondition(error);
}

}  // namespace benchlane::server
