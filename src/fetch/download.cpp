#include "fetch/download.h"

// The options that name protocols by text need libcurl 7.85; their older forms work in every version.
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <exception>
#include <memory>

#include "support/error.h"

namespace clcnn {
namespace {

constexpr long kPatienceSeconds = 30;
constexpr long kMaxRedirects = 10;

struct Transfer {
  CURL* handle;
  std::size_t max_bytes;
  const DownloadProgress& progress;
  std::string body;
  std::exception_ptr failure;  // which must not unwind through libcurl
};

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (count > transfer.max_bytes - transfer.body.size()) return 0;
  try {
    curl_off_t total = 0;
    curl_easy_getinfo(transfer.handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    transfer.body.append(bytes, count);
    transfer.progress(transfer.body.size(), total > 0 ? total : 0);
    return count;
  } catch (...) {
    transfer.failure = std::current_exception();
    return 0;
  }
}

}  // namespace

std::string download(const std::string& url, std::size_t max_bytes, const DownloadProgress& progress) {
  const bool secure = curl_strnequal(url.c_str(), "https://", 8) != 0;
  const std::string malformed =
      url + ": is not an address; give one that starts with https://, http:// or file://";
  // Without a scheme, libcurl would take a folder's name for a host's.
  if (!url.contains("://")) throw InputError(malformed);

  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  if (!handle) throw SystemError("libcurl failed to start");
  Transfer transfer{handle.get(), max_bytes, progress};
  const auto set = [&handle](CURLoption option, auto value) {
    if (const CURLcode code = curl_easy_setopt(handle.get(), option, value); code != CURLE_OK) {
      throw SystemError(fmt::format("libcurl refused a setting: {}", curl_easy_strerror(code)));
    }
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_USERAGENT, "clcnn");
  set(CURLOPT_PROTOCOLS, long{CURLPROTO_HTTPS | CURLPROTO_HTTP | CURLPROTO_FILE});
  set(CURLOPT_REDIR_PROTOCOLS, long{secure ? CURLPROTO_HTTPS : CURLPROTO_HTTPS | CURLPROTO_HTTP});
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, kMaxRedirects);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_WRITEDATA, &transfer);

  const CURLcode code = curl_easy_perform(handle.get());
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code == CURLE_OK) return std::move(transfer.body);
  long redirects = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_REDIRECT_COUNT, &redirects);
  if (redirects == 0 && (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL)) {
    throw InputError(malformed);
  }
  if (code == CURLE_WRITE_ERROR) throw SystemError("it is larger than the published file");
  throw SystemError(
      fmt::format("the download failed ({})", detail[0] != 0 ? detail.data() : curl_easy_strerror(code)));
}

}  // namespace clcnn
